#pragma once

#include <meshwave/mesh/view.hpp>

// How single numbers travel between the host and programs.

namespace meshwave::detail {

/// As arguments of a launch, values reach the device in order and without a wait.
template <class Real>
struct SetScalars {
  static constexpr const char* name = "set_scalars";
  static constexpr bool precompiled = true;
  static constexpr bool scalar = true;
  static constexpr int most = 32;
  Span<Real> scalars;
  int count = 0;
  int indices[most]{};
  Real values[most]{};

  MESHWAVE_HOST_DEVICE void operator()(Index p) const {
    if (p.x < count) scalars[indices[p.x]] = values[p.x];
  }
};

template <class Real>
struct ReadPartials {
  static constexpr const char* name = "read_partials";
  static constexpr bool precompiled = true;
  Span<const Real> partials;

  MESHWAVE_HOST_DEVICE double operator()(Index p) const { return partials[p.x]; }
};

}  // namespace meshwave::detail
