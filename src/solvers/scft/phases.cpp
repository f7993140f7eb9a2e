// The table of phases: lattices, groups, sites and level surfaces.

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/support/text.hpp>
#include <meshwave/solvers/scft/domains.hpp>
#include <meshwave/solvers/scft/phases.hpp>
#include <meshwave/solvers/scft/structure.hpp>

namespace meshwave {
namespace {

using std::cos;
using std::sin;

/// A network lies on either side of Schoen's G surface.
double left_gyroid_level(double x, double y, double z) {
  return sin(x) * cos(y) + sin(y) * cos(z) + sin(z) * cos(x);
}
double right_gyroid_level(double x, double y, double z) { return -left_gyroid_level(x, y, z); }
double gyroid_level(double x, double y, double z) { return std::abs(left_gyroid_level(x, y, z)); }

/// Likewise for Schwarz's D surface, whose own period is two cells. Nodes are at (1/4, 1/4, 1/4)
/// and (3/4, 3/4, 3/4).
double diamond_level(double x, double y, double z) {
  const auto from_node = [](double angle) { return angle / 2 - std::numbers::pi / 4; };
  const auto [u, v, w] = std::array{from_node(x), from_node(y), from_node(z)};
  return std::abs(cos(u) * cos(v) * cos(w) - sin(u) * sin(v) * sin(w));
}

/// The stars (111), (022) and (004), whose waves are equally long when a : b : c = 1 : 2 : 2
/// sqrt 3.
double fddd_level(double x, double y, double z) {
  return 6 * (cos(x) * cos(y) * cos(z) + sin(x) * sin(y) * sin(z)) + 2.3 * cos(2 * y) * cos(2 * z) -
         cos(4 * z);
}

/// One of so many layers across a hexagonal cell, with a hole at these fractions of its edges.
double perforated_layer(double x, double y, double z, int layers, std::array<double, 3> hole) {
  constexpr double turn = 2 * std::numbers::pi;
  const auto [u, v, w] = std::array{x - turn * hole[0], y - turn * hole[1], z - turn * hole[2]};
  const double height = layers * std::remainder(w, turn) / turn;
  return std::exp(-8 * height * height) * (4 - cos(u) - cos(v) - cos(u - v));
}
double ab_level(double x, double y, double z) {
  return perforated_layer(x, y, z, 2, {1.0 / 3, 2.0 / 3, 0.25}) +
         perforated_layer(x, y, z, 2, {2.0 / 3, 1.0 / 3, 0.75});
}
double abc_level(double x, double y, double z) {
  return perforated_layer(x, y, z, 3, {0, 0, 0}) +
         perforated_layer(x, y, z, 3, {2.0 / 3, 1.0 / 3, 1.0 / 3}) +
         perforated_layer(x, y, z, 3, {1.0 / 3, 2.0 / 3, 2.0 / 3});
}

/// The domains where a level is highest.
struct Network {
  detail::LevelFunction level = nullptr;
  /// How many there are in a periodic cell, and in how many directions each extends.
  int count = 1;
  int extent = 3;
};

struct PhaseFacts {
  const char* name;
  Lattice lattice;
  const char* group;
  /// In units of DomainScales::period.
  std::vector<double> cell;
  /// One sphere of each kind. Those with more neighbours are larger.
  std::vector<Sphere> sites{};
  Network network{};
  /// Where the other ends of ABC chains go.
  std::optional<detail::Pattern> second{};
};

Sphere site(double x, double y, double z, double weight = 1) { return {{x, y, z}, {}, weight}; }

/// In the order of the enumeration. Comments give the Wyckoff positions.
const std::vector<PhaseFacts>& all_phases() {
  using enum Lattice;
  static const std::vector<PhaseFacts> all{
      {"lamellar", lamellar, "P_-1", {1}, {site(0, 0, 0)}},
      {"hexagonal", hexagonal_2d, "p_6_m_m", {1.155}, {site(0, 0, 0)}},
      {"bcc", cubic, "I_m_-3_m", {1.43}, {site(0, 0, 0)}},
      {"fcc", cubic, "F_m_-3_m", {1.8}, {site(0, 0, 0)}},
      {"gyroid", cubic, "I_a_-3_d", {2.47}, {}, {gyroid_level, 2}},
      {"double_diamond", cubic, "P_n_-3_m:2", {1.51}, {}, {diamond_level}},
      {"fddd", orthorhombic, "F_d_d_d:1", {1.155, 2.309, 4.08}, {}, {fddd_level}},
      // 2a, 6c
      {"a15", cubic, "P_m_-3_n", {2.29}, {site(0, 0, 0, 0.9), site(0.25, 0, 0.5, 1.03)}},
      // 2a, 4f, 6h
      {"c14",
       hexagonal,
       "P_63%m_m_c",
       {2.32, 3.77},
       {site(0, 0, 0, 0.88), site(1.0 / 3, 2.0 / 3, 0.0625, 1.24),
        site(0.8305, 0.661, 0.25, 0.88)}},
      // 8a, 16d
      {"c15",
       cubic,
       "F_d_-3_m:2",
       {3.28},
       {site(0.125, 0.125, 0.125, 1.24), site(0.5, 0.5, 0.5, 0.88)}},
      // 2a, 4f, 8i, 8i, 8j
      {"sigma",
       tetragonal,
       "P_42%m_n_m",
       {4.4, 2.32},
       {site(0, 0, 0, 0.88), site(0.3986, 0.3986, 0, 1.12), site(0.4635, 0.1312, 0, 1.05),
        site(0.7393, 0.0661, 0, 0.89), site(0.1827, 0.1827, 0.252, 1.03)}},
      // 2c
      {"hcp", hexagonal, "P_63%m_m_c", {1.273, 2.079}, {site(1.0 / 3, 2.0 / 3, 0.25)}},
      {"square", square, "p_4_m_m", {1.03}, {site(0, 0, 0)}, {}, {{{site(0.5, 0.5, 0)}, 2}}},
      {"cscl", cubic, "P_m_-3_m", {1}, {site(0, 0, 0)}, {}, {{{site(0.5, 0.5, 0.5)}}}},
      {"alternating_gyroid",
       cubic,
       "I_41_3_2",
       {1.4},
       {},
       {left_gyroid_level},
       {{.level = right_gyroid_level}}},
      {"perforated_lamellae", hexagonal, "P_63%m_m_c", {1.3, 1.95}, {}, {ab_level, 2, 2}},
      {"perforated_lamellae_abc", hexagonal, "R_-3_m:H", {1.3, 2.92}, {}, {abc_level, 3, 2}}};
  return all;
}

const PhaseFacts& facts_of_phase(Phase phase) {
  return all_phases().at(static_cast<std::size_t>(phase));
}

int own_dimension(Phase phase, std::int64_t axes) {
  const int own = detail::axes_of(phase);
  if (axes >= own && axes <= 3) return own;
  throw InputError(fmt::format("The phase {} needs a mesh of {} axes{}, but this one has {}.",
                               to_string(phase), own, own < 3 ? " or up to 3" : "", axes));
}

}  // namespace

Phase phase_named(std::string_view name) {
  std::vector<std::string> names;
  for (const PhaseFacts& facts : all_phases()) {
    if (name == facts.name) return static_cast<Phase>(names.size());
    names.emplace_back(facts.name);
  }
  throw InputError(fmt::format("There is no phase \"{}\". The choices are: {}.{}", name,
                               fmt::join(names, ", "), detail::did_you_mean(name, names)));
}

std::string to_string(Phase phase) { return facts_of_phase(phase).name; }

ScftProblem phase_problem(Phase phase, const Mixture& mixture,
                          const std::vector<std::int64_t>& points, const std::vector<int>& core) {
  const auto axes = static_cast<int>(points.size());
  const int own = own_dimension(phase, axes);
  PhaseFacts facts = facts_of_phase(phase);
  if (phase == Phase::cscl && detail::MonomerShells(mixture, core).shells.size() < 3) {
    throw InputError(
        "The phase cscl needs two kinds of sphere, such as the ends of an ABC chain that dislike "
        "each other. For one kind, use bcc.");
  }
  const bool is_square = facts.lattice == Lattice::square;
  // Along the axes where nothing varies, the points are as far apart as along x.
  for (int axis = own; axis < axes; ++axis) {
    facts.cell.push_back(facts.cell[0] * static_cast<double>(points[axis]) /
                         static_cast<double>(points[0]));
    facts.lattice = is_square   ? Lattice::tetragonal
                    : own == 2  ? Lattice::hexagonal
                    : axis == 1 ? Lattice::rectangular
                                : Lattice::orthorhombic;
    facts.group = is_square   ? "P_4%m_m_m"
                  : own == 2  ? "P_6%m_m_m"
                  : axis == 1 ? "p_2_m_m"
                              : "P_m_m_m";
  }
  const double period = detail::domain_scales(mixture, core).period;
  for (double& length : facts.cell) length *= period;
  return {.mixture = mixture,
          .points = {points[0], axes > 1 ? points[1] : 1, axes > 2 ? points[2] : 1},
          .cell = {facts.lattice, facts.cell},
          .group = {facts.group, axes}};
}

std::vector<GridValues> phase_densities(Phase phase, const ScftProblem& problem,
                                        const std::vector<int>& core,
                                        const MeshExecutor& executor) {
  validate(problem);
  const int own = own_dimension(phase, problem.cell.dimension());
  const PhaseFacts& facts = facts_of_phase(phase);
  return detail::densities_of({detail::spheres_of(phase), own, facts.network.level}, facts.second,
                              problem, core, executor);
}

int detail::axes_of(Phase phase) { return dimension_of(facts_of_phase(phase).lattice); }

bool detail::has_structure_of(Phase phase, const std::vector<GridValues>& densities,
                              const ScftProblem& problem, const std::vector<int>& core,
                              const MeshExecutor& executor) {
  const auto of_core = [&](const std::vector<GridValues>& all, double sign) {
    GridValues sum(all.front().size());
    for (const int monomer : core) {
      for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += sign * all[monomer][i];
    }
    return sum;
  };
  const GridValues found = of_core(densities, 1);
  if (!keeps_peaks(of_core(phase_densities(phase, problem, core, executor), 1), found, problem,
                   executor))
    return false;

  const Network& network = facts_of_phase(phase).network;
  const std::vector<int> wanted =
      network.level != nullptr
          ? std::vector(network.count, network.extent)
          : std::vector(spheres_of(phase).size(), problem.cell.dimension() - axes_of(phase));
  // Weak domains differ in height, so no one level parts them all.
  return std::ranges::any_of(std::array{0.5, 0.35, 0.65, 0.8}, [&](double share) {
    if (extents_of_domains(found, share, problem, executor) != wanted) return false;
    // Holes join the matrix into one.
    return network.extent == 3 || extents_of_domains(of_core(densities, -1), 1 - share, problem,
                                                     executor) == std::vector{3};
  });
}

std::vector<Sphere> detail::spheres_of(Phase phase) {
  const PhaseFacts& facts = facts_of_phase(phase);
  return with_copies(facts.sites, SpaceGroup(facts.group, axes_of(phase)));
}

}  // namespace meshwave
