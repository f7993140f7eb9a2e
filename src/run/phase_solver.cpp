// Solves each phase of a comparison from the nearest solution that it has.

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include <meshwave/run/phase_solver.hpp>
#include <meshwave/solvers/polymer/grids.hpp>
#include <meshwave/solvers/scft/domains.hpp>

namespace meshwave::detail {

PhaseSolver::PhaseSolver(const ScftInput& input, MeshExecutor executor, Observer& observer)
    : comparison_(input.comparison.value()),
      goal_(input.accuracy.goal),
      executor_(std::move(executor)),
      observer_(observer),
      mesh_goals_(comparison_.phases.size(), goal_) {}

ScftInput PhaseSolver::input_for(int phase, double progress, double value) const {
  const std::optional<Phase> named = comparison_.phases[phase];
  ScftInput input = comparison_.input_for(named.value_or(Phase::lamellar), progress, value);
  if (input.accuracy.refines_ds) input.problem.mixture.ds *= share_of_ds_;
  input.accuracy.of_cell = false;
  input.accuracy.goal = mesh_goals_[phase];
  input.iteration.tolerance = std::min(input.iteration.tolerance, mesh_goals_[phase] / 100);
  if (named) return input;
  input.problem.points = {4, 1, 1};
  input.iteration.flexible = {false};
  input.accuracy = {.of_cell = false, .checks_mesh = false};
  input.start = {};
  return input;
}

const PhaseSolution& PhaseSolver::solve(int phase, double progress, double value) {
  for (;;) {
    ScftInput input = input_for(phase, progress, value);
    for (const PhaseSolution& known : solutions_) {
      if (known.phase == phase && known.progress == progress && known.value == value &&
          known.goal == mesh_goals_[phase] &&
          known.state.problem.mixture.ds == input.problem.mixture.ds)
        return known;
    }
    const bool refines_ds = std::exchange(input.accuracy.refines_ds, false);
    PhaseSolution solution{phase, progress, value, {input.problem, {}}, input.start.core};
    comparison_.phases[phase] ? solve_ordered(input, solution) : solve_disordered(input, solution);
    solution.goal = mesh_goals_[phase];
    solutions_.push_back(std::move(solution));

    constexpr double least_share = 0.01;
    const double excess = std::abs(solutions_.back().findings.contour.energy) / (goal_ / 2);
    if (!refines_ds || excess <= 1 || std::isinf(solutions_.back().potential) ||
        share_of_ds_ < least_share)
      return solutions_.back();
    // With room to spare, since all must be solved again.
    share_of_ds_ /= std::min(1.3 * std::cbrt(excess), 4.0);
  }
}

const PhaseSolution& PhaseSolver::latest(int phase, double progress, double value) const {
  return *std::ranges::find_if(std::views::reverse(solutions_), [&](const PhaseSolution& each) {
    return each.phase == phase && each.progress == progress && each.value == value;
  });
}

void PhaseSolver::forget_before(double progress) {
  std::erase_if(solutions_, [&](const PhaseSolution& each) { return each.progress < progress; });
  std::ranges::fill(mesh_goals_, goal_);
}

bool PhaseSolver::tighten(const PhaseSolution& solution) {
  const double goal = std::min(solution.goal / 4, solution.findings.mesh.energy / 2);
  if (solution.goal < 0.02 * goal_ || solution.findings.mesh.energy < 0.002 * goal_ ||
      input_for(solution.phase, solution.progress, solution.value).accuracy.auto_axes ==
          std::array<bool, 3>{})
    return false;
  mesh_goals_[solution.phase] =
      std::min(mesh_goals_[solution.phase], std::max(goal, 0.002 * goal_));
  return true;
}

double PhaseSolver::distance_between(const PhaseSolution& a, const PhaseSolution& b) const {
  const double range = comparison_.range ? comparison_.range->to - comparison_.range->from : 1;
  return std::hypot(a.progress - b.progress, (a.value - b.value) / range);
}

const PhaseSolution* PhaseSolver::nearest_to(const PhaseSolution& wanted) const {
  const PhaseSolution* nearest = nullptr;
  double least = HUGE_VAL;
  for (const PhaseSolution& each : solutions_) {
    if (each.phase != wanted.phase || std::isinf(each.potential) || each.core != wanted.core)
      continue;
    const double distance = distance_between(each, wanted);
    if (distance > least) continue;
    least = distance;
    nearest = &each;
  }
  return nearest;
}

void PhaseSolver::attempt(const ScftInput& input, const std::optional<ScftState>& guess,
                          bool may_search, PhaseSolution& solution) {
  ScftTrials trials(input, executor_, observer_);
  ScftDriver driver(trials, guess);
  if (!may_search) driver.forgo_search();
  const int earlier_iterations = solution.result.iterations;
  solution.result = driver.finish(true);
  solution.result.iterations += earlier_iterations;
  solution.state = ScftState::of(driver.solver());
  solution.core = driver.core();
  solution.findings = driver.findings();
  solution.thermodynamics.reset();
  if (solution.result.status != IterationResult::Status::converged) return;

  const Mixture& mixture = input.problem.mixture;
  const Thermodynamics& state = solution.thermodynamics.emplace(driver.solver().thermodynamics());
  if (solution.findings.outcome == ScftOutcome::found)
    solution.potential = potential_of(state, mixture);
  const ScftFindings& found = solution.findings;
  solution.mesh_error =
      std::max(found.mesh.energy, std::abs(found.flawed_by.energy)) / chain_length(mixture);
  solution.contour_error = found.contour.energy / chain_length(mixture);
}

void PhaseSolver::solve_ordered(const ScftInput& input, PhaseSolution& solution) {
  // Where two cores compete, the one that won nearby may not win here.
  const bool has_rival =
      input.start.may_change_core && rival_core(input.problem.mixture, input.start.core);
  const PhaseSolution* const nearest = has_rival ? nullptr : nearest_to(solution);
  if (nearest != nullptr) {
    ScftState guess = nearest->state;
    guess.problem.mixture = input.problem.mixture;
    Extents points = input.problem.points;
    // A mesh that was refined nearby will be needed here too.
    for (int axis = 0; axis < 3 && nearest->was_refined; ++axis)
      along(points, axis) = std::max(points[axis], guess.problem.points[axis]);
    attempt(input, ScftTrials(input, executor_, observer_).on_mesh(guess, points), false, solution);
  }
  const ScftOutcome& outcome = solution.findings.outcome;
  // A search for boundaries asks for many phases where they do not exist, and a near solution that
  // turns into something else shows that. Close to the spinodal a collapse shows nothing.
  const auto is_settled = [&] {
    if (outcome == ScftOutcome::found || !comparison_.range) return outcome == ScftOutcome::found;
    return outcome == ScftOutcome::left_phase ||
           (outcome == ScftOutcome::collapsed &&
            instability_of(input.problem.mixture, solution.thermodynamics.value()) <
                1 - near_spinodal);
  };
  if (nearest == nullptr || !is_settled() ||
      (outcome != ScftOutcome::found && distance_between(*nearest, solution) > 0.2))
    attempt(input, std::nullopt, !comparison_.range, solution);
  if (comparison_.range && !is_settled() &&
      (nearest == nullptr || outcome == ScftOutcome::collapsed))
    attempt(input, std::nullopt, true, solution);
  solution.was_refined = solution.state.problem.points != input.problem.points;
}

void PhaseSolver::solve_disordered(const ScftInput& input, PhaseSolution& solution) {
  const Mixture& mixture = input.problem.mixture;
  const PhaseSolution blank = solution;
  // With a mu there may be several uniform states, each rich in another monomer.
  for (std::size_t rich = 0; rich < (is_closed(mixture) ? 1 : mixture.chi.size()); ++rich) {
    ScftState guess{input.problem, {}};
    for (const double chi : mixture.chi[rich])
      guess.fields.emplace_back(input.problem.points.count(), chi);
    PhaseSolution other = blank;
    attempt(input, guess, false, other);
    if (rich == 0 || other.potential < solution.potential) solution = std::move(other);
  }
}

}  // namespace meshwave::detail
