#pragma once

#include <cmath>

#include <meshwave/fields/pointwise/operations.hpp>

namespace meshwave::detail {

/// Bounds on a value.
struct Interval {
  double low = -HUGE_VAL;
  double high = HUGE_VAL;

  bool is_point() const { return low == high; }
  bool holds(double value) const { return low <= value && value <= high; }
  /// Of the end that is further from zero.
  double magnitude() const { return std::fmax(std::abs(low), std::abs(high)); }
};

/// Bounds on the result of `op`, up to rounding. `is_square` says that `a` and `b` are one value.
Interval bounds_of(Op op, Interval a, Interval b, Interval c, bool is_square);

/// Whether `op` has a jump or a corner for some arguments.
bool has_branches(Op op);
/// For such an `op`, a number that is constant along each of its smooth pieces.
Interval branch_of(Op op, Interval a, Interval b);

}  // namespace meshwave::detail
