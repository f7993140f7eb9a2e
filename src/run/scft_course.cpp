#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/run/scft_course.hpp>
#include <meshwave/run/scft_search.hpp>
#include <meshwave/solvers/polymer/grids.hpp>
#include <meshwave/solvers/scft/domains.hpp>

namespace meshwave::detail {
namespace {

using Flaw = ScftFindings::Flaw;
using Status = IterationResult::Status;

/// Refinement stops at so many points, and steps along a block.
constexpr std::int64_t most_scft_points = std::int64_t{1} << 24;
constexpr std::int64_t most_scft_points_along = 4096;
constexpr double most_contour_steps = 2e5;

/// Errors of a given mesh or ds that matter beside the 1e-3 kT a chain between two phases.
Discrepancy spoiling_errors(ScftSolver& solver, const ScftAccuracy& accuracy) {
  const double energy =
      solver.thermodynamics().interaction * chain_length(solver.problem().mixture);
  return {std::max(2e-4 * std::max(std::abs(energy), 1.0), accuracy.goal),
          std::max(5e-4, accuracy.goal)};
}

bool exceeds(Discrepancy error, Discrepancy limit) {
  return std::abs(error.energy) > limit.energy || error.cell > limit.cell;
}

bool is_too_many(Extents points) {
  return points.count() > most_scft_points ||
         std::max({points.x, points.y, points.z}) > most_scft_points_along;
}

}  // namespace

ScftCourse::ScftCourse(ScftTrials& trials, const std::optional<ScftState>& guess)
    : trials_(trials),
      input_(trials.input()),
      core_(input_.start.core),
      solver_(trials.solver_for(guess ? *guess : first_guess(trials, input_.problem, core_))),
      first_cell_((guess ? input_.problem : solver_.problem()).cell.parameters()) {
  if (input_.sweep) walk_.emplace(solver_, input_.sweep->changes, input_.iteration);
  begin_attempt();
}

void ScftCourse::begin_attempt() { iteration_.emplace(system_of(solver_), input_.iteration); }

IterationProgress ScftCourse::evaluate() {
  IterationProgress progress = iteration_.value().evaluate();
  progress.iteration += earlier_iterations_;
  return progress;
}

bool ScftCourse::has_stalled() const {
  return iteration().count() >= ScftTrials::stalled_iterations &&
         iteration().best_error() > ScftTrials::stalled_error;
}

bool ScftCourse::has_run_away(const UnitCell& cell) const {
  return is_runaway({cell.lattice(), first_cell_}, cell) && is_runaway(input_.problem.cell, cell) &&
         std::ranges::count(input_.iteration.flexible, true) > 0;
}

Status ScftCourse::status() const {
  return iteration().has_converged() && findings_.fate < Fate::ran_away ? Status::converged
                                                                        : Status::not_converged;
}

bool ScftCourse::move_on() {
  Iteration& now = iteration_.value();
  if (now.is_over()) {
    findings_.fate =
        trials_.fate_of(solver_,
                        {.status = now.has_converged() ? Status::converged : Status::not_converged,
                         .has_collapsed = now.has_converged() && now.has_collapsed(),
                         .has_run_away = now.has_run_away()},
                        core_);
    if (findings_.fate != Fate::collapsed && has_run_away(solver_.problem().cell))
      findings_.fate = Fate::ran_away;
  }
  std::optional<ScftState> next = better_start();
  const bool has_jumped = next.has_value();
  if (!next && now.has_converged()) next = refinement();
  if (!next) {
    if (now.is_over()) return false;
    now.move_on();
    return true;
  }
  earlier_iterations_ += now.count() + 1;
  iteration_.reset();
  solver_ = trials_.solver_for(*next);
  if (walk_) walk_->follow_solver(has_jumped);
  begin_attempt();
  return true;
}

std::optional<ScftState> ScftCourse::better_start() {
  const Iteration& now = iteration();
  const bool is_cut_short = now.count() >= input_.iteration.max_iterations && !now.has_converged();
  if (has_searched_ || !may_search_ || is_cut_short) return std::nullopt;
  // A sweep follows its solution, unless that is uniform where a uniform one cannot last.
  const bool follows = walk_ && walk_->index() > 0;
  if (follows && (!now.is_over() || findings_.fate != Fate::collapsed ||
                  instability_of(solver_.problem().mixture, solver_.thermodynamics()) < 1))
    return std::nullopt;
  const ScftProblem& problem = follows ? solver_.problem() : input_.problem;
  const std::optional<Monomers> rival =
      input_.start.may_change_core && (follows || now.count() == 0)
          ? rival_core(problem.mixture, core_)
          : std::nullopt;
  if (!rival && !(now.is_over() ? findings_.fate != Fate::found : has_stalled())) {
    has_searched_ = now.is_over();
    return std::nullopt;
  }

  std::optional<ScftTrial> best = search_for_solution(
      trials_, problem, core_,
      rival || follows ? std::nullopt
                       : std::optional(now.is_over() ? findings_.fate : Fate::not_converged));
  if (rival) {
    trials_.observer().trying("the ends of the chains in other domains");
    std::optional<ScftTrial> other = search_for_solution(trials_, problem, *rival, std::nullopt);
    if (other && (!best || other->potential < best->potential)) {
      best = std::move(other);
      core_ = *rival;
    }
  }
  has_searched_ = true;
  return best ? std::optional(best->state) : std::nullopt;
}

std::optional<ScftState> ScftCourse::refinement() {
  const ScftAccuracy& accuracy = input_.accuracy;
  ScftFindings found = findings_;
  found.mesh = found.contour = {};
  std::optional<ScftState> next;
  try {
    // A comparison has no use for another structure.
    const bool matters =
        found.fate == Fate::found || (found.fate == Fate::left_phase && accuracy.of_cell);
    if (matters && found.flaw == Flaw::none) {
      ErrorGauge gauge(trials_, solver_);
      next = judge_mesh(gauge, found);
      const Discrepancy limit = accuracy.refines_ds
                                    ? Discrepancy{accuracy.goal / 2, accuracy.goal / 2}
                                    : spoiling_errors(solver_, accuracy);
      const auto [error, finer] =
          next || found.flaw != Flaw::none || found.fate >= Fate::ran_away
              ? ErrorGauge::Reading()
              : gauge.of_contour({limit.energy, accuracy.refines_ds ? limit.cell : HUGE_VAL});
      found.contour = error;
      if (accuracy.refines_ds && exceeds(error, limit)) {
        next = finer && finer->has_converged() ? finer->state : ScftState::of(solver_);
        // The order is 4, but is slow to show.
        const double factor = std::clamp(1.15 * std::cbrt(error.size() / limit.cell), 1.3, 4.0);
        Mixture& mixture = next->problem.mixture;
        mixture.ds = solver_.problem().mixture.ds / factor;
        const double longest = length_of(std::ranges::max(mixture.polymers, {}, length_of));
        if (longest > most_contour_steps * mixture.ds) {
          next.reset();
          found.flaw = Flaw::contour;
          found.flawed_by = error;
        }
      } else if (std::abs(error.energy) > limit.energy && accuracy.of_cell) {
        trials_.observer().warned(fmt::format(
            "scft.ds: half this step changes the free energy by {:.0e} kT a chain. Leave the key "
            "out to have it refined.",
            std::abs(error.energy)));
      }
    }
  } catch (const OutOfMemory&) {
    found.mesh = {NAN, NAN};
    trials_.observer().warned(
        "no finer mesh or contour fits in memory beside this one, so their errors are not known.");
  }
  findings_ = found;
  return next;
}

std::optional<ScftState> ScftCourse::judge_mesh(ErrorGauge& gauge, ScftFindings& found) {
  const ScftAccuracy& accuracy = input_.accuracy;
  const Discrepancy goal{accuracy.goal / 2, accuracy.goal / 2};
  const auto [error, finer] = gauge.of_mesh(accuracy.auto_axes, goal);
  found.mesh = error;
  if (finer && exceeds(error, goal)) {
    // A solution that a finer mesh does not have was held in place by the coarse one.
    if (!finer->has_converged() || has_run_away(finer->state.problem.cell)) {
      found.fate = finer->fate == Fate::not_converged ? Fate::not_converged : Fate::ran_away;
      return std::nullopt;
    }
    if (!is_too_many(finer->state.problem.points)) return finer->state;
    found.flaw = Flaw::auto_mesh;
    found.flawed_by = error;
    return std::nullopt;
  }
  if (!accuracy.checks_mesh) return std::nullopt;

  const auto [x, y, z] = accuracy.auto_axes;
  const Discrepancy spoiling = spoiling_errors(solver_, accuracy);
  const ErrorGauge::Reading given = gauge.of_mesh({!x, !y, !z}, spoiling);
  if (given.error.size() > error.size()) found.mesh = given.error;
  if (given.finer && exceeds(given.error, spoiling)) {
    found.flaw = Flaw::given_mesh;
    found.flawed_by = given.error;
    find_points_needed(*given.finer, spoiling, found);
  }
  return std::nullopt;
}

void ScftCourse::find_points_needed(ScftTrial finer, Discrepancy spoiling, ScftFindings& found) {
  // Each round costs more than the last, and far more in 3D.
  const std::int64_t budget = std::max<std::int64_t>(1 << 19, 4 * solver_.problem().points.count());
  for (int round = 0; round < 8; ++round) {
    found.points_needed = finer.state.problem.points;
    if (finer.fate != Fate::found || found.points_needed.count() > budget) return;
    ScftSolver solver = trials_.solver_for(finer.state);
    auto [error, next] = ErrorGauge(trials_, solver, true).of_mesh({true, true, true}, spoiling);
    found.are_enough = !exceeds(error, spoiling);
    if (found.are_enough || !next) return;
    finer = *std::move(next);
  }
}

bool ScftCourse::is_last_attempt() const { return !walk_ || walk_->ends_with(status()); }

IterationResult ScftCourse::with_earlier(IterationResult result) const {
  result.iterations += earlier_iterations_;
  return result;
}

IterationResult ScftCourse::conclude() {
  IterationResult result = iteration_.value().conclude();
  result.status = status();
  result.has_collapsed = result.status == Status::converged && findings_.fate == Fate::collapsed;
  result.has_run_away = findings_.fate == Fate::ran_away;
  iteration_.reset();
  return with_earlier(result);
}

IterationResult ScftCourse::stop() { return with_earlier(iteration_.value().stop()); }

void ScftCourse::go_on_from(const IterationResult& result) {
  if (result.status == Status::converged) first_cell_ = solver_.problem().cell.parameters();
  walk_.value().go_on_from(result);
  has_searched_ = false;
  earlier_iterations_ = 0;
  begin_attempt();
}

IterationResult ScftCourse::finish(bool may_give_up) {
  for (;;) {
    trials_.poll();
    evaluate();
    if (may_give_up && (has_searched_ || !may_search_) && has_stalled()) {
      findings_.fate = Fate::not_converged;
      return conclude();
    }
    if (move_on()) continue;
    if (is_last_attempt()) return conclude();
    go_on_from(conclude());
  }
}

void ScftCourse::serialize(Archive& archive, bool with_history,
                           const std::function<void()>& load_fields) {
  if (walk_) walk_->serialize(archive, with_history);
  if (archive.is_loading()) {
    iteration_.reset();
    load_fields();
    begin_attempt();
  }
  iteration_.value().serialize(archive, with_history);
  if (!archive.has("course.core")) return;
  std::vector<double> core(core_.begin(), core_.end());
  archive.serialize("course.core", core);
  core_.assign(core.begin(), core.end());
  archive.serialize("course.has_searched", has_searched_);
  archive.serialize("course.first_cell", first_cell_);
  archive.serialize("course.earlier_iterations", earlier_iterations_);

  auto flaw = static_cast<int>(findings_.flaw);
  archive.serialize("course.flaw", flaw);
  archive.serialize("course.flawed_energy", findings_.flawed_by.energy);
  archive.serialize("course.flawed_cell", findings_.flawed_by.cell);
  for (int axis = 0; axis < 3; ++axis)
    archive.serialize(fmt::format("course.points_needed.{}", axis),
                      along(findings_.points_needed, axis));
  archive.serialize("course.are_enough", findings_.are_enough);
  // The only state is judged again, perhaps by other keys.
  const bool stands =
      walk_ && (input_.accuracy.checks_mesh || static_cast<Flaw>(flaw) != Flaw::given_mesh);
  if (archive.is_loading()) findings_.flaw = stands ? static_cast<Flaw>(flaw) : Flaw::none;
}

}  // namespace meshwave::detail
