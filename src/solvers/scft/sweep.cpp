// The problems along a sweep, and the guess at each solution.

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include <fmt/core.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/support/archive.hpp>
#include <meshwave/solvers/scft/fixed_point_map.hpp>
#include <meshwave/solvers/scft/sweep.hpp>

namespace meshwave {

using namespace detail;

namespace {

using Kind = SweptParameter::Kind;

template <class T>
T& swept_item(const char* what, std::vector<T>& all, int index) {
  if (index >= 0 && index < std::ssize(all)) return all[index];
  throw InputError(fmt::format("The sweep changes {} {}, but there are {}, numbered from 0.", what,
                               index, all.size()));
}

double& swept_amount(Amount& amount, bool is_mu) {
  if (amount.is_open == is_mu) return amount.value;
  throw InputError(fmt::format("The sweep changes {} of a species that is given by {}.",
                               is_mu ? "mu" : "phi", is_mu ? "phi" : "mu"));
}

/// A cell cannot be changed in place, so its parameters are given apart.
double& place_of(const SweptParameter& parameter, ScftProblem& problem, std::vector<double>& cell) {
  Mixture& mixture = problem.mixture;
  const Kind kind = parameter.kind;
  const int first = parameter.first;
  switch (kind) {
    case Kind::chi:
      return swept_item("monomer", swept_item("monomer", mixture.chi, first), parameter.second);
    case Kind::segment_length: return swept_item("monomer", mixture.segment_lengths, first);
    case Kind::block_length:
      return swept_item("block", swept_item("polymer", mixture.polymers, first).blocks,
                        parameter.second)
          .length;
    case Kind::polymer_phi:
    case Kind::polymer_mu:
      return swept_amount(swept_item("polymer", mixture.polymers, first).amount,
                          kind == Kind::polymer_mu);
    case Kind::solvent_phi:
    case Kind::solvent_mu:
      return swept_amount(swept_item("solvent", mixture.solvents, first).amount,
                          kind == Kind::solvent_mu);
    case Kind::solvent_size: return swept_item("solvent", mixture.solvents, first).size;
    case Kind::cell_parameter: return swept_item("cell parameter", cell, first);
    case Kind::chi_top:
    case Kind::chi_bottom: break;
  }
  if (!problem.film) throw InputError("The sweep changes a wall's chi, but there is no film.");
  return swept_item(
      "monomer", kind == Kind::chi_top ? problem.film->chi_top : problem.film->chi_bottom, first);
}

}  // namespace

ScftProblem detail::problem_at(double progress, const Sweep& sweep, ScftProblem problem) {
  std::vector<double> cell = problem.cell.parameters();
  for (const SweptParameter& parameter : sweep.parameters) {
    double& value = place_of(parameter, problem, cell);
    value += progress * parameter.change;
    // Rounding must not take a fraction below 0, or a number of beads off a whole number.
    if (std::abs(value - std::round(value)) < 1e-12 * std::abs(parameter.change))
      value = std::round(value);
    if (parameter.kind == Kind::chi) problem.mixture.chi[parameter.second][parameter.first] = value;
  }
  problem.cell = {problem.cell.lattice(), cell};
  return problem;
}

double value_of(const SweptParameter& parameter, const ScftProblem& problem) {
  ScftProblem copy = problem;
  std::vector<double> cell = problem.cell.parameters();
  return place_of(parameter, copy, cell);
}

void validate(const Sweep& sweep, const ScftProblem& problem, const IterationOptions& options) {
  constexpr int most_steps = 100000;
  if (sweep.steps < 1 || sweep.steps > most_steps || sweep.history < 1) {
    throw InputError(
        fmt::format("A sweep needs 1 to {} steps and a history of at least 1, but has {} and {}.",
                    most_steps, sweep.steps, sweep.history));
  }
  const std::vector<int> flexible = flexible_parameters(problem, options);
  for (const SweptParameter& parameter : sweep.parameters) {
    value_of(parameter, problem);
    if (parameter.kind == Kind::cell_parameter &&
        std::ranges::count(flexible, parameter.first) > 0) {
      throw InputError(fmt::format(
          "The sweep changes cell parameter {}, so it must not be flexible.", parameter.first));
    }
  }
  // All limits are convex but whole numbers of beads, and those hold throughout if at step 1.
  for (const int step : {sweep.steps, 1}) {
    try {
      validate(problem_at(static_cast<double>(step) / sweep.steps, sweep, problem));
    } catch (const InputError& error) {
      throw InputError(fmt::format("At step {} of the sweep: {}", step, error.what()));
    }
  }
}

IterationResult run_sweep(ScftSolver& solver, const Sweep& sweep, const IterationOptions& options,
                          const std::function<void(const SweepState&)>& on_state,
                          const IterationObserver& on_iteration) {
  SweepWalk walk(solver, sweep, options);
  for (;;) {
    const IterationResult result = solver.iterate(options, on_iteration);
    if (result.status == IterationResult::Status::converged && on_state)
      on_state({walk.index(), walk.progress(), result});
    if (walk.ends_with(result.status)) return walk.in_total(result);
    walk.go_on_from(result);
  }
}

SweepWalk::SweepWalk(ScftSolver& solver, Sweep sweep, IterationOptions options)
    : solver_(solver),
      sweep_(std::move(sweep)),
      options_(std::move(options)),
      start_(solver.problem()) {
  validate(sweep_, start_, options_);
}

bool SweepWalk::ends_with(IterationResult::Status status) const {
  if (status == IterationResult::Status::converged) return place_ == parts * sweep_.steps;
  const bool can_halve = start_.mixture.model == ChainModel::thread ||
                         std::ranges::count(sweep_.parameters, SweptParameter::Kind::block_length,
                                            &SweptParameter::kind) == 0;
  return status == IterationResult::Status::stopped || states_.empty() || stride_ == 1 ||
         !can_halve;
}

void SweepWalk::follow_solver(bool has_jumped) {
  const ScftProblem& problem = solver_.problem();
  if (has_jumped || problem.points != start_.points) states_.clear();
  start_.points = problem.points;
  start_.mixture.ds = problem.mixture.ds;
}

IterationResult SweepWalk::in_total(IterationResult result) const {
  result.iterations += iterations_;
  return result;
}

void SweepWalk::go_on_from(const IterationResult& result) {
  iterations_ += result.iterations;
  if (result.status == IterationResult::Status::converged) {
    const ScftSystem& system = system_of(solver_);
    states_.push_back(
        {progress(), system.to_host(system.fields()), system.problem().cell.parameters()});
    if (std::ssize(states_) > sweep_.history) states_.pop_front();
    ++index_;
    place_ += stride_;
  } else {
    stride_ /= 2;
    place_ -= stride_;
  }
  try {
    start_from(extrapolate());
  } catch (const InputError&) {
    // The extrapolated cell cannot exist.
    start_from(states_.back());
  }
}

SweepWalk::SolvedState SweepWalk::extrapolate() const {
  SolvedState guess = states_.back();
  for (const SolvedState& state : states_) {
    double weight = 1;
    for (const SolvedState& other : states_) {
      if (&other != &state)
        weight *= (progress() - other.progress) / (state.progress - other.progress);
    }
    const auto add = [&](std::vector<double>& sum, const auto& values, const auto& last) {
      for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += weight * (values[i] - last[i]);
    };
    add(guess.cell, state.cell, states_.back().cell);
    add(guess.fields, state.fields, states_.back().fields);
  }
  return guess;
}

void SweepWalk::start_from(const SolvedState& guess) {
  ScftProblem problem = problem_at(progress(), sweep_, start_);
  std::vector<double> cell = problem.cell.parameters();
  for (const int i : flexible_parameters(problem, options_)) cell[i] = guess.cell[i];
  problem.cell = {problem.cell.lattice(), cell};
  solver_.set_problem(std::move(problem));
  system_of(solver_).set_fields(guess.fields);
}

void SweepWalk::serialize(Archive& archive, bool with_history) {
  archive.serialize("sweep.place", place_);
  archive.serialize("sweep.stride", stride_);
  archive.serialize("sweep.index", index_);
  archive.serialize("sweep.iterations", iterations_);
  if (archive.is_loading() && place_ > 0)
    solver_.set_problem(problem_at(progress(), sweep_, start_));
  if (!with_history) return;

  const ScftSystem& system = system_of(solver_);
  std::size_t count = states_.size();
  archive.serialize("sweep.states", count);
  states_.resize(count);
  for (int i = 0; SolvedState & state : states_) {
    const std::string name = "sweep." + std::to_string(i++);
    archive.serialize(name + ".progress", state.progress);
    archive.serialize(name + ".cell", state.cell);
    state.fields.resize(system.fields().size());
    const DeviceArray<double> fields(system.executor(), state.fields, "earlier state");
    archive.serialize(name + ".fields", system.executor(), fields.span());
    state.fields = fields.to_host();
  }
}

}  // namespace meshwave
