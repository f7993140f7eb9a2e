// Fixed steps of either solver, with no output.

#pragma once

#include <cstdint>
#include <type_traits>

namespace meshwave {
namespace detail {

/// The steps from one time to another. All but the last are whole.
struct StepsBetween {
  /// @throws InputError unless `dt` is positive and `end` is not before `start`.
  StepsBetween(double start, double end, double dt);

  std::int64_t count;
  double last_dt;
};

}  // namespace detail

/// Takes a PdeSolver or a SemilinearSolver to the time `end` exactly, in steps of `dt`, of which
/// the last may be shorter. Times are products and not sums, so they do not drift.
///
/// `observer(solver)` is called after each step. If it returns a bool, false stops the integration.
/// @returns whether `end` was reached.
/// @throws InputError unless `dt` is positive and `end` is not in the past; BlowUp if a field is
///         not finite when it stops. To learn that sooner, call check_finite() in the observer.
template <class Solver, class Observer>
bool integrate(Solver& solver, double end, double dt, Observer&& observer) {
  const double start = solver.time();
  const detail::StepsBetween steps(start, end, dt);
  for (std::int64_t i = 1; i <= steps.count; ++i) {
    const bool is_last = i == steps.count;
    solver.step(is_last ? steps.last_dt : dt, is_last ? end : start + static_cast<double>(i) * dt);
    if constexpr (std::is_void_v<decltype(observer(solver))>) {
      observer(solver);
    } else if (!observer(solver)) {
      break;
    }
  }
  solver.check_finite();
  return solver.time() == end;
}

/// The same with no observer.
template <class Solver>
void integrate(Solver& solver, double end, double dt) {
  integrate(solver, end, dt, [](const Solver&) {});
}

}  // namespace meshwave
