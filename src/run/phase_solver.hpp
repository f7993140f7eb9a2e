// Solves each phase of a comparison from the nearest solution that it has.

#pragma once

#include <deque>
#include <optional>

#include <meshwave/run/scft_driver.hpp>

namespace meshwave::detail {

/// One phase of a comparison, in one state.
struct PhaseSolution {
  /// Its place in the comparison's list, the progress of the sweep, and the value within the range.
  int phase = 0;
  double progress = 0;
  double value = 0;

  ScftState state;
  Monomers core{};
  ScftFindings findings{};
  /// What its mesh was held to, in kT a chain.
  double goal = 0;
  /// Whether it needed more points than its input began with.
  bool was_refined = false;
  IterationResult result{};
  /// If it converged.
  std::optional<Thermodynamics> thermodynamics{};
  /// As potential_of(), but infinite unless the phase was found. The errors are for each monomer
  /// too.
  double potential = HUGE_VAL;
  double mesh_error = 0;
  double contour_error = 0;
};

/// Solves the phases of a comparison, each from the nearest solution that it has, and all with one
/// ds for each mixture.
class PhaseSolver {
 public:
  /// Both must outlive this.
  PhaseSolver(const ScftInput& input, MeshExecutor executor, Observer& observer);

  /// The result lasts until forget_before() drops it.
  /// @throws InputError, OutOfMemory, StepAbandoned
  const PhaseSolution& solve(int phase, double progress, double value);
  /// What that gave last, which it must have.
  const PhaseSolution& latest(int phase, double progress, double value) const;
  /// That also undoes tighten().
  void forget_before(double progress);
  /// Has this solution's phase solved more accurately from now on. False if that has gone far
  /// enough.
  bool tighten(const PhaseSolution& solution);
  /// What the default ds is multiplied by. When it falls, earlier solutions are solved again if
  /// they are asked for.
  double& share_of_ds() { return share_of_ds_; }

  ScftInput input_for(int phase, double progress, double value) const;

 private:
  /// In shares of the sweep and of the range.
  double distance_between(const PhaseSolution& a, const PhaseSolution& b) const;
  const PhaseSolution* nearest_to(const PhaseSolution& wanted) const;
  void attempt(const ScftInput& input, const std::optional<ScftState>& guess, bool may_search,
               PhaseSolution& solution);
  void solve_ordered(const ScftInput& input, PhaseSolution& solution);
  void solve_disordered(const ScftInput& input, PhaseSolution& solution);

  const PhaseComparison& comparison_;
  double goal_;
  MeshExecutor executor_;
  Observer& observer_;
  std::deque<PhaseSolution> solutions_;
  double share_of_ds_ = 1;
  /// For each phase, the error that its mesh may have, in kT a chain.
  std::vector<double> mesh_goals_;
};

}  // namespace meshwave::detail
