#include <cmath>
#include <limits>

#include <gmock/gmock.h>

#include <meshwave/fields/reductions.hpp>

#include "fields/expression/samples.hpp"
#include "support/devices.hpp"

namespace meshwave::test {
namespace {

class Reductions : public OnEachDevice {
 protected:
  /// Several blocks on every device, and rows that end in part of a vector.
  Mesh mesh() const { return {executor(), {.points = {83, 21, 11}, .length = {2, 3, 4}}}; }
  static constexpr double count = 83 * 21 * 11;
  static constexpr std::array layouts{FieldLayout{}, FieldLayout{.ghosts = 1}};
};
MESHWAVE_TEST_ON_EACH_DEVICE(Reductions);

/// Whole numbers, so that sums are exact in any order.
double whole(Index p) { return std::round(50 * std::sin(label(p))) - 3; }

TEST_P(Reductions, OfRealValuesMatchALoop) {
  double total = 0;
  double sizes = 0;
  double squares = 0;
  for (const double value : values_on<double>(mesh(), whole)) {
    total += value;
    sizes += std::abs(value);
    squares += value * value;
  }
  for (const FieldLayout& layout : layouts) {
    const Field<double> u = sampled<double>(mesh(), whole, "u", layout);
    EXPECT_EQ(sum(u), total);
    EXPECT_EQ(mean(u), total / count);
    EXPECT_DOUBLE_EQ(integral(u), 24 * total / count);
    EXPECT_EQ(dot(u, u), squares);
    EXPECT_EQ(norm1(u), sizes);
    EXPECT_EQ(norm2(u), std::sqrt(squares));
    EXPECT_EQ(norm_max(u), 53);
    EXPECT_EQ(min(u), -53);
    EXPECT_EQ(max(u), 47);
  }
}

TEST_P(Reductions, OfComplexValuesConjugateTheFirstFactor) {
  const auto z = sampled<Complex<float>>(mesh(), [](Index) { return Complex<float>(3, 4); });
  const auto [average, product, size, length, peak] = in_one_pass(
      mean_of(z), dot_of(z, z * Complex<double>(0, 1)), norm1_of(z), norm2_of(z), norm_max_of(z));
  EXPECT_EQ(average, Complex<double>(3, 4));
  EXPECT_EQ(product, Complex<double>(0, 25 * count));
  EXPECT_EQ(size, 5 * count);
  EXPECT_EQ(length, std::sqrt(25 * count));
  EXPECT_EQ(peak, 5);
}

TEST_P(Reductions, SeveralCostTheLaunchesOfOne) {
  const Field<double> u = sampled<double>(mesh(), label);
  const auto several = [&] {
    return in_one_pass(min_of(u), max_point_of(u), integral_of(coordinates::y + 0 * u));
  };
  several();
  const ExecutorCounts start = executor().counts();
  sum(u);
  const ExecutorCounts one = executor().counts();
  const auto [least, greatest, moment] = several();
  const ExecutorCounts end = executor().counts();
  EXPECT_EQ(end.launches - one.launches, one.launches - start.launches);
  EXPECT_EQ(end.allocations, start.allocations);
  EXPECT_EQ(least, 1);
  EXPECT_EQ(greatest.index, (Index{82, 20, 10}));
  EXPECT_NEAR(moment, 24 * 1.5 * 20 / 21, 1e-12);
}

TEST_P(Reductions, TiesGoToTheFirstPoint) {
  for (const FieldLayout& layout : layouts) {
    const auto u = sampled<double>(
        mesh(), [](Index p) { return label(p) >= label({70, 4, 6}) ? 2 : -1; }, "u", layout);
    EXPECT_EQ(max_point(u).index, (Index{70, 4, 6}));
    EXPECT_EQ(max_point(u).value, 2);
    EXPECT_EQ(min_point(u).index, Index{});
    EXPECT_EQ(min_point(u).value, -1);
  }
  const Extremum lowest = max_point(sampled<double>(mesh(), [](Index) { return -HUGE_VAL; }));
  EXPECT_EQ(lowest.index, Index{});
  EXPECT_EQ(lowest.value, -HUGE_VAL);
}

TEST_P(Reductions, ANaNIsNotHiddenAndTheFirstIsFound) {
  const Index first{17, 3, 5};
  const auto u = sampled<double>(mesh(), [&](Index p) {
    return p == first || p == first.shift_x(64) || p == Index{2, 1, 10} ? std::nan("") : label(p);
  });
  for (const double result : {sum(u), min(u), max(u), norm2(u), norm_max(u), min_point(u).value}) {
    EXPECT_TRUE(std::isnan(result));
  }
  EXPECT_EQ(min_point(u).index, first);
  EXPECT_EQ(max_point(u).index, first);
}

TEST_P(Reductions, TheTwoNormNeitherOverflowsNorVanishes) {
  for (const double size : {0x1p1000, 0x1p-530, 0x1p-1000, 0.0, HUGE_VAL}) {
    EXPECT_DOUBLE_EQ(norm2(sampled<double>(mesh(), [&](Index) { return -size; })),
                     size * std::sqrt(count));
  }
}

TEST_P(Reductions, RefuseFieldsOfDifferentMeshes) {
  const Field<double> u(mesh(), "u");
  const Field<double> v(Mesh(executor(), {.points = {8}}), "v");
  EXPECT_THAT([&] { dot(u, v); },
              testing::ThrowsMessage<MeshMismatch>(testing::ContainsRegex("\"u\".*\"v\"")));
}

TEST(ReductionsOnCpu, DoNotDependOnTheThreads) {
  const auto with = [](int threads) {
    const Mesh mesh(MeshExecutor("cpu", {.threads = threads}), {.points = {70, 60, 50}});
    return sum(sampled<double>(mesh, [](Index p) { return std::sin(label(p)); }));
  };
  EXPECT_EQ(with(1), with(2));
  EXPECT_EQ(with(1), with(7));
}

TEST(ReductionsOnCpu, AreAccurateOnAHundredMillionFloats) {
  Field<float> u(Mesh(MeshExecutor("cpu"), {.points = {1000, 1000, 100}}));
  u = 0.1F;
  // A running sum in float would stall at 2^21. No chain of additions here is longer than 150.
  const double exact = 1e8 * double{0.1F};
  EXPECT_NEAR(sum(u), exact, 150 * std::numeric_limits<double>::epsilon() * exact);
}

}  // namespace
}  // namespace meshwave::test
