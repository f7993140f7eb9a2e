#pragma once

#include <meshwave/fields/transform/engine.hpp>

namespace meshwave::detail {

/// Makes half spectra exactly Hermitian. Launch it over (conjugate pairs) x (spectra).
///
/// Rounding leaves a part that belongs to no real field. No nonlinear term sees it, so under an
/// unstable linear term it would grow for ever, and cuFFT's result for it is undefined.
template <class Real>
struct Symmetrise {
  static constexpr const char* name = "symmetrise";
  static constexpr bool precompiled = true;
  Span<const ConjugatePair> pairs;
  Channels<Real> spectra;

  MESHWAVE_HOST_DEVICE void operator()(Index p) const {
    const auto [rank, mirror] = pairs[p.x];
    const auto spectrum = static_cast<int>(p.y);
    const Real re = spectra(spectrum, 0, rank) / 2 + spectra(spectrum, 0, mirror) / 2;
    const Real im = spectra(spectrum, 1, rank) / 2 - spectra(spectrum, 1, mirror) / 2;
    spectra(spectrum, 0, mirror) = re;
    spectra(spectrum, 1, mirror) = -im;
    spectra(spectrum, 0, rank) = re;
    spectra(spectrum, 1, rank) = im;
  }
};

}  // namespace meshwave::detail
