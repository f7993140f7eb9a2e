// The solver on all ranks against the same solver in one process, which other tests hold to theory.

#include <cmath>
#include <functional>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <meshwave/solvers/polymer/reduced_mesh.hpp>
#include <meshwave/solvers/scft/phases.hpp>
#include <meshwave/solvers/scft/structure.hpp>
#include <meshwave/solvers/scft/symmetric_mesh.hpp>

#include "mpi/ranks.hpp"
#include "solvers/scft/mixtures.hpp"

namespace meshwave::test {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

constexpr double agreement = 1e-11;

std::vector<GridValues> slabs_of(const Mesh& mesh, std::vector<GridValues> grids) {
  for (GridValues& grid : grids) grid = slab_of_values(mesh, grid);
  return grids;
}

void expect_slabs_of(const Mesh& mesh, const std::vector<GridValues>& own,
                     const std::vector<GridValues>& whole) {
  ASSERT_EQ(own.size(), whole.size());
  for (std::size_t m = 0; m < own.size(); ++m) {
    const auto [least, greatest] = std::ranges::minmax(whole[m]);
    EXPECT_THAT(own[m], Pointwise(DoubleNear(agreement * std::max(-least, greatest)),
                                  slab_of_values(mesh, whole[m])));
  }
}

void expect_same_state(ScftSolver& shared, ScftSolver& alone) {
  const double free_energy = alone.thermodynamics().free_energy;
  EXPECT_NEAR(shared.thermodynamics().free_energy, free_energy, agreement * std::abs(free_energy));
  EXPECT_THAT(shared.problem().cell.parameters(),
              Pointwise(DoubleNear(agreement), alone.problem().cell.parameters()));
  EXPECT_THAT(shared.film_stress(), Pointwise(DoubleNear(agreement), alone.film_stress()));
  expect_slabs_of(shared.mesh(), shared.fields(), alone.fields());
  expect_slabs_of(shared.mesh(), shared.block_densities(), alone.block_densities());
}

class ScftOnRanks : public OnAllRanks {
 protected:
  /// Does the same to a solver on all ranks and to one in this process, and compares them.
  void expect_agreement(const ScftProblem& problem, const std::function<void(ScftSolver&)>& work,
                        ChainMemory memory = ChainMemory::full) const {
    SCOPED_TRACE(problem.group.name());
    ScftSolver shared(executor(), problem, memory);
    ScftSolver alone(MeshExecutor("cpu", {.threads = 1}), problem);
    work(shared);
    work(alone);
    expect_same_state(shared, alone);
  }

