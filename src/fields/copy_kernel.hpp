#pragma once

#include <meshwave/mesh/view.hpp>

namespace meshwave::detail {

template <class T>
struct CopyValues {
  static constexpr const char* name = "copy";
  static constexpr bool precompiled = true;
  View<const T> from;
  View<T> to;
  MESHWAVE_HOST_DEVICE void operator()(Index p) const { to(p) = from(p); }
};

}  // namespace meshwave::detail
