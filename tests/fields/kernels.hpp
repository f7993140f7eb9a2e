#pragma once

#include <meshwave/fields/spectral_transform.hpp>

// Kernels that run on every device. kernels.cu compiles them for the GPU.

namespace meshwave::test {

/// How far an amplitude is from the one at its indices in a whole spectrum in FFTW's order.
template <class Real>
struct Deviation {
  static constexpr bool precompiled = true;
  SpectrumView<const Real> spectrum;
  View<const Complex<double>> expected;

  MESHWAVE_HOST_DEVICE double operator()(const Mode<Real>& mode) const {
    const Extents n = expected.box().extents;
    const Index wrapped{(mode.index(0) + n.x) % n.x, (mode.index(1) + n.y) % n.y,
                        (mode.index(2) + n.z) % n.z};
    return math::abs(Complex<double>(spectrum(mode).re, spectrum(mode).im) - expected(wrapped));
  }
};

template <class Real>
struct Power {
  static constexpr bool precompiled = true;
  SpectrumView<const Real> spectrum;
  MESHWAVE_HOST_DEVICE double operator()(const Mode<Real>& mode) const {
    return mode.weight() * norm(spectrum(mode));
  }
};

/// d/dx + laplacian. With `naive`, the Nyquist mode is not zeroed, which is not Hermitian.
struct Differentiate {
  static constexpr bool precompiled = true;
  bool naive = false;
  MESHWAVE_HOST_DEVICE Complex<double> operator()(const Mode<double>& mode,
                                                  Complex<double> u) const {
    return u * Complex<double>(-mode.k_squared(), naive ? mode.k(0) : mode.odd_k(0));
  }
};

struct Halve {
  static constexpr bool precompiled = true;
  SpectrumView<double> spectrum;
  MESHWAVE_HOST_DEVICE void operator()(const Mode<double>& mode) const { spectrum(mode) /= 2.0; }
};

/// u^2 + a code for the point.
template <class T>
struct SquareAndMark {
  static constexpr bool precompiled = true;
  MESHWAVE_HOST_DEVICE T operator()(Index p, T u) const {
    return u * u + T(static_cast<double>(p.x + 2 * p.y + 3 * p.z));
  }
};

}  // namespace meshwave::test
