#include <algorithm>
#include <cmath>
#include <functional>

#include <meshwave/mesh/error.hpp>
#include <meshwave/run/scft_search.hpp>
#include <meshwave/solvers/polymer/mixed_state.hpp>
#include <meshwave/solvers/scft/domains.hpp>
#include <meshwave/solvers/scft/structure.hpp>

namespace meshwave::detail {
namespace {

constexpr double rough_tolerance = 1e-5;
/// In units of the ordering transition: starts work best at the first, and below the second nothing
/// is ordered.
constexpr double easy_segregation = 2;
constexpr double least_segregation = 0.85;

bool is_all_flexible(const ScftInput& input) {
  return std::ranges::all_of(input.iteration.flexible, std::identity());
}

/// Nothing for a mixture that has no domains to form.
std::optional<DomainScales> scales_of(const Mixture& mixture, const Monomers& core) {
  try {
    return domain_scales(mixture, core.empty() ? usual_core(mixture) : core);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::optional<UnitCell> likely_cell(ScftTrials& trials, const ScftState& typed,
                                    const Monomers& core) {
  const ScftStart& start = trials.input().start;
  const ScftProblem& problem = typed.problem;
  if (!start.spheres.empty()) {
    if (std::ranges::any_of(start.spheres,
                            [](const Sphere& each) { return each.radius.has_value(); }))
      return std::nullopt;
    return estimate_cell(problem.cell, std::ssize(with_copies(start.spheres, problem.group)),
                         problem.mixture, core);
  }
  if (start.phase && start.fields.empty() && start.densities.empty()) {
    UnitCell own = phase_problem(*start.phase, problem.mixture, shape_of(problem), core).cell;
    if (own.lattice() == problem.cell.lattice() && axes_of(*start.phase) == own.dimension())
      return own;
    return scaled(problem.cell, own.edge_length(0) / problem.cell.edge_length(0));
  }
  const std::optional<DomainScales> scales = scales_of(problem.mixture, core);
  for (const GridValues& field : typed.fields) {
    const double period = leading_period(field, problem, trials.executor());
    if (scales && period > 0) return scaled(problem.cell, scales->period / period);
  }
  return std::nullopt;
}

/// With every chi multiplied, and the fields and a flexible cell guessed to suit.
ScftState with_chi_times(double factor, ScftState state, const ScftInput& input) {
  for (std::vector<double>& row : state.problem.mixture.chi) {
    for (double& chi : row) chi *= factor;
  }
  for (GridValues& field : state.fields) {
    for (double& value : field) value *= factor;
  }
  if (is_all_flexible(input) && input.is_bulk())
    state.problem.cell = scaled(state.problem.cell, std::pow(factor, 0.2));
  return state;
}

std::optional<ScftTrial> by_continuation(ScftTrials& trials, const ScftState& guess,
                                         const Monomers& core) {
  const ScftInput& input = trials.input();
  const std::optional<DomainScales> scales = scales_of(guess.problem.mixture, core);
  if (!scales || !(scales->segregation > least_segregation) || !input.start.fields.empty())
    return std::nullopt;
  trials.observer().trying("continuation in chi");
  // The logarithm of chi over the input's. If that was easy already, a collapse is the likely
  // fault.
  double place = std::log(easy_segregation / scales->segregation);
  if (std::abs(place) < 0.25) place = 0.4;
  ScftTrial last =
      trials.solve(with_chi_times(std::exp(place), guess, input), rough_tolerance, core);
  if (last.fate != Fate::found) return std::nullopt;

  constexpr double shortest_stride = 0.03;
  const double past_spinodal = std::log(MixedState(guess.problem.mixture).instability());
  for (double stride = 0.3; place != 0;) {
    // Towards the spinodal the pattern fades fast, and a step that is too long lands on no pattern.
    const double gap =
        past_spinodal > -near_spinodal && place > 0 ? place + std::abs(past_spinodal) : HUGE_VAL;
    const double step = std::min(stride, std::max(0.5 * gap, 1e-5));
    const double next = std::abs(place) < 1.2 * step ? 0 : place - std::copysign(step, place);
    ScftState state = with_chi_times(std::exp(next - place), last.state, input);
    if (next == 0) state.problem.mixture = guess.problem.mixture;
    ScftTrial trial = trials.solve(state, rough_tolerance * std::min(10 * gap, 1.0), core);
    if (trial.fate == Fate::found) {
      last = std::move(trial);
      place = next;
      continue;
    }
    // A step that converges to something else has most likely passed the end of the phase.
    stride = std::abs(next - place) / (trial.has_converged() ? 3 : 2);
    if (stride < (trial.has_converged() ? 2 : 1) * shortest_stride) return std::nullopt;
  }
  return last;
}

}  // namespace

ScftState first_guess(ScftTrials& trials, const ScftProblem& problem, const Monomers& core) {
  const ScftInput& input = trials.input();
  ScftState typed = trials.start_of(problem, core);
  if (!is_all_flexible(input) || !input.is_bulk() || input.start.has_own_cell) return typed;
  const std::optional<UnitCell> likely = likely_cell(trials, typed, core);
  if (!likely || change_between(*likely, problem.cell) < std::log(1.3)) return typed;
  typed.problem.cell = *likely;
  return trials.start_of(typed.problem, core);
}

std::optional<ScftTrial> search_for_solution(ScftTrials& trials, const ScftProblem& problem,
                                             const Monomers& core, std::optional<Fate> first) {
  const ScftState guess = first_guess(trials, problem, core);
  if (!first) {
    ScftTrial trial = trials.solve(guess, rough_tolerance, core);
    if (trial.fate == Fate::found) return trial;
    first = trial.fate;
  }
  if (*first >= Fate::ran_away) {
    trials.observer().trying("the cell apart from the fields");
    ScftTrial trial = trials.solve_by_descent(guess, rough_tolerance, core);
    if (trial.fate == Fate::found) return trial;
  }
  if (std::optional<ScftTrial> trial = by_continuation(trials, guess, core)) return trial;
  if (guess.problem.cell == problem.cell) return std::nullopt;
  trials.observer().trying("the cell of the input");
  ScftTrial trial = trials.solve(trials.start_of(problem, core), rough_tolerance, core);
  return trial.fate == Fate::found ? std::optional(std::move(trial)) : std::nullopt;
}

}  // namespace meshwave::detail
