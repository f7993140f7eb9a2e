// The symmetry of a value on modes.

#pragma once

#include <meshwave/fields/formula/graph.hpp>

namespace meshwave::detail {

/// What can be proved of a value on modes when the wavenumbers of some axes, a bit each, change
/// sign.
Reflection under_reflection(Expr value, int axes);

/// The same, at more cost, also where the terms only change places, as in (kx < 2)*(kx > -2).
Reflection under_reflection_in_any_order(Expr value, int axes);

/// Whether a value on modes is even in each wavenumber.
inline bool is_even_in_k(Expr value) {
  return under_reflection(value, 1) == Reflection::even &&
         under_reflection(value, 2) == Reflection::even &&
         under_reflection(value, 4) == Reflection::even;
}

}  // namespace meshwave::detail
