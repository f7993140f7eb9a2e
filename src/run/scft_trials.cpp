// Solves problems near an SCFT input's in memory, and from them estimates a solution's errors.

#include <utility>

#include <meshwave/mesh/collectives.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/run/scft_setup.hpp>
#include <meshwave/run/scft_trials.hpp>
#include <meshwave/solvers/polymer/grids.hpp>
#include <meshwave/solvers/scft/iteration.hpp>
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

std::string to_string(ScftOutcome outcome) {
  constexpr std::array names{"found", "collapsed", "left_phase", "ran_away", "not_converged"};
  return names.at(static_cast<std::size_t>(outcome));
}

double potential_of(const Thermodynamics& state, const Mixture& mixture) {
  double potential = state.free_energy;
  const auto subtract = [&](Amount amount, Thermodynamics::Species species, double length) {
    potential -= amount.is_open ? species.phi * species.mu / length : 0;
  };
  for (std::size_t i = 0; const Polymer& polymer : mixture.polymers)
    subtract(polymer.amount, state.polymers[i++], length_of(polymer));
  for (std::size_t i = 0; const Solvent& solvent : mixture.solvents)
    subtract(solvent.amount, state.solvents[i++], solvent.size);
  return potential;
}

ScftTrials::ScftTrials(const ScftInput& input, MeshExecutor executor, Observer& observer)
    : input_(input), executor_(std::move(executor)), observer_(observer) {}

ScftSolver ScftTrials::solver_for(const ScftState& state) {
  ScftSolver solver = make_scft_solver(executor_, input_, state.problem, warnings_);
  if (!state.fields.empty()) solver.set_fields(state.fields);
  return solver;
}

ScftState ScftTrials::start_of(const ScftProblem& problem, const Monomers& core) {
  ScftSolver solver = solver_for({problem, {}});
  start_scft_solver(solver, input_, core, warnings_);
  return ScftState::of(solver);
}

ScftState ScftTrials::on_mesh(ScftState state, Extents points) const {
  for (GridValues& field : state.fields)
    field = resample(field, state.problem.points, points, state.problem.cell, executor_);
  state.problem.points = points;
  return state;
}

IterationResult ScftTrials::iterate(ScftSolver& solver, double tolerance, bool holds_cell) const {
  const IterationOptions options{
      .tolerance = tolerance,
      .history = std::max(input_.iteration.history, 20),
      .flexible = holds_cell ? std::vector<bool>() : input_.iteration.flexible};
  const auto run = [&](bool seeks_stability, int patience) {
    Iteration iteration(system_of(solver), options);
    if (!seeks_stability) iteration.forgo_stability();
    double least = HUGE_VAL;
    int least_at = 0;
    return iteration.run([&](const IterationProgress& progress) {
      poll();
      if (progress.error < least / 2) {
        least = progress.error;
        least_at = progress.iteration;
      }
      return progress.iteration < least_at + patience;
    });
  };
  const ScftState guess = ScftState::of(solver);
  const IterationResult result = run(true, 50);
  if (result.status == IterationResult::Status::converged) return result;
  // With much solvent, steps that oppose the residual are often right.
  if (result.error > stalled_error) {
    solver.set_cell(guess.problem.cell);
    solver.set_fields(guess.fields);
  }
  IterationResult second = run(false, 100);
  second.has_run_away |= result.has_run_away && second.status != IterationResult::Status::converged;
  return second;
}

ScftTrial ScftTrials::trial_of(ScftSolver& solver, const IterationResult& result,
                               const Monomers& core) const {
  ScftTrial trial{ScftState::of(solver), outcome_of(solver, result, core)};
  if (!trial.has_converged()) return trial;
  trial.thermodynamics = solver.thermodynamics();
  trial.potential = potential_of(trial.thermodynamics, solver.problem().mixture);
  return trial;
}

ScftTrial ScftTrials::solve(const ScftState& guess, double tolerance, const Monomers& core) {
  {
    ScftSolver solver = solver_for(guess);
    const IterationResult result = iterate(solver, tolerance, false);
    if (!result.has_run_away) return trial_of(solver, result, core);
  }
  return solve_by_descent(guess, tolerance, core);
}

ScftTrial ScftTrials::solve_by_descent(const ScftState& guess, double tolerance,
                                       const Monomers& core) {
  constexpr double longest_stride = 0.1;
  constexpr double shortest_stride = 0.01;
  ScftSolver solver = solver_for(guess);
  const std::vector<std::string> names = parameter_names(guess.problem.cell.lattice());
  const std::vector<int> flexible = flexible_parameters(guess.problem, input_.iteration);
  // Of each angle or logarithm of a length. A stride that has overshot is reversed and halved.
  std::vector<double> strides(names.size());
  std::optional<ScftState> last;
  std::vector<double> stress;
  for (int round = 0; round < 60; ++round) {
    ScftTrial held = trial_of(solver, iterate(solver, 1e-5, true), core);
    if (held.outcome == ScftOutcome::found) {
      last = held.state;
      stress = solver.film_stress();
    } else if (last) {
      solver.set_fields(last->fields);
      for (double& stride : strides) stride /= 2;
    } else {
      return held;
    }
    const UnitCell& cell = last.value().problem.cell;
    if (is_runaway(guess.problem.cell, cell)) return {*last, ScftOutcome::ran_away};

    std::vector<double> parameters = cell.parameters();
    for (const int i : flexible) {
      // Along an axis where nothing varies, the stress is rounding.
      if (std::abs(stress[i] * parameters[i]) * chain_length(guess.problem.mixture) < 1e-7)
        continue;
      double& stride = strides[i];
      if (stride == 0) stride = -std::copysign(longest_stride, stress[i]);
      if (stride * stress[i] > 0) stride /= -2;
      if (std::abs(stride) < shortest_stride) continue;
      parameters[i] += names[i].size() == 1 ? parameters[i] * std::expm1(stride) : stride;
    }
    solver.set_cell(cell);
    if (parameters == cell.parameters()) break;
    try {
      solver.set_cell({cell.lattice(), parameters});
    } catch (const InputError&) {
      break;
    }
  }
  return trial_of(solver, iterate(solver, tolerance, false), core);
}

