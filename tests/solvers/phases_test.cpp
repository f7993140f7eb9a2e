#include <algorithm>
#include <cmath>
#include <complex>
#include <map>
#include <numbers>
#include <numeric>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <meshwave/solvers/scft/phases.hpp>

#include "solvers/diblock.hpp"

namespace meshwave {
namespace {

using Shape = std::vector<std::int64_t>;
using enum Phase;

Index point_of(std::int64_t rank, Extents mesh) {
  return {rank % mesh.x, rank / mesh.x % mesh.y, rank / mesh.x / mesh.y};
}

std::int64_t rank_of(Index p, Extents mesh) {
  return (p.x + mesh.x) % mesh.x +
         mesh.x * ((p.y + mesh.y) % mesh.y + mesh.y * ((p.z + mesh.z) % mesh.z));
}

/// The connected regions of a periodic cell where `density` is in the upper third of its range.
int count_domains(const GridValues& density, Extents mesh) {
  const auto [low, high] = std::ranges::minmax(density);
  std::vector<bool> is_left;
  for (const double value : density) is_left.push_back(value > (low + 2 * high) / 3);
  int domains = 0;
  for (std::int64_t seed = 0; seed < mesh.count(); ++seed) {
    domains += is_left[seed] ? 1 : 0;
    for (std::vector front{seed}; !front.empty();) {
      const std::int64_t rank = front.back();
      front.pop_back();
      if (!is_left[rank]) continue;
      is_left[rank] = false;
      const Index p = point_of(rank, mesh);
      for (int n = 0; n < 27; ++n) {
        front.push_back(rank_of({p.x + n % 3 - 1, p.y + n / 3 % 3 - 1, p.z + n / 9 - 1}, mesh));
      }
    }
  }
  return domains;
}

double amplitude_at(Index wave, const GridValues& density, Extents mesh) {
  std::complex<double> sum;
  for (std::int64_t rank = 0; rank < mesh.count(); ++rank) {
    double turns = 0;
    for (int i = 0; i < 3; ++i) {
      turns +=
          static_cast<double>(wave[i] * point_of(rank, mesh)[i]) / static_cast<double>(mesh[i]);
    }
    sum += density[rank] * std::polar(1.0, 2 * std::numbers::pi * turns);
  }
  return std::abs(sum) / static_cast<double>(mesh.count());
}

struct Solution {
  double free_energy;
  GridValues core;
  ScftProblem problem;
  /// The estimate of the first edge, over the edge found.
  double estimate;
};

Solution solved(Phase phase, const Mixture& mixture, const Shape& shape) {
  const std::vector<int> core = minority_monomers(mixture);
  const ScftProblem problem = phase_problem(phase, mixture, shape, core);
  ScftSolver solver(MeshExecutor("cpu"), problem);
  start_from_densities(solver, phase_densities(phase, problem, core));
  const IterationResult result = solver.iterate(
      {.tolerance = 1e-6, .flexible = std::vector(problem.cell.parameters().size(), true)});
  EXPECT_EQ(result.status, IterationResult::Status::converged) << to_string(phase);
  EXPECT_FALSE(result.has_collapsed) << to_string(phase);
  EXPECT_TRUE(detail::has_structure_of(phase, solver.densities(), solver.problem(), core))
      << to_string(phase);
  return {solver.thermodynamics().free_energy, solver.densities().at(core.front()),
          solver.problem(), problem.cell.edge_length(0) / solver.problem().cell.edge_length(0)};
}

/// What crystallography says of a phase.
struct KnownPhase {
  Phase phase;
  /// In one cell. The networks of the double diamond are a cell apart, and so count as one.
  int domains;
  Shape shape;
  /// The first strong diffraction peaks.
  std::vector<Index> peaks;
  /// How many spheres have each number of neighbours.
  std::map<int, int> coordination{};
};

void PrintTo(const KnownPhase& known, std::ostream* out) { *out << to_string(known.phase); }

const KnownPhase known_phases[] = {
    {lamellar, 1, {32}, {{1, 0, 0}}},
    {hexagonal, 1, {24, 24}, {{1, 0, 0}}},
    {bcc, 2, {16, 16, 16}, {{1, 1, 0}}, {{14, 2}}},
    {fcc, 4, {20, 20, 20}, {{1, 1, 1}, {2, 0, 0}}, {{12, 4}}},
    {hcp, 2, {18, 18, 28}, {{1, 0, 0}, {0, 0, 2}, {1, 0, 1}}, {{12, 2}}},
    {square, 1, {24, 24}, {{1, 0, 0}}},
    {perforated_lamellae, 2, {18, 18, 28}, {{0, 0, 2}, {1, 0, 1}}},
    {perforated_lamellae_abc, 3, {18, 18, 42}, {{0, 0, 3}}},
    {gyroid, 2, {24, 24, 24}, {{2, 1, 1}, {2, 2, 0}}},
    {double_diamond, 1, {16, 16, 16}, {{1, 1, 0}, {1, 1, 1}}},
    {fddd, 1, {12, 24, 40}, {{1, 1, 1}, {0, 2, 2}, {0, 0, 4}}},
    {a15, 8, {24, 24, 24}, {{2, 0, 0}, {2, 1, 0}, {2, 1, 1}}, {{12, 2}, {14, 6}}},
    {c14, 12, {24, 24, 40}, {{1, 1, 0}, {1, 0, 3}, {1, 1, 2}}, {{12, 8}, {16, 4}}},
    {c15, 24, {32, 32, 32}, {{2, 2, 0}, {3, 1, 1}, {2, 2, 2}}, {{12, 16}, {16, 8}}},
    {sigma,
     30,
     {40, 40, 20},
     {{4, 1, 0}, {3, 3, 0}, {4, 1, 1}, {0, 0, 2}},
     {{12, 10}, {14, 16}, {15, 4}}}};

/// From one sphere to all the others and their images in nearby cells, ascending.
std::vector<double> distances_from(const Sphere& one, const std::vector<Sphere>& all,
                                   const UnitCell& cell) {
  const Matrix3 edges = cell.edges();
  std::vector<double> distances;
  for (const Sphere& other : all) {
    for (int n = 0; n < 27; ++n) {
      const std::array shift{n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1};
      std::array<double, 3> r{};
      for (int i = 0; i < 9; ++i) {
        r[i % 3] += (other.centre[i / 3] + shift[i / 3] - one.centre[i / 3]) * edges[i / 3][i % 3];
      }
      distances.push_back(std::hypot(r[0], r[1], r[2]));
    }
  }
  std::ranges::sort(distances);
  return {distances.begin() + 1, distances.end()};
}

TEST(Phases, PackTheirSpheresWithTheKnownNeighbours) {
  for (const KnownPhase& known : known_phases) {
    if (known.coordination.empty()) continue;
    const UnitCell cell = phase_problem(known.phase, diblock(0.2, 30), known.shape, {0}).cell;
    const std::vector<Sphere> spheres = detail::spheres_of(known.phase);
    const double spacing = std::cbrt(cell.volume() / static_cast<double>(spheres.size()));
    std::map<int, int> coordination;
    for (const Sphere& sphere : spheres) {
      // In these packings the first shell lies between 0.95 and 1.4 spacings, and the next
      // beyond 1.5.
      const std::vector<double> distances = distances_from(sphere, spheres, cell);
      EXPECT_GT(distances.front(), 0.95 * spacing) << to_string(known.phase);
      ++coordination[static_cast<int>(std::ranges::lower_bound(distances, 1.45 * spacing) -
                                      distances.begin())];
    }
    EXPECT_EQ(coordination, known.coordination) << to_string(known.phase);
  }
}

class NamedPhase : public testing::TestWithParam<KnownPhase> {};
INSTANTIATE_TEST_SUITE_P(, NamedPhase, testing::ValuesIn(known_phases),
                         testing::PrintToStringParamName());

TEST_P(NamedPhase, StartsWithItsGroupsSymmetryAndTheMixturesComposition) {
  const KnownPhase& known = GetParam();
  const ScftProblem problem = phase_problem(known.phase, diblock(0.3, 20), known.shape, {0});
  const GridValues core = phase_densities(known.phase, problem, {0}).at(0);
  double asymmetry = 0;
  for (const SymmetryOperation& operation : problem.group.operations()) {
    for (std::int64_t rank = 0; rank < std::ssize(core); rank += 7) {
      const Index image = operation(point_of(rank, problem.points), problem.points);
      asymmetry = std::max(asymmetry, std::abs(core[rank] - core[rank_of(image, problem.points)]));
    }
  }
  EXPECT_LT(asymmetry, 1e-12);
  // Only the cutting of ripples at 0 and 1 changes the mean.
  EXPECT_NEAR(std::reduce(core.begin(), core.end()) / static_cast<double>(core.size()), 0.3, 1e-3);
}

TEST_P(NamedPhase, IsWhatItsStartConvergesTo) {
  const KnownPhase& known = GetParam();
  const bool has_spheres = !known.coordination.empty();
  const std::vector<Mixture> mixtures =
      has_spheres ? std::vector{diblock(0.25, 19), diblock(0.75, 21, 0.7)}
                  : std::vector{diblock(0.41, 12.5), diblock(0.63, 20, 0.8)};
  for (const Mixture& mixture : mixtures) {
    const Solution found = solved(known.phase, mixture, known.shape);
    EXPECT_EQ(count_domains(found.core, found.problem.points), known.domains);
    for (const Index peak : known.peaks)
      EXPECT_GT(amplitude_at(peak, found.core, found.problem.points), 0.01);
    EXPECT_NEAR(found.estimate, 1, 0.1);
  }
}

TEST(Phases, HaveTheLeastFreeEnergyWhereThePhaseDiagramSaysSo) {
  // A diblock's diagram at chi N = 20: lamellae down to f = 0.375, the gyroid to 0.338, cylinders
  // to 0.243, and then spheres. The double diamond is never stable.
  const std::pair<double, Phase> stable[] = {
      {0.42, lamellar}, {0.355, gyroid}, {0.3, hexagonal}, {0.23, bcc}};
  const std::map<Phase, std::vector<Phase>> rivals{{lamellar, {hexagonal, gyroid}},
                                                   {gyroid, {lamellar, hexagonal, double_diamond}},
                                                   {hexagonal, {gyroid, bcc}},
                                                   {bcc, {hexagonal, fcc}}};
  for (const auto& [f, winner] : stable) {
    const auto free_energy = [mixture = diblock(f, 20)](Phase phase) {
      return solved(phase, mixture,
                    std::ranges::find(known_phases, phase, &KnownPhase::phase)->shape)
          .free_energy;
    };
    const double least = free_energy(winner);
    for (const Phase rival : rivals.at(winner))
      EXPECT_LT(least, free_energy(rival)) << f << ' ' << to_string(rival);
  }
}

TEST(Phases, OfASymmetricTriblockAlternateItsEnds) {
  for (const auto& [phase, end, shape] : {std::tuple{cscl, 0.11, Shape{16, 16, 16}},
                                          {square, 0.17, {24, 24}},
                                          {alternating_gyroid, 0.2, {20, 20, 20}}}) {
    const Mixture mixture{.segment_lengths = {1, 1, 1},
                          .chi = {{0, 45, 45}, {45, 0, 45}, {45, 45, 0}},
                          .polymers = {{.blocks = {{0, end}, {1, 1 - 2 * end}, {2, end}}}}};
    ScftSolver solver(MeshExecutor("cpu"), phase_problem(phase, mixture, shape, {0}));
    start_from_densities(solver, phase_densities(phase, solver.problem(), {0}));
    EXPECT_EQ(solver.iterate({.flexible = {true}}).status, IterationResult::Status::converged);
    // C is A, moved by half the diagonal; or in the gyroid, its mirror image.
    const std::vector<GridValues> c = solver.densities();
    const Extents n = solver.problem().points;
    double difference = 0;
    for (std::int64_t rank = 0; rank < n.count(); ++rank) {
      const Index p = point_of(rank, n);
      const auto image = [&, is_mirrored = phase == alternating_gyroid](int axis) {
        return (is_mirrored ? n[axis] - p[axis] : p[axis] + n[axis] / 2) % n[axis];
      };
      difference = std::max(
          difference, std::abs(c[0][rank] - c[2][rank_of({image(0), image(1), image(2)}, n)]));
    }
    EXPECT_LT(difference, 1e-5) << to_string(phase);
    EXPECT_GT(std::ranges::max(c[0]), 0.8) << to_string(phase);
    EXPECT_EQ(count_domains(c[0], n), 1) << to_string(phase);
  }
}

TEST(Phases, AreToldApartByHowTheirDomainsJoin) {
  const Mixture mixture = diblock(0.3, 20);
  const auto takes_for = [&](Phase named, Phase real, const Shape& shape) {
    const ScftProblem problem = phase_problem(named, mixture, shape, {0});
    return detail::has_structure_of(named, phase_densities(real, problem, {0}), problem, {0});
  };
  EXPECT_TRUE(takes_for(double_diamond, double_diamond, {16, 16, 16}));
  EXPECT_FALSE(takes_for(double_diamond, bcc, {16, 16, 16}));
  EXPECT_FALSE(takes_for(bcc, double_diamond, {16, 16, 16}));
  EXPECT_FALSE(takes_for(hexagonal, lamellar, {16, 16}));
}

TEST(Phases, FdddIsStableInItsNarrowWindow) {
  // It lies between the gyroid and lamellae, at weak segregation.
  const Mixture mixture = diblock(0.436, 11.7);
  const double least = solved(fddd, mixture, {12, 24, 40}).free_energy;
  EXPECT_LT(least, solved(gyroid, mixture, {24, 24, 24}).free_energy);
  EXPECT_LT(least, solved(lamellar, mixture, {32}).free_energy);
  EXPECT_LT(least, solved(hexagonal, mixture, {24, 24}).free_energy);
}

TEST(Phases, LamellaeOfAnAbcChainHaveItsShortMiddleBetweenItsEnds) {
  const Mixture mixture{.segment_lengths = {1, 1, 1},
                        .chi = {{0, 13, 35}, {13, 0, 13}, {35, 13, 0}},
                        .polymers = {{{{0, 0.35}, {1, 0.3}, {2, 0.35}}}}};
  const Solution found = solved(lamellar, mixture, {48});
  EXPECT_GT(found.core[0], 0.8);
  EXPECT_LT(found.core[24], 0.05);
}

TEST(Phases, LamellaeInANeutralSolventAreSymmetric) {
  Mixture mixture = diblock(0.5, 40);
  mixture.segment_lengths = {1, 1, 1};
  mixture.chi = {{0, 40, 10}, {40, 0, 10}, {10, 10, 0}};
  mixture.polymers[0].amount.value = 0.5;
  mixture.solvents = {{2, 0.02, {.value = 0.5}}};
  // By the dilution approximation, the period is that of a melt at chi N = 20, which is 1.651.
  EXPECT_NEAR(solved(lamellar, mixture, {48}).problem.cell.edge_length(0), 1.651, 0.08);
}

TEST(Phases, AreFoundForOtherMixturesToo) {
  Mixture beads = diblock(0.3, 0.5);
  beads.model = ChainModel::bead;
  beads.polymers[0].blocks = {{0, 12}, {1, 28}};
  Mixture star = diblock(0.4, 30);
  star.polymers[0].blocks = {{0, 0.4, {{0, 1}}}, {1, 0.3, {{1, 2}}}, {1, 0.3, {{1, 3}}}};
  Mixture blend = diblock(0.4, 20);
  blend.polymers = {{blend.polymers[0].blocks, {.value = 0.75}}, {{{1, 0.5}}, {.value = 0.25}}};
  Mixture open = blend;
  open.polymers[0].amount = {.is_open = true, .value = 3};
  open.polymers[1].amount = {.is_open = true, .value = -1};
  const Mixture terpolymer{.segment_lengths = {1, 1, 1},
                           .chi = {{0, 30, 30}, {30, 0, 10}, {30, 10, 0}},
                           .polymers = {{{{0, 0.25}, {1, 0.4}, {2, 0.35}}}}};
  for (int number = 0; const Mixture& mixture : {beads, star, blend, open, terpolymer}) {
    SCOPED_TRACE(number++);
    const Solution found = solved(hexagonal, mixture, {32, 32});
    EXPECT_EQ(count_domains(found.core, found.problem.points), 1);
    EXPECT_GT(found.core[0], 0.8);
    EXPECT_NEAR(found.estimate, 1, 0.15);
  }
}

TEST(Phases, AreTheSameOnAMeshOfMoreAxes) {
  // The free energy is stationary, so its error is far below the tolerance.
  EXPECT_NEAR(solved(lamellar, diblock(0.5, 15), {24, 2, 4}).free_energy,
              solved(lamellar, diblock(0.5, 15), {24}).free_energy, 1e-6);
  EXPECT_NEAR(solved(hexagonal, diblock(0.3, 18), {18, 18, 4}).free_energy,
              solved(hexagonal, diblock(0.3, 18), {18, 18}).free_energy, 1e-6);
}

}  // namespace
}  // namespace meshwave
