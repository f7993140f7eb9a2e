#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <meshwave/mesh/collectives.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/run/scft_setup.hpp>
#include <meshwave/run/scft_trials.hpp>
#include <meshwave/solvers/polymer/grids.hpp>
#include <meshwave/solvers/scft/iteration.hpp>

namespace meshwave::detail {

std::string to_string(Fate fate) {
  constexpr std::array names{"found", "collapsed", "left_phase", "ran_away", "not_converged"};
  return names.at(static_cast<std::size_t>(fate));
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

ScftTrials::ScftTrials(const ScftInput& input, MeshExecutor executor, TrialObserver& observer)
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

ScftTrial ScftTrials::outcome_of(ScftSolver& solver, const IterationResult& result,
                                 const Monomers& core) const {
  ScftTrial trial{ScftState::of(solver), fate_of(solver, result, core)};
  if (!trial.has_converged()) return trial;
  trial.thermodynamics = solver.thermodynamics();
  trial.potential = potential_of(trial.thermodynamics, solver.problem().mixture);
  return trial;
}

ScftTrial ScftTrials::solve(const ScftState& guess, double tolerance, const Monomers& core) {
  {
    ScftSolver solver = solver_for(guess);
    const IterationResult result = iterate(solver, tolerance, false);
    if (!result.has_run_away) return outcome_of(solver, result, core);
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
    ScftTrial held = outcome_of(solver, iterate(solver, 1e-5, true), core);
    if (held.fate == Fate::found) {
      last = held.state;
      stress = solver.film_stress();
    } else if (last) {
      solver.set_fields(last->fields);
      for (double& stride : strides) stride /= 2;
    } else {
      return held;
    }
    const UnitCell& cell = last.value().problem.cell;
    if (is_runaway(guess.problem.cell, cell)) return {*last, Fate::ran_away};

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
  return outcome_of(solver, iterate(solver, tolerance, false), core);
}

Fate ScftTrials::fate_of(ScftSolver& solver, const IterationResult& result,
                         const Monomers& core) const {
  if (result.status != IterationResult::Status::converged)
    return result.has_run_away ? Fate::ran_away : Fate::not_converged;
  if (result.has_collapsed) return Fate::collapsed;
  if (core.empty() || !input_.is_bulk()) return Fate::found;
  // In a sweep, it may have collapsed before.
  const std::vector<GridValues> densities = solver.densities();
  const auto [least, greatest] = range_over(executor_.communicator(), densities[core.front()]);
  if (greatest - least < 1e-4 * greatest) return Fate::collapsed;
  const std::optional<Phase> phase = input_.start.phase;
  const bool is_kept =
      !phase || has_structure_of(*phase, densities, solver.problem(), core, executor_);
  return is_kept ? Fate::found : Fate::left_phase;
}

void ScftTrials::poll() const {
  if (on_any_rank(executor_.communicator(), observer_.wants_to_abandon())) throw TrialAbandoned();
}

}  // namespace meshwave::detail
