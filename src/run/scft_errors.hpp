#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include <meshwave/run/scft_trials.hpp>

namespace meshwave::detail {

/// What a finer mesh or contour changes, or a bound on that.
struct Discrepancy {
  /// In kT a chain, for the contour with its sign; and as a share of the cell.
  double energy = 0;
  double cell = 0;

  double size() const { return std::max(std::abs(energy), cell); }
};

/// Measures the errors of one solution. A cheap sign comes first, and the problem is solved again
/// only if that leaves a doubt. Every member is collective, and throws OutOfMemory or
/// TrialAbandoned.
class ErrorGauge {
 public:
  struct Reading {
    /// Not finite if the finer problem could not be solved.
    Discrepancy error;
    /// The solution on the finer mesh or contour, if one was sought.
    std::optional<ScftTrial> finer{};
  };

  /// The solver has converged to the input's tolerance, or else `is_precise`.
  ErrorGauge(ScftTrials& trials, ScftSolver& solver, bool is_precise = false);

  /// Along those `wanted` axes that err most. An error below `negligible` may be only a bound.
  Reading of_mesh(std::array<bool, 3> wanted, Discrepancy negligible);
  Reading of_contour(Discrepancy negligible);

  /// What trials are solved to.
  double tolerance() const;

 private:
  /// The most that an error of this energy is likely to come with.
  Discrepancy bound_from(double energy, double strain) const;
  bool clears_cell(Discrepancy bound, Discrepancy negligible) const;
  Reading compare_with(const ScftState& finer);

  ScftTrials& trials_;
  ScftTrial solution_;
  bool is_precise_;
  double chain_length_;
  std::array<double, 3> tails_;
  /// Of the cell against strain, in kT a chain.
  double least_modulus_ = 0;
};

/// More points along some axes, by a factor at least, in a mesh that fits the group.
Extents finer_points(const ScftProblem& problem, std::array<bool, 3> axes, double factor);

}  // namespace meshwave::detail
