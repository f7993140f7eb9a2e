#pragma once

#include <string_view>

#include <meshwave/mesh/support/archive.hpp>
#include <meshwave/solvers/pde/problem.hpp>

namespace meshwave::detail {

/// Chooses the sizes of steps from their errors. A new size means new tables, which cost a few
/// steps, so it changes only when it must or when that gains enough.
class StepControl {
 public:
  /// Errors go as the step to the power `order`.
  StepControl(double first_step, int order) : order_(order), longest_step_(first_step) {}

  double longest_step() const { return longest_step_; }
  void limit_to(double step) { longest_step_ = step; }
  /// Whether a step may stand whose error is `excess` times what is allowed.
  bool accepts(double step, double excess);

  void serialize(Archive& archive);

 private:
  int order_;
  double longest_step_;
  int steps_to_hold_ = 0;
  bool has_rejected_ = false;
};

/// @throws InputError, in the name of `solver`, unless `dt` is positive and both are finite.
void require_step(std::string_view solver, double dt, double end_time);

/// For after a switch over every Method, which only a cast from an integer gets past.
[[noreturn]] void refuse_unknown(Method method);

}  // namespace meshwave::detail
