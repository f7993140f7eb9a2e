#pragma once

#include <cstdint>

#include <meshwave/solvers/pde/problem.hpp>

namespace meshwave::detail {

/// How a problem's steps are checked.
struct Stepping {
  enum class Check : std::uint8_t {
    none,
    /// A cheap sign of each step's error says when to compare the step with two halves.
    sign,
    /// Each step is compared with a scheme of lower order in the same stages.
    embedded,
    /// Each step is compared with two halves.
    halves,
  };
  enum class AfterStep : std::uint8_t {
    /// There is none, or steps are not checked.
    unexamined,
    /// It depends on time, or acts again each time. So it belongs to the step that was given.
    kick,
    /// A projection, such as a norm. The equations follow its tangent, so it adds no error.
    smooth_constraint,
    /// A projection that has corners, such as a clip.
    rough_constraint,
  };

  Check check = Check::none;
  AfterStep after_step = AfterStep::unexamined;
  bool has_noise = false;
  /// Whether the precision holds the square of a field in any unit.
  bool has_wide_range = false;
  /// Whether the moment at which stop_when first holds is sought within the step.
  bool seeks_stop = false;

  bool has_constraint() const { return after_step >= AfterStep::smooth_constraint; }
};

/// `rounding` is that of the precision.
/// @throws InputError if the problem has an error control that cannot work for it.
Stepping choose_stepping(const Mesh& mesh, const PdeProblem& problem, double rounding);

}  // namespace meshwave::detail
