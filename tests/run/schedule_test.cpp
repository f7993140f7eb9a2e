#include <algorithm>
#include <set>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <meshwave/run/step_schedule.hpp>

namespace meshwave::detail {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;

/// A schedule followed to its end.
struct Walk {
  explicit Walk(const Timing& timing) {
    for (StepSchedule schedule(timing); !schedule.finished();) {
      const TimeStep step = schedule.next();
      sizes.push_back(step.dt);
      times.push_back(step.end_time);
      if (step.snapshot) snapshots.push_back(step.end_time);
      if (step.diagnostics) rows.push_back(step.end_time);
    }
  }
  std::set<double> distinct_sizes() const { return {sizes.begin(), sizes.end()}; }

  std::vector<double> sizes, times, snapshots, rows;
};

TEST(StepSchedule, AStepThatFitsIsNeverChangedAndTimesDoNotDrift) {
  for (const int steps_per_unit : {3, 6, 7, 10, 49, 100}) {
    const double step = 1.0 / steps_per_unit;
    const Walk walk({.end = 1000, .step = step, .snapshot_every = 1});
    EXPECT_EQ(walk.sizes.size(), 1000U * steps_per_unit);
    EXPECT_THAT(walk.distinct_sizes(), ElementsAre(step));
    ASSERT_EQ(walk.snapshots.size(), 1000U);
    for (int i = 0; i < 1000; ++i) ASSERT_EQ(walk.snapshots[i], i + 1);
  }
}

TEST(StepSchedule, AStepStillFitsFarFromZeroAndAcrossIt) {
  for (const double start : {1e6 + 0.1, -50.3}) {
    const Walk walk({.start = start, .end = start + 90, .step = 0.01, .snapshot_every = 0.3});
    EXPECT_EQ(walk.sizes.size(), 9000U);
    EXPECT_EQ(walk.snapshots.size(), 300U);
    EXPECT_THAT(walk.distinct_sizes(), ElementsAre(0.01));
  }
}

TEST(StepSchedule, OnlyTheLastStepBeforeAStopIsShortened) {
  const Walk walk({.end = 2.5, .step = 0.375, .snapshot_every = 1});
  EXPECT_THAT(walk.sizes, ElementsAre(0.375, 0.375, 0.25, 0.375, 0.375, 0.25, 0.375, 0.125));
  EXPECT_THAT(walk.snapshots, ElementsAre(1, 2, 2.5));
}

TEST(StepSchedule, AStepThatMissesByMoreThanRoundingIsNotStretched) {
  const Walk walk({.end = 1, .step = 0.333333333});
  EXPECT_THAT(walk.sizes,
              ElementsAre(0.333333333, 0.333333333, 0.333333333, DoubleNear(1e-9, 1e-15)));
}

TEST(StepSchedule, OutputMoreFrequentThanTheStepGivesOneStepSize) {
  const Walk walk({.end = 10, .step = 1, .diagnostics_every = 0.1});
  EXPECT_EQ(walk.rows.size(), 100U);
  EXPECT_THAT(walk.distinct_sizes(), ElementsAre(0.1));
}

TEST(StepSchedule, StopsThatNearlyCoincideAreOne) {
  // 3 x 0.1 is just above 0.3, and 3 x 0.3 just below 0.9.
  const Walk walk({.end = 0.9, .step = 0.05, .snapshot_every = 0.3, .diagnostics_every = 0.1});
  EXPECT_EQ(walk.sizes.size(), 18U);
  EXPECT_EQ(walk.rows.size(), 9U);
  EXPECT_THAT(walk.snapshots, ElementsAre(0.3, 0.6, 0.9));

  EXPECT_THAT(Walk({.end = 1, .step = 0.1, .snapshot_every = 0.333333333}).snapshots,
              ElementsAre(0.333333333, 0.666666666, 1));
}

TEST(StepSchedule, DefaultRowsAreAboutTwoHundredAndChangeNoStep) {
  for (const double end : {3.001, 10.0, 123.456}) {
    const Walk walk({.end = end, .step = 0.007});
    EXPECT_NEAR(static_cast<double>(walk.rows.size()), 200, 50);
    EXPECT_EQ(walk.rows.back(), end);
    EXPECT_EQ(std::count(walk.sizes.begin(), walk.sizes.end() - 1, 0.007) + 1,
              std::ssize(walk.sizes));
    EXPECT_THAT(walk.snapshots, ElementsAre(end));
  }
  const Walk brief({.end = 1, .step = 0.25});
  EXPECT_EQ(brief.rows, brief.times);
}

TEST(StepSchedule, ARunThatEndsAtItsStartHasNoSteps) {
  EXPECT_TRUE(StepSchedule({.start = 2, .end = 2, .step = 1}).finished());
}

TEST(StepSchedule, StepsOfTheirOwnSizeGetTheStopsAndAboutTwoHundredRows) {
  std::vector<double> snapshots;
  int rows = 0;
  StepSchedule schedule({.end = 1, .step = 0.1, .snapshot_every = 0.5});
  for (double time = 0; !schedule.finished();) {
    time = std::min(time + 0.0007, schedule.next_stop());
    const TimeStep step = schedule.reach(time);
    if (step.snapshot) snapshots.push_back(step.end_time);
    if (step.diagnostics) ++rows;
  }
  EXPECT_THAT(snapshots, ElementsAre(0.5, 1));
  EXPECT_EQ(rows, 200);
}

}  // namespace
}  // namespace meshwave::detail
