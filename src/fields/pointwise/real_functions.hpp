#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>

#include <meshwave/fields/formula/operations.hpp>

// These are compiled with a user's flags, under which a branch or a call of libm keeps a whole loop
// from being vectorised. So the common operations have neither.

namespace meshwave::detail::fused {

template <class Real>
using BitsOf = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;

/// `test ? a : b`
template <class Real>
MESHWAVE_HOST_DEVICE Real choose(bool test, Real a, Real b) {
#ifdef __CUDA_ARCH__
  return test ? a : b;
#else
  using Bits = BitsOf<Real>;
  const Bits mask = test ? ~Bits{0} : Bits{0};
  return std::bit_cast<Real>((std::bit_cast<Bits>(a) & mask) | (std::bit_cast<Bits>(b) & ~mask));
#endif
}

/// `value`, or NaN if `other` is.
template <class Real>
MESHWAVE_HOST_DEVICE Real spoilt_by(Real other, Real value) {
#ifdef __CUDA_ARCH__
  return math::is_nan(other) ? other : value;
#else
  using Bits = BitsOf<Real>;
  constexpr auto nan = std::bit_cast<Bits>(std::numeric_limits<Real>::quiet_NaN());
  return std::bit_cast<Real>(std::bit_cast<Bits>(value) | (math::is_nan(other) ? nan : 0));
#endif
}

/// (exp(r) - 1 - r) / r^2 to rounding for |r| < log(2) / 2. Terms are paired for a short chain.
template <class Real>
Real exp_series_tail(Real r) {
  const Real r2 = r * r;
  const Real r4 = r2 * r2;
  if constexpr (sizeof(Real) == 4) {
    return (1.0F / 2 + 1.0F / 6 * r) + r2 * (1.0F / 24 + 1.0F / 120 * r) +
           r4 * (1.0F / 720 + 1.0F / 5040 * r);
  } else {
    // Interpolated at ten Chebyshev points, which takes two terms fewer than Taylor's series.
    const Real low = (0.5000000000000001 + 0.16666666666666669 * r) +
                     r2 * (0.04166666666662396 + 0.00833333333333005 * r);
    const Real middle = (0.0013888888917294785 + 0.0001984126986311596 * r) +
                        r2 * (2.480152117004979e-05 + 2.7557268363174786e-06 * r);
    return low + r4 * (middle + r4 * (2.7620148304367035e-07 + 2.5100431527689706e-08 * r));
  }
}

/// exp(x) = 2^k exp(r), to about one unit in the last place, over the whole range.
template <class Real>
Real branchless_exp(Real x) {
  using Bits = BitsOf<Real>;
  constexpr int fraction_bits = std::numeric_limits<Real>::digits - 1;
  constexpr Bits bias = std::numeric_limits<Real>::max_exponent - 1;
  // Adding this rounds to a whole number, and leaves it in the lowest bits.
  constexpr auto shift = static_cast<Real>(Bits{3} << (fraction_bits - 1));
  // The first part of log(2) is short enough that its products with k are exact.
  // NOLINTNEXTLINE(modernize-use-std-numbers)
  constexpr auto log2_high = static_cast<Real>(sizeof(Real) == 4 ? 0x1.62e4p-1 : 0x1.62e42feep-1);
  constexpr auto log2_low = static_cast<Real>(std::numbers::ln2_v<long double> - log2_high);
  constexpr Real beyond_range = sizeof(Real) == 4 ? 110 : 760;

  x = choose(std::abs(x) > beyond_range, std::copysign(beyond_range, x), x);
  const Real shifted = x * std::numbers::log2e_v<Real> + shift;
  const Real k = shifted - shift;
  const Real r = x - k * log2_high - k * log2_low;
  const auto near_one = std::bit_cast<Bits>(1 + (r + r * r * exp_series_tail(r)));
  // Half of k goes straight into the exponent. The product with the other half may then overflow
  // or vanish, as it should.
  const auto half = std::bit_cast<Bits>(k * Real{0.5} + shift);
  const Bits rest = std::bit_cast<Bits>(shifted) - half;
  return std::bit_cast<Real>(near_one + (rest << fraction_bits)) *
         std::bit_cast<Real>((half + bias) << fraction_bits);
}

template <class Real>
MESHWAVE_HOST_DEVICE Real real_exp(Real x) {
#if defined(__CUDA_ARCH__) || defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__)
  return math::exp(x);
#else
  return branchless_exp(x);
#endif
}

/// What `dispatch` does, for an operation that is known at compile time.
template <Op Operation, std::floating_point Real>
MESHWAVE_HOST_DEVICE Real call(Real a, [[maybe_unused]] Real b = 0, [[maybe_unused]] Real c = 0) {
  constexpr Op op = Operation;
  [[maybe_unused]] constexpr Real one = 1;
  [[maybe_unused]] constexpr Real zero = 0;
  // clang-format off
  if constexpr (op == Op::abs) return math::abs(a);
  else if constexpr (op == Op::sign) return choose(a > 0, one, choose(a < 0, -one, a));
  else if constexpr (op == Op::floor) return math::floor(a);
  else if constexpr (op == Op::sqrt) return math::sqrt(a);
  else if constexpr (op == Op::exp) return real_exp(a);
  else if constexpr (op == Op::log) return math::log(a);
  else if constexpr (op == Op::erf) return math::erf(a);
  else if constexpr (op == Op::sin) return math::sin(a);
  else if constexpr (op == Op::cos) return math::cos(a);
  else if constexpr (op == Op::tan) return math::tan(a);
  else if constexpr (op == Op::asin) return math::asin(a);
  else if constexpr (op == Op::acos) return math::acos(a);
  else if constexpr (op == Op::atan) return math::atan(a);
  else if constexpr (op == Op::sinh) return math::sinh(a);
  else if constexpr (op == Op::cosh) return math::cosh(a);
  else if constexpr (op == Op::tanh) return math::tanh(a);
  else if constexpr (op == Op::power) return math::pow(a, b);
  else if constexpr (op == Op::atan2) return math::atan2(a, b);
  else if constexpr (op == Op::hypot) return math::hypot(a, b);
  else if constexpr (op == Op::min) return spoilt_by(b, b < a ? b : a);
  else if constexpr (op == Op::max) return spoilt_by(b, b > a ? b : a);
  else if constexpr (op == Op::less) return choose(a < b, one, zero);
  else if constexpr (op == Op::less_equal) return choose(a <= b, one, zero);
  else if constexpr (op == Op::equal) return choose(a == b, one, zero);
  else {
    static_assert(op == Op::where);
    return choose(a != 0, b, c);
  }
  // clang-format on
}

}  // namespace meshwave::detail::fused
