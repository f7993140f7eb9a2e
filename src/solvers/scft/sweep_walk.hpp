#pragma once

#include <deque>
#include <vector>

#include <meshwave/mesh/support/archive.hpp>
#include <meshwave/solvers/scft/sweep.hpp>

namespace meshwave::detail {

/// The problem that a sweep from `problem` has at a progress from 0 to 1.
ScftProblem problem_at(double progress, const Sweep& sweep, ScftProblem problem);

/// Takes a solver from each attempt of a sweep to the next.
class SweepWalk {
 public:
  /// Starts at the solver's problem.
  /// @throws InputError
  SweepWalk(ScftSolver& solver, Sweep sweep, IterationOptions options);

  /// Of the state that is sought.
  int index() const { return index_; }
  double progress() const { return static_cast<double>(place_) / (parts * sweep_.steps); }

  /// Whether an attempt that ends so is the last.
  bool ends_with(IterationResult::Status status) const;
  /// If it is not, gives the solver the next problem, and a guess at its solution.
  void go_on_from(const IterationResult& result);
  /// After the solver has been replaced by one with another mesh or ds, or on another branch.
  void follow_solver(bool has_jumped);
  /// With the iterations of the earlier attempts added.
  IterationResult in_total(IterationResult result) const;

  /// Loading gives the solver the problem of the attempt, but not its fields or flexible cell. The
  /// history of earlier states is on orbits. Without it, this attempt cannot be halved.
  void serialize(Archive& archive, bool with_history);

 private:
  /// Progress is counted in eighths of a step, so that halved steps still land exactly on the end.
  static constexpr int parts = 8;

  struct SolvedState {
    double progress = 0;
    /// On orbits.
    std::vector<double> fields;
    std::vector<double> cell;
  };

  /// Lagrange's polynomial through the states.
  SolvedState extrapolate() const;
  void start_from(const SolvedState& guess);

  ScftSolver& solver_;
  Sweep sweep_;
  IterationOptions options_;
  ScftProblem start_;
  std::deque<SolvedState> states_;
  int place_ = 0;
  int stride_ = parts;
  int index_ = 0;
  int iterations_ = 0;
};

}  // namespace meshwave::detail
