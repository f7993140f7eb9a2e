#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/pde/step_control.hpp>

namespace meshwave::detail {

void require_step(std::string_view solver, double dt, double end_time) {
  if (std::isfinite(dt) && dt > 0 && std::isfinite(end_time)) return;
  throw InputError(
      fmt::format("{}::step: a step must be positive and finite, but {} was given.", solver, dt));
}

void refuse_unknown(Method method) {
  throw InputError(fmt::format("there is no Method {}. Use Method::etdrk4, etdrk2 or etd1.",
                               static_cast<int>(method)));
}

bool StepControl::accepts(double step, double excess) {
  const double factor = 0.85 * std::pow(excess, -1.0 / order_);
  if (excess > 1) {
    longest_step_ = step * std::max(factor, 0.2);
    // At the limit of stability the error stays small for a while, and would tempt the step back.
    steps_to_hold_ = 10;
    has_rejected_ = true;
    return false;
  }

  if (--steps_to_hold_ <= 0 && step * factor > 1.2 * longest_step_) {
    longest_step_ = std::max(longest_step_, step * std::min(factor, has_rejected_ ? 2.0 : 5.0));
    steps_to_hold_ = factor > 2 ? 1 : 5;
  } else if (factor < 0.9) {
    longest_step_ = step * factor * 0.95;
  }
  steps_to_hold_ = std::max(steps_to_hold_, 0);
  return true;
}

void StepControl::serialize(Archive& archive) {
  archive.serialize("control.longest_step", longest_step_);
  archive.serialize("control.steps_to_hold", steps_to_hold_);
  archive.serialize("control.has_rejected", has_rejected_);
}

}  // namespace meshwave::detail
