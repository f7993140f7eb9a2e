// Complex numbers for kernels.

#pragma once

#include <complex>
#include <type_traits>

#include <meshwave/mesh/portability.hpp>

namespace meshwave {

/// A complex number that kernels can use on any device, laid out as std::complex is.
template <class Real>
struct alignas(2 * sizeof(Real)) Complex {
  Real re = 0;  ///< The real part
  Real im = 0;  ///< The imaginary part

  /// @{ From its parts, and to and from std::complex.
  constexpr Complex() = default;
  MESHWAVE_HOST_DEVICE constexpr Complex(Real real, Real imaginary = 0) : re(real), im(imaginary) {}
  constexpr Complex(std::complex<Real> z) : re(z.real()), im(z.imag()) {}
  constexpr operator std::complex<Real>() const { return {re, im}; }
  /// @}

  /// The complex conjugate.
  MESHWAVE_HOST_DEVICE friend constexpr Complex conj(Complex z) { return {z.re, -z.im}; }
  /// The square of the modulus.
  MESHWAVE_HOST_DEVICE friend constexpr Real norm(Complex z) { return z.re * z.re + z.im * z.im; }

  /// @{ The usual arithmetic. Unlike std::complex, it makes no special case of infinities.
  MESHWAVE_HOST_DEVICE friend constexpr Complex operator-(Complex z) { return {-z.re, -z.im}; }
  MESHWAVE_HOST_DEVICE friend constexpr Complex operator+(Complex a, Complex b) {
    return {a.re + b.re, a.im + b.im};
  }
  MESHWAVE_HOST_DEVICE friend constexpr Complex operator-(Complex a, Complex b) {
    return {a.re - b.re, a.im - b.im};
  }
  MESHWAVE_HOST_DEVICE friend constexpr Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  MESHWAVE_HOST_DEVICE friend constexpr Complex operator*(Complex z, Real s) {
    return {z.re * s, z.im * s};
  }
  MESHWAVE_HOST_DEVICE friend constexpr Complex operator*(Real s, Complex z) { return z * s; }
  MESHWAVE_HOST_DEVICE friend constexpr Complex operator/(Complex z, Real s) {
    return {z.re / s, z.im / s};
  }
  MESHWAVE_HOST_DEVICE friend constexpr Complex operator/(Complex a, Complex b) {
    // Scaling first keeps norm(b) from overflowing or vanishing.
    const Real scale = (b.re < 0 ? -b.re : b.re) + (b.im < 0 ? -b.im : b.im);
    return (a / scale) * conj(b / scale) / norm(b / scale);
  }
  /// @}

  /// @{ The usual arithmetic in place.
  MESHWAVE_HOST_DEVICE constexpr Complex& operator+=(Complex z) { return *this = *this + z; }
  MESHWAVE_HOST_DEVICE constexpr Complex& operator-=(Complex z) { return *this = *this - z; }
  MESHWAVE_HOST_DEVICE constexpr Complex& operator*=(Complex z) { return *this = *this * z; }
  MESHWAVE_HOST_DEVICE constexpr Complex& operator*=(Real s) { return *this = *this * s; }
  MESHWAVE_HOST_DEVICE constexpr Complex& operator/=(Complex z) { return *this = *this / z; }
  MESHWAVE_HOST_DEVICE constexpr Complex& operator/=(Real s) { return *this = *this / s; }
  /// @}

  /// Whether both parts are equal.
  MESHWAVE_HOST_DEVICE friend constexpr bool operator==(Complex a, Complex b) {
    return a.re == b.re && a.im == b.im;
  }
};

namespace detail {

template <class T>
struct ScalarTraits {
  using Real = T;
  static constexpr int components = 1;
};

template <class T>
struct ScalarTraits<Complex<T>> {
  using Real = T;
  static constexpr int components = 2;
};

}  // namespace detail

/// float for float and Complex<float>; double for double and Complex<double>.
template <class T>
using RealOf = typename detail::ScalarTraits<std::remove_const_t<T>>::Real;

}  // namespace meshwave

/// @private For the library's own templates: the four types that a field may hold.
#define MESHWAVE_FOR_EACH_SCALAR(MACRO) \
  MACRO(float);                         \
  MACRO(double);                        \
  MACRO(::meshwave::Complex<float>);    \
  MACRO(::meshwave::Complex<double>)
/// @private Instantiates a class template for each of them.
#define MESHWAVE_INSTANTIATE_CLASS(Class)           \
  template class Class<float>;                      \
  template class Class<double>;                     \
  template class Class<::meshwave::Complex<float>>; \
  template class Class<::meshwave::Complex<double>>