  static void set_smooth_fields(ScftSolver& solver) {
    solver.set_fields(slabs_of(solver.mesh(), smooth_fields(solver.problem().points, 2, 2)));
  }
};
MESHWAVE_TEST_ON_EACH_DEVICE(ScftOnRanks);

TEST_P(ScftOnRanks, ChainsAgreeInEveryKindOfCell) {
  using enum Lattice;
  const Mixture melt = diblock(0.4, 12, 0.25);
  // The first has no symmetry, and leaves ranks without points, as the primitive meshes do.
  for (const ScftProblem& problem : std::vector<ScftProblem>{
           {melt, {5, 6, 2}, {triclinic, {1.4, 1.9, 1.6, 0.7, 0.4, 1.3}}},
           {melt, {8, 8, 8}, {cubic, {2.5}}, {"I_a_-3_d", 3}},
           {melt, {4, 8, 12}, {orthorhombic, {1.4, 1.9, 2.6}}, {"F_d_d_d:1", 3}},
           {melt, {6, 6, 9}, {hexagonal, {1.7, 2.4}}, {"R_-3_m:H", 3}},
           {melt, {9, 9}, {hexagonal_2d, {1.7}}, {"p_6_m_m", 2}},
           {melt, {6, 8}, {rectangular, {1.4, 1.9}}, {"c_2_m_m", 2}}}) {
    expect_agreement(problem, set_smooth_fields);
  }
}

TEST_P(ScftOnRanks, SoDoBeadsWithASolventInLittleMemory) {
  Mixture beads = diblock(0.5, 1);
  beads.model = ChainModel::bead;
  beads.polymers = {{{{0, 5}, {1, 6}}, {.value = 0.8}}};
  beads.solvents = {{1, 1, {.value = 0.2}}};
  expect_agreement({beads, {6, 6, 4}, {Lattice::tetragonal, {5, 4}}, {"P_42%m_n_m", 3}},
                   set_smooth_fields, ChainMemory::low);
}

TEST_P(ScftOnRanks, EachNormOfTheErrorAgrees) {
  const ScftProblem problem{
      diblock(0.4, 12, 0.25), {6, 6, 6}, {Lattice::cubic, {2}}, {"I_m_-3_m", 3}};
  std::vector<double> errors;
  expect_agreement(problem, [&](ScftSolver& solver) {
    set_smooth_fields(solver);
    for (const ErrorNorm norm :
         {ErrorNorm::relative, ErrorNorm::absolute, ErrorNorm::rms, ErrorNorm::max})
      errors.push_back(
          solver.iterate({.norm = norm, .max_iterations = 0, .flexible = {true}}).error);
  });
  for (int i = 0; i < 4; ++i) EXPECT_NEAR(errors[i], errors[4 + i], agreement * errors[i]);
}

TEST_P(ScftOnRanks, FilmsAndMasksAgreeAfterSomeIterations) {
  ScftProblem problem{
      diblock(0.4, 12, 0.25), {4, 12}, {Lattice::rectangular, {1.4, 1.9}}, {"p_m", 2}};
  expect_agreement(problem, [](ScftSolver& solver) {
    const std::vector<GridValues> grids = slabs_of(solver.mesh(), smooth_fields({4, 12}, 2, 0.1));
    GridValues mask = grids[0];
    for (double& value : mask) value += 0.7;
    solver.set_mask(mask);
    solver.set_external_fields(grids);
    start_from_densities(solver, {grids[1], {}});
    solver.iterate({.max_iterations = 3});
  });
  problem.film = {1, 0.4, 0.5, {0, 3}, {2, 0}, 2.5};
  expect_agreement(problem, [](ScftSolver& solver) {
    set_smooth_fields(solver);
    solver.iterate({.max_iterations = 3, .flexible = {true, true}});
  });
}

TEST_P(ScftOnRanks, SpheresConvergeInAFlexibleCell) {
  const ScftProblem problem = phase_problem(Phase::bcc, diblock(0.25, 20, 0.125), {8, 8, 8}, {0});
  expect_agreement(problem, [](ScftSolver& solver) {
    const MeshExecutor& own = solver.mesh().executor();
    const std::vector<GridValues> start = phase_densities(Phase::bcc, solver.problem(), {0}, own);
    start_from_densities(solver, start);
    const IterationResult result = solver.iterate({.tolerance = 1e-13, .flexible = {true}});
    EXPECT_EQ(result.status, IterationResult::Status::converged);
    EXPECT_FALSE(result.has_collapsed);
    EXPECT_TRUE(
        detail::has_structure_of(Phase::bcc, solver.densities(), solver.problem(), {0}, own));
    EXPECT_FALSE(detail::keeps_peaks(
        start[0], slab_of_values(solver.mesh(), stripes({8, 8, 8}, 1)[0]), solver.problem(), own));
  });
}

TEST_P(ScftOnRanks, ANetworkStartsAsInOneProcess) {
  const ScftProblem problem = phase_problem(Phase::gyroid, diblock(0.35, 16), {12, 12, 12}, {0});
  expect_slabs_of(Mesh(executor(), {{12, 12, 12}}),
                  phase_densities(Phase::gyroid, problem, {0}, executor()),
                  phase_densities(Phase::gyroid, problem, {0}));
}

TEST_P(ScftOnRanks, ResamplingKeepsEachShortestWave) {
  // In a hexagonal cell, (7, -4) is shorter than its image (-5, -4) on 12 x 12 points.
  const auto wave = [](double x, double y, double z) {
    return std::sin(turn * (7 * x - 4 * y)) + std::cos(turn * (y + z));
  };
  const Mesh coarse(executor(), {{12, 12, 3}});
  const Mesh fine(executor(), {{20, 20, 7}});
  const UnitCell cell(Lattice::hexagonal, {1, 1});
  for (const auto& [from, to] : {std::pair(coarse, fine), std::pair(fine, coarse)}) {
    const GridValues given = slab_of_values(from, sampled(from.points(), wave));
    expect_slabs_of(to, {resample(given, from.points(), to.points(), cell, executor())},
                    {sampled(to.points(), wave)});
  }
}

TEST_P(ScftOnRanks, OrbitsAreSharedOutAsThePointsAre) {
  const SymmetricMesh mesh(executor(), {30, 30, 30}, {"P_m_-3_n", 3}, {Lattice::cubic, {2}});
  // About 680 orbits, each drawn once: four standard deviations of a rank's count.
  const double even =
      static_cast<double>(detail::reduced(mesh).total_orbit_count()) / all_ranks().size();
  EXPECT_NEAR(mesh.orbit_count(), even, 4 * std::sqrt(even));
}

TEST_P(ScftOnRanks, ABadGridOnOneRankIsRefusedOnAll) {
  ScftSolver solver(executor(), {diblock(0.4, 12, 0.25), {6, 6, 6}, {Lattice::cubic, {2}}});
  std::vector<GridValues> fields = solver.fields();
  if (all_ranks().rank() == 1) fields[1][0] = NAN;
  EXPECT_THROW(solver.set_fields(fields), InputError);
  if (all_ranks().rank() == 1) fields[0].pop_back();
  EXPECT_THROW(solver.set_fields(fields), InputError);
  EXPECT_THROW(ScftSolver(executor(), lamellae(diblock(0.5, 12), 1.5)), InputError);
}

}  // namespace
}  // namespace meshwave::test
