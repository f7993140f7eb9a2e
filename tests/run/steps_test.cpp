// The steps of a run, when none is given and when the given one is too long.

#include <cmath>
#include <numbers>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <meshwave/mesh/error.hpp>

#include "support/devices.hpp"
#include "support/small_runs.hpp"

namespace meshwave::detail {
namespace {

using std::numbers::pi;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// Five digits without a step, and three with one of a quarter.
void expect_right(const std::string& initial, const std::string& rhs,
                  std::vector<std::string> assignments, double answer) {
  for (const double tolerance : {5e-5, 1e-3}) {
    SCOPED_TRACE(fmt::format("{} to {}", rhs, tolerance));
    const RunReport report = run_small(initial, rhs, assignments);
    EXPECT_EQ(report.status, RunStatus::done) << report.failure;
    EXPECT_NEAR(report.diagnostics.at(0), answer, tolerance * std::abs(answer));
    assignments.emplace_back("time.step=0.25");
  }
}

TEST(StepsOfARun, NeverStrideOverAPulse) {
  const std::vector<std::string> ten{"time.end=10"};
  expect_right("0", "exp(-((t - 6.3)/0.002)^2)", ten, 0.002 * std::sqrt(pi));
  expect_right("1", "100/(1 + ((t - 3.1)/1e-3)^2)", ten,
               1 + 0.1 * (std::atan(6900) + std::atan(3100)));
  expect_right("1", "50*(tanh((t - 4.3)/1e-3) - tanh((t - 4.31)/1e-3))", ten, 2);
  expect_right("0", "(t > 2.1)*(t - 2.1)*exp(-500*abs(t - 2.1))*500^2", ten, 1);
  expect_right("0", "laplacian(u) + exp(cos(x) - ((t - 2.1)/0.005)^2)",
               {"time.end=3", "mesh.shape=32"}, 0.005 * std::sqrt(pi) * std::cyl_bessel_i(0, 1));
  // With a field in the explicit part, steps have a history, and see only their ends.
  expect_right("1", "-u^2*exp(-((t - 6.3)/0.002)^2)*100", ten, 1 / (1 + 0.2 * std::sqrt(pi)));
  // Every stage of the given step sees a crest.
  expect_right("1", "cos(16*pi*t)", {}, 1);
}

TEST(StepsOfARun, LandOnSwitches) {
  expect_right("0", "500*(abs(t - 0.321) < 0.001)", {}, 1);
  expect_right("0", "sin(20*t) > 0.9", {"time.end=pi"}, (pi - 2 * std::asin(0.9)) / 2);
  expect_right("0", "min(t, 0.3) + floor(1.6*t)", {}, 0.045 + 0.21 + 0.375);
  expect_right("1", "-u^2*(1 + 500*(abs(t - 0.321) < 0.001) + min(t, 0.3))", {}, 1 / 3.255);
  const RunReport report = run_small("0", "t < 0.5", {"time.step=0.25"});
  EXPECT_EQ(report.steps, 4);
  EXPECT_NEAR(report.diagnostics[0], 0.5, 1e-15);
}

TEST(StepsOfARun, DoNotDependOnUnitsOrOffsets) {
  expect_right("300 + 0.001*cos(x)", "(1 + 0.5*cos(3*t))*laplacian(u)",
               {"mesh.shape=16", "diagnostics.d=2000*mean((u - 300)*cos(x))"},
               std::exp(-1 - std::sin(3) / 6));
  expect_right("2", "-12*cos(t)*(u - 1)", {"time.end=pi"}, 2);
  expect_right("0", "2*t*(1 + u)*n/1e25", {"fields.n={initial=1e25, rhs=0}"}, std::numbers::e - 1);
  expect_right("1e20", "-1e-20*u*u", {"numerics.precision=single"}, 0.5e20);
}

TEST(StepsOfARun, StartFromNothingAndPassCorners) {
  expect_right("0", "t^6", {}, 1.0 / 7);
  expect_right("0", "sqrt(t)", {}, 2.0 / 3);
  expect_right("0.9", "-1 - (u > 0)", {}, -0.55);
}

TEST(StepsOfARun, AreNotHeldUpByAFieldThatIsOnlyRounding) {
  const RunReport report =
      run_small("sin(x)", "0.1*laplacian(u) - advect(w, u)",
                {"mesh.shape=[18,15]", "diagnostics.d=mean(u^2)", "time.end=0.5",
                 "fields.w={type='vector', constraint='solenoidal', initial=0, rhs='[1e3*u, 0]'}"});
  EXPECT_NEAR(report.diagnostics[0], 0.5 * std::exp(-0.1), 1e-9);
  EXPECT_LT(report.steps, 1000);
}

TEST(StepsOfARun, StopWithTheCauseOnAJumpOrASingularity) {
  EXPECT_THAT(run_small("0.5", "-sign(u)", {}).failure, HasSubstr("stuck on a jump"));
  EXPECT_THAT(run_small("0", "0.5 - sign(u)", {"time.step=0.1"}).failure,
              HasSubstr("stuck on a jump"));
  EXPECT_THAT(run_small("2", "u^2", {"time.step=0.3"}).failure, HasSubstr("singular"));
}

TEST(StepsOfARun, FindTheFirstMomentOfACondition) {
  expect_right("1", "v",
               {"fields.v={initial=0, rhs='-u'}", "time.end=100", "diagnostics.d=t",
                "time.stop_when=mean(u) < -0.999"},
               std::acos(-0.999));
  expect_right("1", "u^2", {"time.end=1e9", "diagnostics.d=t", "time.stop_when=max(u) > 100"},
               0.99);
}

TEST(StepsOfARun, SeeAConditionThatHoldsBrieflyInALinearProblem) {
  const auto until = [](const std::string& condition, std::vector<std::string> keys = {}) {
    keys.insert(keys.end(), {"time.end=1000", "diagnostics.d=t", "time.stop_when=" + condition});
    return keys;
  };
  expect_right("1", "-u", until("abs(mean(u) - 0.5) < 1e-5"), -std::log(0.50001));
  expect_right("1", "-u", until("(mean(u) > 0.49)*(mean(u) < 0.5)"), std::numbers::ln2);
  // The overlap of two Gaussians at the distance d is sqrt(pi/2) exp(-d^2/2).
  expect_right("exp(-(x + 30)^2)", "-dx(u)",
               until("integral(u*exp(-x^2)) > 1", {"mesh={shape=256, length=100, origin=-50}"}),
               30 - std::sqrt(std::log(pi / 2)));
  // A step of nearly a period hardly changes the fields.
  const RunReport report = run_small(
      "0", "v", until("mean(u) > 0.9", {"fields.v={initial=1, rhs='-u'}", "time.step=6.2"}));
  EXPECT_NEAR(report.time, std::asin(0.9), 1e-8);
}

TEST(StepsOfARun, AreNotSplitForEachPointThatAnEdgePasses) {
  const RunReport report = run_small(
      "0", "laplacian(u) + ((x - 5 - t)^2 + (y - 16)^2 < 9)",
      {"mesh={shape=[64,64], length=32}", "time={end=5, step=0.05}", "diagnostics.d=integral(u)"});
  EXPECT_LT(report.steps, 200);
  // The disc is a count of points, each a 113th of it.
  EXPECT_NEAR(report.diagnostics[0], 45 * pi, 0.03 * 45 * pi);
}

TEST(StepsOfARun, ApplyAKickThatWaitsForATimeOrASizeOnce) {
  const auto after = [](const std::string& initial, const std::string& kick) {
    return run_small(initial, "0", {"time.step=0.1", "fields.u.after_step=" + kick}).diagnostics[0];
  };
  EXPECT_NEAR(after("0", "u + (abs(t - 0.5) < 0.01)"), 1, 1e-14);
  EXPECT_NEAR(after("10", "where(u > 2, 0.99*u, u)"), 10 * std::pow(0.99, 10), 1e-13);
}

TEST(StepsOfARun, ThatSinglePrecisionRoundsAwayAreRemarkedOn) {
  const std::vector<std::string> keys{"numerics.precision=single", "time.step=0.001"};
  EXPECT_THAT(run_small("300", "1e-3", keys).notes,
              testing::Contains(HasSubstr("single precision")));
  EXPECT_THAT(run_small("300", "30", keys).notes, testing::IsEmpty());
}

TEST(StepsOfARun, FollowAConstraintWithoutAnErrorFromTheStep) {
  // A Gaussian stays one in imaginary time, and its inverse width follows a tanh.
  const auto trap = [](const std::string& norm, const std::string& end) {
    return std::vector<std::string>{"mesh={shape=96, length=24, origin=-12}", "time.end=" + end,
                                    "fields.u.after_step=u/" + norm,
                                    "diagnostics.d=integral(x^2*u^2)/integral(u^2)"};
  };
  const std::string descent = "laplacian(u)/2 - x^2*u/2";
  expect_right("exp(-x^2/8)", descent, trap("sqrt(integral(u^2))", "0.5"),
               0.5 / std::tanh(0.5 + std::atanh(0.25)));
  expect_right("exp(-x^2/8)", descent, trap("max(abs(u))", "8"), 0.5);
  // A unit vector that is pushed along u.
  expect_right("0.1", "1",
               {"fields.u.after_step=u/sqrt(u^2 + v^2)",
                "fields.v={initial=1, rhs=0, after_step='v/sqrt(u^2 + v^2)'}"},
               std::tanh(1 + std::asinh(0.1)));
}

TEST(StepsOfARun, CoverAClipAndAReset) {
  expect_right("0", "v",
               {"fields.v={initial=1, rhs='-1 - v', after_step='max(v, 0)'}", "time.end=2"},
               1 - std::numbers::ln2);
  expect_right("0", "2 - u", {"fields.u.after_step=where(u > 1, 0, u)"}, 2 - 4 / std::numbers::e);
}

TEST(StepsOfARun, ApplyAKickOnceForEachGivenStepAndElseRefuseIt) {
  const RunReport report =
      run_small("1", "-5*u", {"fields.u.stiff=0", "fields.u.after_step=0.9*u", "time.step=0.25"});
  EXPECT_GT(report.split_steps, 0);
  EXPECT_NEAR(report.diagnostics[0] / (std::pow(0.9, 4) * std::exp(-5)), 1, 1e-3);
  EXPECT_THAT([] { run_small("1", "0", {"fields.u.after_step=0.9*u"}); },
              ThrowsMessage<InputError>(HasSubstr("depends on the number of steps")));
}

TEST(StepsOfARun, MustBeGivenForNoiseAndWithoutControl) {
  EXPECT_THAT([] { run_small("0", "-u", {"fields.u.noise.variance=1"}); },
              ThrowsMessage<InputError>(HasSubstr("time.step is not given")));
  EXPECT_THAT([] { run_small("0", "-u", {"time.tolerance=false"}); },
              ThrowsMessage<InputError>(HasSubstr("time.step must be given")));
}

using GivenSteps = OnEachDevice;
MESHWAVE_TEST_ON_EACH_DEVICE(GivenSteps);

TEST_P(GivenSteps, ThatAreSoundGiveTheBitsOfUncheckedOnes) {
  for (const std::string noise : {"false", "{variance=0.01}"}) {
    std::vector<std::string> keys{"mesh.shape=[24,20]", "time.step=0.02", "diagnostics.d=mean(u^4)",
                                  "fields.u.noise=" + noise};
    const auto run = [&] {
      return run_small("sin(x)*cos(y)", "laplacian(u) - u^3", keys, GetParam());
    };
    const RunReport checked = run();
    keys.emplace_back("time.tolerance=false");
    EXPECT_EQ(checked.steps, 50);
    EXPECT_EQ(checked.diagnostics, run().diagnostics);
  }
}

TEST_P(GivenSteps, ThatAreGrosslyWrongAreSplitEvenBesideFaintNoise) {
  const auto run = [](const std::string& key) {
    return run_small("1", "-4*u", {"time.step=0.5", "fields.u.stiff=0", key}, GetParam());
  };
  EXPECT_NEAR(run("fields.u.noise.variance=1e-20").diagnostics[0], std::exp(-4),
              1e-4 * std::exp(-4));
  // The Runge-Kutta polynomial at -2 is a third.
  const RunReport unchecked = run("time.tolerance=false");
  EXPECT_NEAR(unchecked.diagnostics[0], 1.0 / 9, 1e-14);
  EXPECT_EQ(unchecked.split_steps, 0);
}

}  // namespace
}  // namespace meshwave::detail
