#pragma once

#include <meshwave/fields/transform/engine.hpp>
#include <meshwave/mesh/complex.hpp>

namespace meshwave::detail {

/// Fills a SpectralField from the half spectra of its real components, in the manner of ModeLeg.
/// Launch it over the modes of one half spectrum.
template <class Real>
struct GatherSpectrum {
  static constexpr const char* name = "gather_spectrum";
  static constexpr bool precompiled = true;
  Channels<Real> spectra;
  int component;
  bool is_complex;
  Span<Complex<Real>> amplitudes;

  MESHWAVE_HOST_DEVICE void operator()(Index p) const {
    const auto read = [&](int c) { return Complex<Real>(spectra(c, 0, p.x), spectra(c, 1, p.x)); };
    const Complex<Real> a = read(component);
    const Complex<Real> ib =
        is_complex ? Complex<Real>(0, 1) * read(component + 1) : Complex<Real>();
    amplitudes[p.x] = a + ib;
    if (is_complex) amplitudes[p.x + amplitudes.size() / 2] = conj(a - ib);
  }
};

}  // namespace meshwave::detail
