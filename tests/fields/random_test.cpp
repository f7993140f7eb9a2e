#include <cmath>
#include <numbers>

#include <gtest/gtest.h>

#include <meshwave/fields/pointwise/random.hpp>

namespace meshwave::detail {
namespace {

TEST(NormalNumbers, AreThoseOfBoxAndMullerToRounding) {
  for (std::uint32_t point = 0; point < 100000; ++point) {
    const philox4x32_ctr_t bits = philox4x32_R(10, {{point, 0, 3, 4}}, {{9, 0}});
    const auto fraction = [&](int i) {
      return std::ldexp(
          static_cast<long double>((std::uint64_t{bits.v[i]} << 32 | bits.v[i + 1]) >> 11), -53);
    };
    const long double radius = std::sqrt(-2 * std::log(1 - fraction(0)));
    const long double expected =
        radius * std::cos(2 * std::numbers::pi_v<long double> * fraction(2));
    ASSERT_NEAR(RandomDraw(9, 3, 4, point).normal<double>(), expected, 1e-15 * radius);
  }
}

}  // namespace
}  // namespace meshwave::detail
