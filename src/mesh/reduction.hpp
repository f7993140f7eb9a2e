// The operations that MeshExecutor::reduce takes.

#pragma once

#include <limits>

#include <meshwave/mesh/math.hpp>

// Ways to combine values in MeshExecutor::reduce. Your own needs the same three members, and must
// be associative and commutative.

namespace meshwave {

/// Adds values up.
template <class T>
struct Sum {
  /// The type of a value, the result for no values, and how two combine.
  using Value = T;
  T identity{};
  MESHWAVE_HOST_DEVICE T operator()(T a, T b) const { return a + b; }
};

/// NaN if any value is.
template <class T>
struct Min {
  /// As in Sum.
  using Value = T;
  T identity = std::numeric_limits<T>::has_infinity ? std::numeric_limits<T>::infinity()
                                                    : std::numeric_limits<T>::max();
  MESHWAVE_HOST_DEVICE T operator()(T a, T b) const { return math::min(a, b); }
};

/// NaN if any value is.
template <class T>
struct Max {
  /// As in Sum.
  using Value = T;
  T identity = std::numeric_limits<T>::has_infinity ? -std::numeric_limits<T>::infinity()
                                                    : std::numeric_limits<T>::lowest();
  MESHWAVE_HOST_DEVICE T operator()(T a, T b) const { return math::max(a, b); }
};

}  // namespace meshwave
