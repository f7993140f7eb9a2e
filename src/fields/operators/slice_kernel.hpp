// The kernel that copies a plane or a line.

#pragma once

#include <meshwave/mesh/view.hpp>

namespace meshwave::detail {

/// Copies the points `corner + x * along_x + y * along_y` of a field.
template <class T>
struct TakeSlice {
  static constexpr const char* name = "slice";
  static constexpr bool precompiled = true;
  static constexpr bool without_simd = true;
  View<const T> from;
  View<T> to;
  Index corner;
  Index along_x;
  Index along_y;

  MESHWAVE_HOST_DEVICE void operator()(Index p) const {
    const auto place = [&](int axis) {
      return corner[axis] + p.x * along_x[axis] + p.y * along_y[axis];
    };
    to(p) = from({place(0), place(1), place(2)});
  }
};

}  // namespace meshwave::detail
