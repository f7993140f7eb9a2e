// The solver's parts, used as the author of another field theory would.

#include <algorithm>
#include <cmath>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <meshwave/solvers/polymer/mixed_state.hpp>
#include <meshwave/solvers/polymer/polymer_system.hpp>
#include <meshwave/solvers/scft/chain_propagator.hpp>
#include <meshwave/solvers/scft/ideal_chains.hpp>

#include "solvers/scft/mixtures.hpp"
#include "support/devices.hpp"

namespace meshwave::test {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

class ScftParts : public OnEachDevice {
 protected:
  static constexpr double edge = 3;
  static constexpr Extents points{8, 8, 8};

  SymmetricMesh bcc() const {
    return {executor(), points, {"I_m_-3_m", 3}, {Lattice::cubic, {edge}}};
  }

  /// 1, and the twelve waves (110), whose sum has a mean square of 3/4.
  static GridValues first_star(double amplitude) {
    return sampled(points, [&](double x, double y, double z) {
      const double a = std::cos(turn * x);
      const double b = std::cos(turn * y);
      const double c = std::cos(turn * z);
      return 1 + amplitude * (a * b + b * c + c * a);
    });
  }
};
MESHWAVE_TEST_ON_EACH_DEVICE(ScftParts);

TEST_P(ScftParts, OrbitsKeepASymmetricFieldAndItsMeans) {
  const SymmetricMesh mesh = bcc();
  const DeviceArray<double> field(executor(), mesh.to_orbits(first_star(2)));
  EXPECT_THAT(mesh.to_grid(field.to_host()), Pointwise(DoubleNear(1e-14), first_star(2)));
  EXPECT_NEAR(mesh.mean(field.span()), 1, 1e-14);
  EXPECT_NEAR(mesh.mean(field.span(), field.span()), 1 + 4 * 0.75, 1e-13);
}

TEST_P(ScftParts, InAUniformFieldEachWaveOfAPropagatorDecaysAtItsOwnRate) {
  const SymmetricMesh mesh = bcc();
  const DeviceArray<double> w(executor(), std::vector(mesh.orbit_count(), 0.7));
  const DeviceArray<double> start(executor(), mesh.to_orbits(first_star(0.5)));
  const DeviceArray<double> end(executor(), mesh.orbit_count());
  ChainPropagator propagator(mesh);
  propagator.prepare({.steps = 4, .ds = 0.1, .segment_length = 1.5}, w.span());
  propagator.advance(start.span(), 0, 4,
                     [&](int slice) { return slice == 4 ? end.span() : Span<double>(); });

  // The two parts of a split step commute here, so it is exact.
  const double k_squared = 2 * std::pow(turn / edge, 2);
  GridValues exact = first_star(0.5 * std::exp(-k_squared * 1.5 * 1.5 / 6 * 0.4));
  for (double& value : exact) value *= std::exp(-0.7 * 0.4);
  EXPECT_THAT(mesh.to_grid(end.to_host()), Pointwise(DoubleNear(1e-13), exact));
}

TEST_P(ScftParts, InUniformFieldsChainsHaveTheirBoltzmannWeight) {
  const SymmetricMesh mesh = bcc();
  std::vector<double> fields(mesh.orbit_count(), 2.0);
  fields.resize(2 * fields.size(), -1.0);
  const DeviceArray<double> w(executor(), fields);
  IdealChains chains(mesh, diblock(0.25, 0, 0.125));
  chains.solve(w.span(), false);

  EXPECT_NEAR(chains.species().at(0).log_q, -(2 * 0.25 - 0.75), 1e-13);
  EXPECT_NEAR(mesh.mean({chains.densities().data(), mesh.orbit_count()}), 0.25, 1e-13);
}

TEST_P(ScftParts, AUniformSystemHasTheFreeEnergyOfFloryAndHuggins) {
  detail::PolymerSystem system(executor(), diblock(0.25, 8, 0.125), points, {},
                               {Lattice::cubic, {edge}}, ChainMemory::full);
  const auto free_energy = [&] {
    system.chains();
    return system.thermodynamics().free_energy;
  };
  const auto uniform = [](double value) { return GridValues(points.count(), value); };
  // Uniform fields move no chain, so they drop out of -1 + chi f (1 - f).
  system.set_fields(system.on_orbits({uniform(2), uniform(-1)}, 2));
  EXPECT_NEAR(free_energy(), -1 + 8 * 0.25 * 0.75, 1e-13);
  system.set_mixture(diblock(0.5, 8, 0.125));
  EXPECT_NEAR(free_energy(), -1 + 8 * 0.5 * 0.5, 1e-13);
  system.set_external_fields({uniform(3), uniform(0)});
  EXPECT_NEAR(free_energy(), -1 + 8 * 0.5 * 0.5 + 3 * 0.5, 1e-13);
}

TEST_P(ScftParts, AFilmThatIsTakenAwayLeavesNoWalls) {
  ScftProblem problem = lamellae(diblock(0.5, 8, 0.125), 2, 16);
  problem.film = Film{0, 0.2, 0.4, {3, 0}, {3, 0}};
  ScftSolver solver(executor(), problem);
  EXPECT_THROW(solver.set_mask(GridValues(16, 1.0)), InputError);
  solver.thermodynamics();
  problem.film.reset();
  solver.set_problem(problem);
  EXPECT_TRUE(solver.mask().empty());
  EXPECT_NEAR(solver.thermodynamics().free_energy, -1 + 8 * 0.5 * 0.5, 1e-13);
}

TEST(Eigenpairs, OfARingAreItsWaves) {
  // The diagonal is zero, as chi's is, and most eigenvalues come twice.
  for (const int n : {3, 4, 9}) {
    detail::SmallMatrix ring(n, std::vector<double>(n));
    std::vector<double> exact(n);
    for (int i = 0; i < n; ++i) {
      ring[i][(i + 1) % n] = ring[(i + 1) % n][i] = 1;
      exact[i] = 2 * std::cos(turn * i / n);
    }
    std::vector<double> found;
    detail::SmallMatrix rebuilt(n, std::vector<double>(n));
    for (const auto& [value, vector] : detail::eigenpairs(ring)) {
      found.push_back(value);
      for (int i = 0; i < n * n; ++i)
        rebuilt[i / n][i % n] += value * vector[i / n] * vector[i % n];
    }
    std::ranges::sort(exact);
    std::ranges::sort(found);
    EXPECT_THAT(found, Pointwise(DoubleNear(1e-14), exact));
    EXPECT_LT(largest_difference(rebuilt, ring), 1e-14);
  }
}

TEST_P(ScftParts, RefuseArraysOfAnotherSizeAndSlicesBeyondTheBlock) {
  const SymmetricMesh mesh = bcc();
  const DeviceArray<double> right(executor(), std::vector(2 * mesh.orbit_count(), 0.0));
  const Span<double> one(right.data(), mesh.orbit_count());
  const Span<double> wrong(right.data(), 3);
  const auto nowhere = [](int) { return Span<double>(); };
  EXPECT_THROW(mesh.mean(wrong), InputError);
  EXPECT_THROW(mesh.mean(one, wrong), InputError);

  ChainPropagator propagator(mesh);
  EXPECT_THROW(propagator.advance(one, 0, 2, nowhere), InputError);
  EXPECT_THROW(propagator.prepare({.ds = 0.1}, wrong), InputError);
  propagator.prepare({.ds = 0.1}, one);
  EXPECT_THROW(propagator.advance(wrong, 0, 2, nowhere), InputError);
  EXPECT_THROW(propagator.advance(one, 0, 3, nowhere), InputError);
  EXPECT_THROW(propagator.advance(one, 0, 2, [&](int) { return wrong; }), InputError);
  EXPECT_THROW(propagator.add_to_stress(3, one, one), InputError);
  EXPECT_THROW(propagator.add_to_stress(0, one, wrong), InputError);

  IdealChains chains(mesh, diblock(0.5, 0, 0.25));
  chains.solve(right.span(), false);
  EXPECT_THROW(chains.block_density(0, 0, wrong), InputError);
  EXPECT_THROW(chains.propagator(0, 0, 0, 0, wrong), InputError);
}

}  // namespace
}  // namespace meshwave::test
