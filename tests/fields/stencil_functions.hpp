#pragma once

#include <meshwave/fields/stencil.hpp>

namespace meshwave::test {

/// Not linear, lopsided, and reading a corner and a second field.
template <class T>
struct Lopsided {
  static constexpr bool precompiled = true;
  View<const T> scale;
  MESHWAVE_HOST_DEVICE T operator()(const Neighbourhood<T>& u) const {
    return scale(u.index()) * u(-2, 1) * u(1);
  }
};

}  // namespace meshwave::test
