// The steps that take a solver to a time exactly.

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/pde/integrate.hpp>

namespace meshwave::detail {

StepsBetween::StepsBetween(double start, double end, double dt) {
  if (!std::isfinite(end) || end < start) {
    throw InputError(fmt::format(
        "integrate: the solver is at t = {}, and cannot go to {}. Give a finite time after that.",
        start, end));
  }
  const double rounding =
      16 * std::numeric_limits<double>::epsilon() * std::max(std::abs(start), std::abs(end));
  if (!std::isfinite(dt) || dt <= 2 * rounding) {
    throw InputError(fmt::format(
        "integrate: a step must be finite and large enough to advance the time, but {} was given.",
        dt));
  }
  const auto needed = static_cast<std::int64_t>(std::ceil((end - start - rounding) / dt));
  count = end == start ? 0 : std::max<std::int64_t>(needed, 1);
  const double rest = end - (start + static_cast<double>(count - 1) * dt);
  // Any change of dt has the solver fill its tables again, so jitter by rounding is left out.
  last_dt = std::abs(rest - dt) <= rounding ? dt : rest;
}

}  // namespace meshwave::detail
