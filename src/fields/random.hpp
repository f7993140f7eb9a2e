#pragma once

#include <cstdint>
#include <cstring>
#include <numbers>
#include <type_traits>

#include <meshwave/mesh/math.hpp>

// Random123 would otherwise mark its functions for the GPU alone.
#define R123_CUDA_DEVICE MESHWAVE_HOST_DEVICE
#include <Random123/philox.h>

namespace meshwave::detail {

/// The random numbers of one point. They are a function of the key alone, so they are the same on
/// any device, in any order and on any number of threads, and in both precisions to rounding.
class RandomDraw {
 public:
  MESHWAVE_HOST_DEVICE RandomDraw(std::uint64_t seed, std::uint32_t stream, std::uint32_t draw,
                                  std::uint64_t point) {
    const philox4x32_key_t key{{low(seed), low(seed >> 32)}};
    const philox4x32_ctr_t counter{{low(point), low(point >> 32), stream, draw}};
    const philox4x32_ctr_t bits = philox4x32_R(10, counter, key);
    first_ = std::uint64_t{bits.v[0]} << 32 | bits.v[1];
    second_ = std::uint64_t{bits.v[2]} << 32 | bits.v[3];
  }

  /// In [0, 1). Bits are dropped and not rounded, which could give 1.
  template <class Real>
  MESHWAVE_HOST_DEVICE Real uniform() const {
    if constexpr (std::is_same_v<Real, float>) return static_cast<float>(first_ >> 40) * 0x1p-24F;
    return static_cast<Real>(fraction(first_));
  }

  /// Of mean 0 and variance 1, by the method of Box and Muller.
  template <class Real>
  MESHWAVE_HOST_DEVICE Real normal() const {
    const double radius = math::sqrt(-2 * logarithm(1 - fraction(first_)));
    return static_cast<Real>(radius * cosine_of_turns(fraction(second_)));
  }

 private:
  MESHWAVE_HOST_DEVICE static std::uint32_t low(std::uint64_t bits) {
    return static_cast<std::uint32_t>(bits);
  }
  MESHWAVE_HOST_DEVICE static double fraction(std::uint64_t bits) {
    // In two parts, since before AVX-512 no vector instruction converts 64 bits.
    return static_cast<std::int32_t>(bits >> 37) * 0x1p-27 +
           static_cast<std::int32_t>(bits >> 11 & 0x3ffffff) * 0x1p-53;
  }

  // The library's log and cos would keep a loop of draws from being vectorised. These are series.

  /// Of a positive, normal number.
  MESHWAVE_HOST_DEVICE static double logarithm(double x) {
    constexpr std::uint64_t half_root2 = 0x3fe6a09e667f3bcd;
    constexpr std::uint64_t mantissa_bits = (std::uint64_t{1} << 52) - 1;
    std::uint64_t bits = 0;
    memcpy(&bits, &x, sizeof x);
    // x = 2^exponent m, for m within a factor sqrt(2) of 1.
    const std::int32_t exponent = static_cast<std::int32_t>((bits - half_root2) >> 32) >> 20;
    bits = ((bits - half_root2) & mantissa_bits) + half_root2;
    double m = 0;
    memcpy(&m, &bits, sizeof m);
    const double s = (m - 1) / (m + 1);
    return exponent * std::numbers::ln2 + 2 * s * atanh_series<1>(s * s);
  }
  template <int Power>
  MESHWAVE_HOST_DEVICE static double atanh_series(double square) {
    if constexpr (Power > 21)
      return 0;
    else
      return 1.0 / Power + square * atanh_series<Power + 2>(square);
  }

  /// For turns from 0 to 1.
  MESHWAVE_HOST_DEVICE static double cosine_of_turns(double turns) {
    const double angle = 2 * math::pi<> * (math::abs(turns - 0.5) - 0.25);
    return angle * sine_series<2>(angle * angle);
  }
  template <int Factor>
  MESHWAVE_HOST_DEVICE static double sine_series(double square) {
    if constexpr (Factor > 20)
      return 1;
    else
      return 1 - square * (1.0 / (Factor * (Factor + 1))) * sine_series<Factor + 2>(square);
  }

  std::uint64_t first_;
  std::uint64_t second_;
};

}  // namespace meshwave::detail
