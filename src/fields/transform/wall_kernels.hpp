#pragma once

#include <meshwave/fields/transform/dct_twiddle.hpp>
#include <meshwave/mesh/complex.hpp>
#include <meshwave/mesh/view.hpp>

// What an ArrayEngine does between cuFFT's half spectrum and the modes of a mesh with walls.

namespace meshwave::detail {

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
      turn_pair<true>(a.re, a.im, b.re, b.im, turns[2 * k], turns[2 * k + 1]);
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

}  // namespace meshwave::detail
