// The speed of a device's memory, for profiles.

#pragma once

#include <meshwave/mesh/executor.hpp>

namespace meshwave::detail {

/// The yardstick of memory bandwidth: a = b + 3c.
struct Triad {
  static constexpr const char* name = "triad";
  static constexpr bool precompiled = true;
  Span<double> a;
  Span<const double> b;
  Span<const double> c;
  /// Writes zeros and reads nothing.
  bool clears = false;

  MESHWAVE_HOST_DEVICE void operator()(Index p) const { a[p.x] = clears ? 0 : b[p.x] + 3 * c[p.x]; }
};

/// The best of a few timed triads over arrays beyond the caches, in bytes a second.
double measure_triad(const MeshExecutor& executor);

}  // namespace meshwave::detail
