#include <algorithm>
#include <cmath>

#include <meshwave/run/scft_errors.hpp>
#include <meshwave/solvers/polymer/grids.hpp>
#include <meshwave/solvers/scft/structure.hpp>
#include <meshwave/solvers/scft/system.hpp>

namespace meshwave::detail {
namespace {

/// Over diblock phases from chi N = 12 to 120, the mesh erred by no more than these shares of the
/// energy in its tails, in 1D or 2D and in 3D; and hardly by less than the last.
constexpr double most_share_of_tails = 4;
constexpr double most_share_of_tails_in_3d = 1;
constexpr double least_share_of_tails = 0.03;
/// Likewise the error of the cell, over that of the free energy.
constexpr double strain_by_mesh = 4;
constexpr double strain_by_contour = 1;
/// A finer solution has a little of the error too.
constexpr double allowance = 1.1;

/// What the chains add to potential_of(). In given fields nothing else depends on ds, and at a
/// solution the fields' own change is of second order.
double potential_of_chains(const Thermodynamics& state, const Mixture& mixture) {
  double sum = 0;
  for (std::size_t i = 0; const Polymer& polymer : mixture.polymers) {
    const auto [phi, mu] = state.polymers[i++];
    if (phi > 0) sum += phi * (polymer.amount.is_open ? -1 : mu) / length_of(polymer);
  }
  return sum;
}

}  // namespace

Extents finer_points(const ScftProblem& problem, std::array<bool, 3> axes, double factor) {
  Extents points = problem.points;
  for (int axis = 0; axis < 3; ++axis) {
    if (axes.at(axis) && points[axis] > 1)
      along(points, axis) =
          4 * static_cast<std::int64_t>(std::ceil(factor * static_cast<double>(points[axis]) / 4));
  }
  return problem.group.fitting_mesh(points);
}

ErrorGauge::ErrorGauge(ScftTrials& trials, ScftSolver& solver, bool is_precise)
    : trials_(trials),
      solution_{ScftState::of(solver), Fate::found, solver.thermodynamics()},
      is_precise_(is_precise || (trials.input().iteration.norm == ErrorNorm::relative &&
                                 trials.input().iteration.tolerance <= tolerance())),
      chain_length_(chain_length(solver.problem().mixture)),
      tails_(energies_of_tails(solver)) {
  solution_.potential = potential_of(solution_.thermodynamics, solver.problem().mixture);
  // Near the ordering transition a cell is soft.
  least_modulus_ = std::clamp(10 * std::pow(system_of(solver).order(), 2), 1e-6, 1.0);
}

double ErrorGauge::tolerance() const {
  const ScftAccuracy& accuracy = trials_.input().accuracy;
  return std::min(accuracy.goal, 1e-4) * (accuracy.of_cell ? 4e-3 : 2e-2);
}

Discrepancy ErrorGauge::bound_from(double energy, double strain) const {
  const ScftInput& input = trials_.input();
  const bool has_cell =
      input.accuracy.of_cell && std::ranges::count(input.iteration.flexible, true) > 0;
  return {energy, has_cell ? strain * std::abs(energy) / least_modulus_ : 0};
}

bool ErrorGauge::clears_cell(Discrepancy bound, Discrepancy negligible) const {
  // A swollen cell is soft too, which nothing cheap shows. So where trials cost little, assume
  // that.
  constexpr std::int64_t cheap_points = 4096;
  return (solution_.state.problem.points.count() <= cheap_points ? 100 : 1) * bound.cell <=
         negligible.cell;
}

ErrorGauge::Reading ErrorGauge::of_mesh(std::array<bool, 3> wanted, Discrepancy negligible) {
  double tail = 0;
  for (int axis = 0; axis < 3; ++axis) {
    wanted.at(axis) &= 30 * tails_.at(axis) > std::ranges::max(tails_);
    if (wanted.at(axis)) tail = std::max(tail, tails_.at(axis));
  }
  const bool is_3d = std::ranges::min(tails_) > 1e-6 * tail;
  const Discrepancy bound =
      bound_from((is_3d ? most_share_of_tails_in_3d : most_share_of_tails) * tail, strain_by_mesh);
  if (bound.energy <= negligible.energy && clears_cell(bound, negligible)) return {bound};
  const Extents points = finer_points(solution_.state.problem, wanted, is_3d ? 1.25 : 1.5);
  trials_.observer().trying("a mesh of " + to_string(points) + " points");
  Reading reading = compare_with(trials_.on_mesh(solution_.state, points));
  // Two meshes may agree by chance.
  reading.error.energy = std::max(std::abs(reading.error.energy), least_share_of_tails * tail);
  return reading;
}

ErrorGauge::Reading ErrorGauge::of_contour(Discrepancy negligible) {
  ScftState finer = solution_.state;
  Mixture& mixture = finer.problem.mixture;
  if (mixture.model == ChainModel::bead) return {};
  mixture.ds /= 2;
  const double change = potential_of_chains(trials_.solver_for(finer).thermodynamics(), mixture) -
                        potential_of_chains(solution_.thermodynamics, mixture);
  const Discrepancy bound = bound_from(allowance * chain_length_ * change, strain_by_contour);
  if (std::abs(bound.energy) > negligible.energy)
    return {{bound.energy, std::min(bound.cell, std::abs(bound.energy))}};
  if (clears_cell(bound, negligible)) return {bound};
  trials_.observer().trying("half the contour step");
  return compare_with(finer);
}

ErrorGauge::Reading ErrorGauge::compare_with(const ScftState& finer) {
  if (!is_precise_) {
    ScftTrial precise = trials_.solve(solution_.state, tolerance());
    if (precise.has_converged()) solution_ = std::move(precise);
    is_precise_ = true;
  }
  ScftTrial trial = trials_.solve(finer, tolerance());
  if (!trial.has_converged()) return {{HUGE_VAL, HUGE_VAL}, std::move(trial)};
  const double energy = chain_length_ * (trial.potential - solution_.potential);
  const double cell = trials_.input().accuracy.of_cell && trial.fate != Fate::collapsed
                          ? change_between(solution_.state.problem.cell, trial.state.problem.cell)
                          : 0;
  return {{allowance * energy, allowance * cell}, std::move(trial)};
}

}  // namespace meshwave::detail
