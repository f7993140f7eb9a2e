// Mathematical functions for kernels.

#pragma once

#include <cmath>
#include <numbers>

#include <meshwave/mesh/complex.hpp>

/// Functions that kernels may call on any device, in the precision of their arguments.
///
/// Beside its own, it has these of `std`: `abs floor ceil sqrt cbrt hypot pow exp expm1 log log1p
/// erf erfc sin cos tan asin acos atan atan2 sinh cosh tanh`.
namespace meshwave::math {

// CUDA gives these names device versions.
// NOLINTBEGIN(misc-unused-using-decls)
using std::abs, std::floor, std::ceil, std::sqrt, std::cbrt, std::hypot, std::pow;
using std::exp, std::expm1, std::log, std::log1p, std::erf, std::erfc;
using std::sin, std::cos, std::tan, std::asin, std::acos, std::atan, std::atan2;
using std::sinh, std::cosh, std::tanh;
// NOLINTEND(misc-unused-using-decls)

/// In float or double.
template <class Real = double>
inline constexpr Real pi = std::numbers::pi_v<Real>;

/// True only of a value that is not a number.
template <class T>
MESHWAVE_HOST_DEVICE constexpr bool is_nan(T a) {
  return a != a;  // NOLINT(misc-redundant-expression)
}

/// Unlike std::min, NaN if either argument is, so that a failure cannot hide.
template <class T>
MESHWAVE_HOST_DEVICE constexpr T min(T a, T b) {
  return a < b || is_nan(a) ? a : b;
}

/// NaN if either argument is.
template <class T>
MESHWAVE_HOST_DEVICE constexpr T max(T a, T b) {
  return a > b || is_nan(a) ? a : b;
}

/// The modulus, without needless overflow.
template <class Real>
MESHWAVE_HOST_DEVICE Real abs(Complex<Real> z) {
  return hypot(z.re, z.im);
}

/// The complex exponential.
template <class Real>
MESHWAVE_HOST_DEVICE Complex<Real> exp(Complex<Real> z) {
  return exp(z.re) * Complex<Real>(cos(z.im), sin(z.im));
}

}  // namespace meshwave::math
