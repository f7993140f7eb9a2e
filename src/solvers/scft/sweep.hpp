// Continuation of a solution along a line of parameters.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

#include <meshwave/solvers/scft/scft_solver.hpp>

namespace meshwave {

/// A number of a problem that changes linearly along a sweep.
struct SweptParameter {
  /// Each with what `first` and `second` count.
  enum class Kind : std::uint8_t {
    chi,             ///< two monomers
    segment_length,  ///< monomer
    block_length,    ///< polymer, block
    polymer_phi,     ///< polymer
    polymer_mu,      ///< polymer
    solvent_phi,     ///< solvent
    solvent_mu,      ///< solvent
    solvent_size,    ///< solvent
    cell_parameter,  ///< parameter, which must not be flexible
    chi_top,         ///< monomer
    chi_bottom,      ///< monomer
  };
  Kind kind = Kind::chi;  ///< Which number changes
  int first = 0;          ///< Its first index, from 0, as Kind says
  int second = 0;         ///< Its second, if it has one
  /// Over the whole sweep.
  double change = 0;
};

/// A straight line through the space of problems.
struct Sweep {
  /// All change together.
  std::vector<SweptParameter> parameters;
  int steps = 1;  ///< The number of equal steps from the start to the end
  /// How many earlier states each guess is extrapolated from.
  int history = 3;
};

/// A converged state of a sweep. The solver holds it while the observer runs.
struct SweepState {
  /// 0 for the start.
  int index = 0;
  /// From 0 to 1.
  double progress = 0;
  IterationResult result;  ///< Of the iteration that found it
};

/// @private A parameter's value in a problem.
/// @throws InputError if the problem lacks it.
double value_of(const SweptParameter& parameter, const ScftProblem& problem);

/// @private @throws InputError if the problem lacks a parameter, or is not valid somewhere along
/// the sweep.
void validate(const Sweep& sweep, const ScftProblem& problem, const IterationOptions& options);

/// Converges the solver's problem, and follows that solution along the sweep. Where a step fails,
/// steps are halved from then on, up to three times.
///
/// Returns the last attempt's result, with the iterations of all. Unless it converged, the solver
/// holds that attempt's problem and best fields.
IterationResult run_sweep(ScftSolver& solver, const Sweep& sweep, const IterationOptions& options,
                          const std::function<void(const SweepState&)>& on_state,
                          const IterationObserver& on_iteration = {});

namespace detail {

class Archive;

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

}  // namespace detail
}  // namespace meshwave
