#include <cmath>
#include <limits>
#include <numbers>
#include <random>

#include <gtest/gtest.h>

#include <meshwave/fields/pointwise/phasor.hpp>

namespace meshwave::detail {
namespace {

/// Against the C library's functions of long doubles, in units of the last place of a Real.
template <class Real>
double error_of_phasor(Real angle) {
  const auto error = [](Real found, long double exact) {
    const auto size = static_cast<Real>(std::abs(exact));
    return static_cast<double>(std::abs(found - exact) / (std::nextafter(size, Real{2}) - size));
  };
  const Complex<Real> z = phasor(angle);
  const long double wide = angle;
  return math::max(error(z.re, std::cos(wide)), error(z.im, std::sin(wide)));
}

template <class Real>
class Phasor : public testing::Test {};
using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(Phasor, Reals);

TYPED_TEST(Phasor, IsWithinTwoUnitsForAnglesOfEverySize) {
  using Limits = std::numeric_limits<TypeParam>;
  std::mt19937_64 random(1);
  std::uniform_real_distribution<TypeParam> digits(-1, 1);
  for (int exponent = Limits::min_exponent - 9; exponent < Limits::max_exponent; ++exponent) {
    for (int i = 0; i < (std::abs(exponent) < 40 ? 2000 : 50); ++i) {
      const TypeParam angle = std::ldexp(digits(random), exponent);
      ASSERT_LE(error_of_phasor(angle), 2) << std::hexfloat << angle;
    }
  }
  EXPECT_LE(error_of_phasor(Limits::max()), 2);
}

TYPED_TEST(Phasor, KeepsItsDigitsBesideMultiplesOfAQuarterTurn) {
  for (std::int64_t k = 1; k < std::int64_t{1} << 40; k += 1 + k / 20000) {
    const auto angle = static_cast<TypeParam>(k * std::numbers::pi_v<long double> / 2);
    ASSERT_LE(error_of_phasor(angle), 2) << std::hexfloat << angle;
  }
  // Its cosine is below 5e-19, so that the reduction loses 61 bits.
  EXPECT_LE(error_of_phasor(std::ldexp(6381956970095103.0, 797)), 2);
}

TYPED_TEST(Phasor, KeepsTheSignOfZeroAndIsNotANumberBeyondTheFiniteOnes) {
  using Limits = std::numeric_limits<TypeParam>;
  EXPECT_EQ(phasor(TypeParam{0}).re, 1);
  EXPECT_FALSE(std::signbit(phasor(TypeParam{0}).im));
  EXPECT_TRUE(std::signbit(phasor(-TypeParam{0}).im));
  for (const TypeParam angle : {Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN()}) {
    EXPECT_TRUE(std::isnan(phasor(angle).re) && std::isnan(phasor(angle).im));
  }
}

}  // namespace
}  // namespace meshwave::detail