ScftOutcome ScftTrials::outcome_of(ScftSolver& solver, const IterationResult& result,
                                   const Monomers& core) const {
  if (result.status != IterationResult::Status::converged)
    return result.has_run_away ? ScftOutcome::ran_away : ScftOutcome::not_converged;
  if (result.has_collapsed) return ScftOutcome::collapsed;
  if (core.empty() || !input_.is_bulk()) return ScftOutcome::found;
  // In a sweep, it may have collapsed before.
  const std::vector<GridValues> densities = solver.densities();
  const auto [least, greatest] = range_over(executor_.communicator(), densities[core.front()]);
  if (greatest - least < 1e-4 * greatest) return ScftOutcome::collapsed;
  const std::optional<Phase> phase = input_.start.phase;
  const bool is_kept =
      !phase || has_structure_of(*phase, densities, solver.problem(), core, executor_);
  return is_kept ? ScftOutcome::found : ScftOutcome::left_phase;
}

void ScftTrials::poll() const {
  if (on_any_rank(executor_.communicator(), observer_.wants_stop())) throw StepAbandoned();
}

Extents finer_points(const ScftProblem& problem, std::array<bool, 3> axes, double factor) {
  Extents points = problem.points;
  for (int axis = 0; axis < 3; ++axis) {
    if (axes.at(axis) && points[axis] > 1)
      along(points, axis) =
          4 * static_cast<std::int64_t>(std::ceil(factor * static_cast<double>(points[axis]) / 4));
  }
  return problem.group.fitting_mesh(points);
}

ErrorEstimator::ErrorEstimator(ScftTrials& trials, ScftSolver& solver, bool is_precise)
    : trials_(trials),
      solution_{ScftState::of(solver), ScftOutcome::found, solver.thermodynamics()},
      is_precise_(is_precise || (trials.input().iteration.norm == ErrorNorm::relative &&
                                 trials.input().iteration.tolerance <= tolerance())),
      chain_length_(chain_length(solver.problem().mixture)),
      tails_(energies_of_tails(solver)) {
  solution_.potential = potential_of(solution_.thermodynamics, solver.problem().mixture);
  // Near the ordering transition a cell is soft.
  least_modulus_ = std::clamp(10 * std::pow(system_of(solver).order(), 2), 1e-6, 1.0);
}

double ErrorEstimator::tolerance() const {
  const ScftAccuracy& accuracy = trials_.input().accuracy;
  return std::min(accuracy.goal, 1e-4) * (accuracy.of_cell ? 4e-3 : 2e-2);
}

Discrepancy ErrorEstimator::bound_from(double energy, double strain) const {
  const ScftInput& input = trials_.input();
  const bool has_cell =
      input.accuracy.of_cell && std::ranges::count(input.iteration.flexible, true) > 0;
  return {energy, has_cell ? strain * std::abs(energy) / least_modulus_ : 0};
}

bool ErrorEstimator::clears_cell(Discrepancy bound, Discrepancy negligible) const {
  // A swollen cell is soft too, which nothing cheap shows. So where trials cost little, assume
  // that.
  constexpr std::int64_t cheap_points = 4096;
  return (solution_.state.problem.points.count() <= cheap_points ? 100 : 1) * bound.cell <=
         negligible.cell;
}

ErrorEstimator::Reading ErrorEstimator::of_mesh(std::array<bool, 3> wanted,
                                                Discrepancy negligible) {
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
  tell_trying(trials_.observer(), "a mesh of " + to_string(points) + " points");
  Reading reading = compare_with(trials_.on_mesh(solution_.state, points));
  // Two meshes may agree by chance.
  reading.error.energy = std::max(std::abs(reading.error.energy), least_share_of_tails * tail);
  return reading;
}

ErrorEstimator::Reading ErrorEstimator::of_contour(Discrepancy negligible) {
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
  tell_trying(trials_.observer(), "half the contour step");
  return compare_with(finer);
}

ErrorEstimator::Reading ErrorEstimator::compare_with(const ScftState& finer) {
  if (!is_precise_) {
    ScftTrial precise = trials_.solve(solution_.state, tolerance());
    if (precise.has_converged()) solution_ = std::move(precise);
    is_precise_ = true;
  }
  ScftTrial trial = trials_.solve(finer, tolerance());
  if (!trial.has_converged()) return {{HUGE_VAL, HUGE_VAL}, std::move(trial)};
  const double energy = chain_length_ * (trial.potential - solution_.potential);
  const double cell = trials_.input().accuracy.of_cell && trial.outcome != ScftOutcome::collapsed
                          ? change_between(solution_.state.problem.cell, trial.state.problem.cell)
                          : 0;
  return {{allowance * energy, allowance * cell}, std::move(trial)};
}

}  // namespace meshwave::detail
