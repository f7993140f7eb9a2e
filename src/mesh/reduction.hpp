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
  using Value = T;                                                     ///< What the kernel returns
  T identity{};                                                        ///< The result for no values
  MESHWAVE_HOST_DEVICE T operator()(T a, T b) const { return a + b; }  ///< Combines two
};

/// NaN if any value is.
template <class T>
struct Min {
  using Value = T;  ///< What the kernel returns
  /// The result for no values.
  T identity = std::numeric_limits<T>::has_infinity ? std::numeric_limits<T>::infinity()
                                                    : std::numeric_limits<T>::max();
  MESHWAVE_HOST_DEVICE T operator()(T a, T b) const { return math::min(a, b); }  ///< Combines two
};

/// NaN if any value is.
template <class T>
struct Max {
  using Value = T;  ///< What the kernel returns
  /// The result for no values.
  T identity = std::numeric_limits<T>::has_infinity ? -std::numeric_limits<T>::infinity()
                                                    : std::numeric_limits<T>::lowest();
  MESHWAVE_HOST_DEVICE T operator()(T a, T b) const { return math::max(a, b); }  ///< Combines two
};

}  // namespace meshwave
