#pragma once

#include <meshwave/mesh/complex.hpp>
#include <meshwave/mesh/view.hpp>

namespace meshwave::detail {

/// Completes the half spectra of real planes, or cuts whole ones down to half. Launch it over the
/// box of the one that it writes.
template <class Real>
struct MirrorHalf {
  static constexpr const char* name = "mirror_half";
  static constexpr bool precompiled = true;
  static constexpr bool gpu_only = true;
  View<const Complex<Real>> from;
  View<Complex<Real>> to;

  MESHWAVE_HOST_DEVICE void operator()(Index p) const {
    const Extents n = to.box().extents;
    to(p) = p.x < from.box().extents.x ? from(p)
                                       : conj(from({n.x - p.x, p.y == 0 ? 0 : n.y - p.y, p.z}));
  }
};

}  // namespace meshwave::detail
