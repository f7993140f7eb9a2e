#pragma once

#include <cstdint>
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
  Kind kind = Kind::chi;
  int first = 0;
  int second = 0;
  /// Over the whole sweep.
  double change = 0;
};

/// A straight line through the space of problems.
struct Sweep {
  /// All change together, in this many equal steps.
  std::vector<SweptParameter> parameters;
  int steps = 1;
  /// How many earlier states each guess is extrapolated from.
  int history = 3;
};

/// A converged state of a sweep. The solver holds it while the observer runs.
struct SweepState {
  /// 0 for the start.
  int index = 0;
  /// From 0 to 1.
  double progress = 0;
  IterationResult result;
};

/// A parameter's value in a problem.
/// @throws InputError if the problem lacks it.
double value_of(const SweptParameter& parameter, const ScftProblem& problem);

/// @throws InputError if the problem lacks a parameter, or is not valid somewhere along the sweep.
void validate(const Sweep& sweep, const ScftProblem& problem, const IterationOptions& options);

/// Converges the solver's problem, and follows that solution along the sweep. Where a step fails,
/// steps are halved from then on, up to three times.
///
/// Returns the last attempt's result, with the iterations of all. Unless it converged, the solver
/// holds that attempt's problem and best fields.
IterationResult run_sweep(ScftSolver& solver, const Sweep& sweep, const IterationOptions& options,
                          const std::function<void(const SweepState&)>& on_state,
                          const IterationObserver& on_iteration = {});

}  // namespace meshwave
