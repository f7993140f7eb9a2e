#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/scft/domains.hpp>
#include <meshwave/solvers/scft/phases.hpp>

#include "solvers/diblock.hpp"

namespace meshwave {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

constexpr double turn = 2 * std::numbers::pi;

double period_of(const Mixture& mixture) {
  return phase_problem(Phase::lamellar, mixture, {32}, {0}).cell.parameters().at(0);
}

GridValues grid_of(Extents mesh, double (*function)(double x, double y)) {
  const auto angle = [](std::int64_t i, std::int64_t n) {
    return turn * static_cast<double>(i) / static_cast<double>(n);
  };
  GridValues grid(mesh.count());
  for (std::int64_t i = 0; i < mesh.count(); ++i)
    grid[i] = function(angle(i % mesh.x, mesh.x), angle(i / mesh.x, mesh.y));
  return grid;
}

TEST(CellEstimate, IsLeiblersPeriodAtTheSpinodalAndScalesWithTheChain) {
  // The symmetric diblock's peak is at (k Rg)^2 = 3.785, given to four digits.
  const double period = turn / std::sqrt(6 * 3.785);
  EXPECT_NEAR(period_of(diblock(0.5, 10.49)), period, 2e-4);

  Mixture longer = diblock(0.5, 10.49 / 400);
  longer.segment_lengths = {0.5, 0.5};
  longer.polymers[0].blocks = {{0, 200}, {1, 200}};
  EXPECT_NEAR(period_of(longer), 10 * period, 2e-3);
  // Beads differ from a thread by a few parts in their number.
  longer.model = ChainModel::bead;
  EXPECT_NEAR(period_of(longer), 10 * period, 10 * period / 100);
}

TEST(CellEstimate, DoesNotDependOnHowAChainIsWrittenDown) {
  Mixture triblock = diblock(0.5, 30);
  triblock.polymers[0].blocks = {{0, 0.2}, {1, 0.6}, {0, 0.2}};
  Mixture star = triblock;
  star.polymers[0].blocks = {
      {0, 0.2, {{4, 1}}}, {1, 0.3, {{0, 1}}}, {1, 0.3, {{2, 0}}}, {0, 0.2, {{2, 3}}}};
  // The search for the peak ends at about this width.
  EXPECT_NEAR(period_of(star), period_of(triblock), 1e-4);
}

TEST(Core, IsTheRarestMonomerOfACopolymerWithThoseThatMixWithIt) {
  EXPECT_THAT(minority_monomers(diblock(0.7, 20)), ElementsAre(1));
  EXPECT_THAT(minority_monomers(diblock(0.5, 20)), ElementsAre(0));

  Mixture solution = diblock(0.3, 20);
  solution.segment_lengths = {1, 1, 1};
  solution.chi = {{0, 20, 1}, {20, 0, 25}, {1, 25, 0}};
  solution.polymers[0].amount.value = 0.95;
  solution.solvents = {{2, 0.1, {.value = 0.05}}};
  EXPECT_THAT(minority_monomers(solution), ElementsAre(0, 2));
  solution.polymers[0].amount.value = solution.solvents[0].amount.value = 0.5;
  EXPECT_THAT(minority_monomers(solution), ElementsAre(1));
  EXPECT_THROW(detail::MonomerShells(solution, {0, 3}), InputError);
}

TEST(Spheres, GetCopiesFromTheGroupAndTheCoresVolumeUnlessTheyHaveARadius) {
  const ScftProblem problem{
      diblock(0.2, 40), {48, 48}, {Lattice::hexagonal_2d, {3}}, {"p_6_m_m", 2}};
  EXPECT_EQ(detail::with_copies({{{0.333, 0.667, 0}}}, problem.group).size(), 2U);
  const auto mean_of = [&](const std::vector<Sphere>& spheres) {
    const GridValues core = sphere_densities(problem, spheres, {0}).at(0);
    EXPECT_GT(core.at(32 + 48 * 16), 0.9);
    return std::reduce(core.begin(), core.end()) / (48 * 48);
  };
  // Only the cutting of ripples at 0 and 1 changes the mean.
  EXPECT_NEAR(mean_of({{{1.0 / 3, 2.0 / 3, 0}}}), 0.2, 1e-4);
  EXPECT_NEAR(mean_of({{{1.0 / 3, 2.0 / 3, 0}, 0.4}, {}}), 0.2, 1e-4);
  EXPECT_NEAR(mean_of({{{1.0 / 3, 2.0 / 3, 0}, 0.6}}), turn * 0.36 / problem.cell.volume(), 1e-4);
}

TEST(Resampling, KeepsTheWavesThatBothMeshesHold) {
  const UnitCell cell(Lattice::rectangular, {1, 2});
  const auto low = [](double x, double y) { return 1 + std::sin(x - 2 * y) + std::cos(4 * x); };
  const auto both = [](double x, double y) {
    return 1 + std::sin(x - 2 * y) + std::cos(4 * x) + std::sin(5 * y);
  };
  // cos(4 x) is the Nyquist wave of 8 points.
  EXPECT_THAT(resample(grid_of({8, 5}, low), {8, 5}, {13, 12}, cell),
              Pointwise(DoubleNear(1e-14), grid_of({13, 12}, low)));
  EXPECT_THAT(resample(grid_of({13, 12}, both), {13, 12}, {8, 5}, cell),
              Pointwise(DoubleNear(1e-14), grid_of({8, 5}, low)));
  EXPECT_THROW(resample(GridValues(7), {8, 5}, {4, 4}, cell), InputError);
}

TEST(Resampling, TakesEachAmplitudeForItsShortestWave) {
  // In a hexagonal cell, (7, -4) is shorter than its image (-5, -4) on 12 x 12 points.
  const auto wave = [](double x, double y) { return std::sin(7 * x - 4 * y); };
  EXPECT_THAT(resample(grid_of({12, 12}, wave), {12, 12}, {20, 20}, {Lattice::hexagonal_2d, {1}}),
              Pointwise(DoubleNear(1e-13), grid_of({20, 20}, wave)));
}

}  // namespace
}  // namespace meshwave
