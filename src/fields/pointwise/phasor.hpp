// Sines and cosines for a GPU. CUDA's own keep an array on the stack for huge angles, which gives
// a stack frame to every kernel that names them.

#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <numbers>

#include <meshwave/mesh/math.hpp>

namespace meshwave::detail {

/// An angle as whole quarter turns, modulo 4, and a rest of about pi / 4 at most.
template <class Real>
struct ReducedAngle {
  int quarters;
  Real rest;
};

/// The three parts of pi / 2, each holding what the ones before it have rounded off.
template <class Real>
struct QuarterTurn {
  static constexpr bool is_float = sizeof(Real) == 4;
  static constexpr Real high = std::numbers::pi_v<Real> / 2;
  static constexpr Real middle = is_float ? -0x1.777a5cp-25 : 0x1.1a62633145c07p-54;
  static constexpr Real low = is_float ? -0x1.ee59dap-50 : -0x1.f1976b7ed8fbcp-110;
  /// Below this, they are enough for an angle however near to a multiple it is.
  static constexpr Real reach = is_float ? 0x1p15 : 0x1p30;
};

/// 64 bits of 2 / pi, starting at the one worth 2^(63 - first).
MESHWAVE_HOST_DEVICE inline std::uint64_t bits_of_two_over_pi(int first) {
  static constexpr std::uint64_t words[] = {
      0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
      0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
      0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
      0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
      0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
  const int shift = first % 64;
  return words[first / 64] << shift | words[first / 64 + 1] >> 1 >> (63 - shift);
}

/// Payne and Hanek's method, for a finite angle of 1 or more. It multiplies by just those bits of
/// 2 / pi that give neither whole turns nor nothing.
MESHWAVE_HOST_DEVICE inline ReducedAngle<double> reduce_huge_angle(double angle) {
  using Wide = __uint128_t;
  constexpr std::uint64_t leading_one = std::uint64_t{1} << 52;
  std::uint64_t bits = 0;
  memcpy(&bits, &angle, sizeof angle);
  const std::uint64_t digits = leading_one | bits % leading_one;
  const int exponent = static_cast<int>(bits >> 52) - 1075;
  const auto product = [&](int word) {
    return Wide{digits} * bits_of_two_over_pi(exponent + 62 + 64 * word);
  };
  const Wide turns = (product(0) << 64) + product(1) + (product(2) >> 64);

  const Wide fraction = turns << 2;
  const bool rounds_up = (fraction >> 127) != 0;
  const Wide size = rounds_up ? -fraction : fraction;
  const double head = static_cast<double>(static_cast<std::uint64_t>(size >> 75)) * 0x1p-53;
  const double tail = static_cast<double>(static_cast<std::uint64_t>(size >> 11)) * 0x1p-117;
  using Quarter = QuarterTurn<double>;
  const double rest = std::fma(head, Quarter::high, head * Quarter::middle + tail * Quarter::high);
  return {static_cast<int>(turns >> 126) + (rounds_up ? 1 : 0), rounds_up ? -rest : rest};
}

/// For an angle that is not negative.
template <class Real>
MESHWAVE_HOST_DEVICE ReducedAngle<Real> reduce_angle(Real angle) {
  using Quarter = QuarterTurn<Real>;
  if (angle < Quarter::reach) {
    const Real whole = std::rint(angle * (1 / Quarter::high));
    const Real rough = std::fma(-whole, Quarter::high, angle);
    return {static_cast<int>(whole),
            std::fma(-whole, Quarter::low, std::fma(-whole, Quarter::middle, rough))};
  }
  if (!std::isfinite(angle)) return {0, angle * 0};
  const auto [quarters, rest] = reduce_huge_angle(angle);
  return {quarters, static_cast<Real>(rest)};
}

/// 1 / n! - square / (n + 2)! + ..., to rounding for a square of up to (pi / 4)^2.
template <int N, std::int64_t Factorial, class Real>
MESHWAVE_HOST_DEVICE Real alternating_series(Real square) {
  constexpr auto first = static_cast<Real>(1.0 / Factorial);
  if constexpr (N >= (sizeof(Real) == 4 ? 9 : 16)) {
    return first;
  } else {
    return first - square * alternating_series<N + 2, Factorial*(N + 1) * (N + 2)>(square);
  }
}

/// cos(angle) + i sin(angle), for an angle of about pi / 4 at most.
template <class Real>
MESHWAVE_HOST_DEVICE Complex<Real> small_phasor(Real angle) {
  const Real square = angle * angle;
  return {1 - square * alternating_series<2, 2>(square),
          angle - angle * square * alternating_series<3, 6>(square)};
}

/// cos(angle) + i sin(angle). For any angle, each part is within two units in its last place.
template <class Real>
MESHWAVE_HOST_DEVICE Complex<Real> phasor(Real angle) {
  const auto [quarters, rest] = reduce_angle(math::abs(angle));
  const Complex<Real> near = small_phasor(rest);
  const Complex<Real> turned = (quarters & 1) != 0 ? Complex<Real>(-near.im, near.re) : near;
  const Complex<Real> result = (quarters & 2) != 0 ? -turned : turned;
  return std::signbit(angle) ? conj(result) : result;
}

}  // namespace meshwave::detail
