#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include <gtest/gtest.h>

#include <meshwave/solvers/scft/boundary_search.hpp>

namespace meshwave::detail {
namespace {

using Potential = std::function<double(int, double)>;

std::vector<Crossing> crossings_of(int phases, const Potential& potential,
                                   const std::vector<Crossing>& expected = {}) {
  std::vector<int> order(phases);
  std::iota(order.begin(), order.end(), 0);
  return BoundarySearch(
             {order, 0, potential, [](double, double) { return true; }, 0, 1, 1e-9, 1e-3})
      .find(expected, {});
}

/// Tangents to -x^2 at these places. Neighbours cross halfway between theirs.
constexpr double touches[] = {0.1, 0.4, 0.41, 0.43, 0.9};
double tangent(int phase, double x) {
  return touches[phase] * (touches[phase] - 2 * x) + std::sin(3 * x);
}

TEST(BoundarySearch, FindsWindowsThatAreNarrowerThanItsSamples) {
  const std::vector<Crossing> found = crossings_of(5, tangent);
  ASSERT_EQ(found.size(), 4U);
  for (int i = 0; i < 4; ++i) {
    EXPECT_EQ(found[i].below, i);
    EXPECT_EQ(found[i].above, i + 1);
    EXPECT_NEAR(found[i].value, std::midpoint(touches[i], touches[i + 1]), 1e-7);
  }
}

TEST(BoundarySearch, IsNotMisledByBoundariesThatHaveGone) {
  const std::vector<Crossing> found = crossings_of(5, tangent, {{0, 3, 0.3, 1}, {3, 4, 0.6, 1}});
  ASSERT_EQ(found.size(), 4U);
  EXPECT_NEAR(found[1].value, 0.405, 1e-7);
}

TEST(BoundarySearch, FindsACrossingBesideTheEndOfAPhase) {
  const auto found = crossings_of(2, [](int phase, double x) {
    return phase == 0 ? 0 : x < 0.3 ? HUGE_VAL : 0.31 * 0.31 - x * x;
  });
  ASSERT_EQ(found.size(), 1U);
  EXPECT_NEAR(found[0].value, 0.31, 1e-8);
  EXPECT_NEAR(found[0].slope, 0.62, 0.01);
}

TEST(BoundarySearch, TellsTheEndOfAPhaseFromACrossing) {
  const auto found = crossings_of(2, [](int phase, double x) {
    return phase == 0 ? 0 : x < 0.3 ? HUGE_VAL : -1 - x;
  });
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found[0].slope, 0);
  EXPECT_NEAR(found[0].value, 0.3, found[0].uncertainty);
}

}  // namespace
}  // namespace meshwave::detail
