#include <algorithm>
#include <string>
#include <utility>

#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/scft/fixed_point_map.hpp>
#include <meshwave/solvers/scft/sweep_walk.hpp>

namespace meshwave::detail {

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
    const DeviceArray<double> fields(system.mesh().executor(), state.fields, "earlier state");
    archive.serialize(name + ".fields", system.mesh().executor(), fields.span());
    state.fields = fields.to_host();
  }
}

}  // namespace meshwave::detail
