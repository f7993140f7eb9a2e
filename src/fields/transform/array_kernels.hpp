// The kernels that go with transforms of whole arrays.

#pragma once

#include <meshwave/fields/transform/dct_twiddle.hpp>
#include <meshwave/fields/transform/engine.hpp>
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

// What an ArrayEngine does between cuFFT's half spectrum and the modes of a mesh with walls.

/// turn_pair along y or z, in place. Launch it over the frequencies from 1 to n / 2 of that axis.
template <class Real>
struct TurnPairs {
  static constexpr const char* name = "turn_pairs";
  static constexpr bool precompiled = true;
  static constexpr bool gpu_only = true;
  View<Complex<Real>> spectrum;
  Span<const Real> turns;
  int axis;
  bool is_sine;
  bool is_forward;

  MESHWAVE_HOST_DEVICE void operator()(Index p) const {
    const std::int64_t k = p[axis];
    const std::int64_t gap = turns.size() / 2 - 2 * k;
    const Index mirror = axis == 1 ? p.shift_y(gap) : p.shift_z(gap);
    const bool swaps_first = is_sine && !is_forward;
    Complex<Real> a = spectrum(swaps_first ? mirror : p);
    Complex<Real> b = spectrum(swaps_first ? p : mirror);
    if (is_forward) {
      turn_pair<true>(a.re, a.im, b.re, b.im, turns[2 * k] / 2, turns[2 * k + 1] / 2);
    } else {
      turn_pair<false>(a.re, a.im, b.re, b.im, turns[2 * k], turns[2 * k + 1]);
    }
    spectrum(is_sine && is_forward ? mirror : p) = a;
    spectrum(is_sine && is_forward ? p : mirror) = b;
  }
};

/// Along x, where each complex value holds two real coefficients. Launch it over the spectrum.
template <class Real>
struct TurnHalves {
  static constexpr const char* name = "turn_halves";
  static constexpr bool precompiled = true;
  static constexpr bool gpu_only = true;
  View<Complex<Real>> spectrum;
  /// Those of the frequencies k, and then backwards those of n - k.
  View<Real> coefficients;
  Span<const Real> turns;
  std::int64_t first_frequency;
  bool is_sine;
  bool is_forward;

  MESHWAVE_HOST_DEVICE void operator()(Index p) const {
    const std::int64_t n = turns.size() / 2;
    const std::int64_t k = first_frequency + p.x;
    const std::int64_t from_end = first_frequency == 0 ? p.x : p.x + 1;
    const Index mirror{k == 0 || 2 * k == n ? p.x : coefficients.box().extents.x - from_end, p.y,
                       p.z};
    const Index first = is_sine ? mirror : p;
    const Index second = is_sine ? p : mirror;
    const Complex<Real> turn(turns[2 * k], turns[2 * k + 1]);
    if (is_forward) {
      const Complex<Real> both = turn * conj(spectrum(p));
      coefficients(second) = both.im;
      coefficients(first) = both.re;
    } else {
      const Complex<Real> value =
          turn * Complex<Real>(coefficients(first), k == 0 ? 0 : -coefficients(second));
      spectrum(p) = {value.re, mirror.x == p.x ? 0 : value.im};
    }
  }
};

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
    const auto [index, mirror] = pairs[p.x];
    const auto spectrum = static_cast<int>(p.y);
    const Real re = spectra(spectrum, 0, index) / 2 + spectra(spectrum, 0, mirror) / 2;
    const Real im = spectra(spectrum, 1, index) / 2 - spectra(spectrum, 1, mirror) / 2;
    spectra(spectrum, 0, mirror) = re;
    spectra(spectrum, 1, mirror) = -im;
    spectra(spectrum, 0, index) = re;
    spectra(spectrum, 1, index) = im;
  }
};

/// Fills a SpectralField from the half spectra of its real components, in the manner of ModeKernel.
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
