#pragma once

#include <cstdint>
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
    const double radius = math::sqrt(-2 * math::log(1 - fraction(first_)));
    return static_cast<Real>(radius * math::cos(2 * math::pi<> * fraction(second_)));
  }

 private:
  MESHWAVE_HOST_DEVICE static std::uint32_t low(std::uint64_t bits) {
    return static_cast<std::uint32_t>(bits);
  }
  MESHWAVE_HOST_DEVICE static double fraction(std::uint64_t bits) {
    return static_cast<double>(bits >> 11) * 0x1p-53;
  }

  std::uint64_t first_;
  std::uint64_t second_;
};

}  // namespace meshwave::detail
