#include <cmath>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <meshwave/io/read_input.hpp>
#include <meshwave/run/verify.hpp>

#include "support/devices.hpp"

namespace meshwave::detail {
namespace {

using testing::Contains;
using testing::HasSubstr;
using Limit = ErrorEstimate::Limit;

/// At each point u = 1/(1/u0 + t), so the mean at t = 1 is that of 1/(2.25 + cos x).
const std::string uneven_decay = R"toml(
mesh = {shape = 64, length = "2*pi"}
fields.u = {initial = "1/(1.25 + cos(x))", rhs = "-u^2"}
time = {end = 1, step = 0.05}
diagnostics = {level = "mean(u)"}
)toml";
const double exact_level = 1 / std::sqrt(2.25 * 2.25 - 1);

VerifyReport verified_on(const std::string& device, const std::vector<std::string>& assignments) {
  std::vector<Override> overrides = {{"execution.device", device, "--device"}};
  for (const std::string& each : assignments) overrides.push_back(Override::parse(each));
  Observer nobody;
  return verify_pde(parse_input(uneven_decay, "in.toml", overrides), nobody);
}

class Verify : public OnEachDevice {
 protected:
  static VerifyReport verified(const std::vector<std::string>& assignments) {
    return verified_on(GetParam(), assignments);
  }

  /// The digits that are claimed hold, and at most two more do.
  static void expect_fair(const std::vector<std::string>& assignments, double exact, Limit limit) {
    const ErrorEstimate estimate = verified(assignments).estimates.at(0);
    const double digits = -std::log10(std::abs(estimate.evidence.value / exact - 1));
    EXPECT_LE(estimate.digits, digits);
    EXPECT_GT(estimate.digits, digits - 2);
    EXPECT_EQ(estimate.limit, limit);
  }
};
MESHWAVE_TEST_ON_EACH_DEVICE(Verify);

TEST_P(Verify, BlamesACoarseStep) {
  expect_fair({}, exact_level, Limit::step);
  expect_fair({"time.method=etd1"}, exact_level, Limit::step);
  expect_fair({"time.tolerance=1e-3"}, exact_level, Limit::step);
}

TEST_P(Verify, BlamesACoarseMesh) {
  expect_fair({"mesh.shape=6", "time.step=0.01"}, exact_level, Limit::mesh);
  expect_fair({"mesh.shape=6", "time.tolerance=1e-5"}, exact_level, Limit::mesh);
  expect_fair({"mesh={shape=3, length='pi', boundary='neumann'}", "time.step=0.01"}, exact_level,
              Limit::mesh);
}

TEST_P(Verify, RefinesStepsThatOutputTimesCutShort) {
  expect_fair({"time.step=1", "output.every=0.05"}, exact_level, Limit::step);
  expect_fair({"time.tolerance=0.5", "output.every=0.05"}, exact_level, Limit::step);
}

TEST_P(Verify, FindsAPeakThatBothMeshesMiss) {
  expect_fair({"fields.u={initial='cos(x - 0.02)', rhs='laplacian(u)'}", "mesh.shape=16",
               "define.top=max(u)", "diagnostics={peak='top'}"},
              std::exp(-1), Limit::mesh);
}

TEST_P(Verify, KeepsARandomStartTheSameFieldOnTheFinerMesh) {
  // The linear problem is exact for any one start, in step and in mesh.
  const VerifyReport report = verified(
      {"mesh={shape=[12,9], length=6, boundary=['periodic','dirichlet']}", "define.chance=normal()",
       "fields.u={type='vector', initial=['chance', 'uniform()'], rhs='laplacian(u)'}",
       "fields.psi={type='complex', initial='I*u.x^2', rhs='laplacian(psi)'}",
       "diagnostics={a='mean(dot(u, u))', b='mean(abs(psi)^2)'}"});
  EXPECT_GE(report.estimates.at(0).digits, 11);
  EXPECT_GE(report.estimates.at(1).digits, 11);
}

TEST_P(Verify, TellsZeroFromWhatIsMerelySmall) {
  for (const std::string precision : {"double", "single"}) {
    const VerifyReport report = verified(
        {"fields.u={initial='1e-9*sin(x + 1)', rhs='laplacian(u)'}", "time={end=3, step=1}",
         "diagnostics={level='mean(u)', power='mean(u^2)', nothing=0}",
         "numerics.precision=" + precision});
    EXPECT_TRUE(report.estimates.at(0).is_zero);
    EXPECT_FALSE(report.estimates.at(1).is_zero);
    EXPECT_GE(report.estimates.at(1).digits, precision == "double" ? 12 : 4);
    EXPECT_EQ(report.estimates.at(1).limit, Limit::rounding);
    EXPECT_TRUE(report.estimates.at(2).is_zero);
  }
}

TEST_P(Verify, LetsEachRunFindItsOwnMomentToStop) {
  const std::vector<std::string> keys{"fields.u.initial=1", "time.stop_when=max(u) < 0.52",
                                      "diagnostics.level=t"};
  expect_fair(keys, 1 / 0.52 - 1, Limit::step);
  expect_fair({keys[0], keys[1], keys[2], "time.tolerance=false"}, 1 / 0.52 - 1, Limit::step);
}

TEST(VerifyOnCpu, RefinesTheStepsForAFinerMeshThatNeedsIt) {
  // The explicit method is stable while the step times the largest k is below 2.8.
  const VerifyReport report = verified_on(
      "cpu", {"mesh.shape=16", "fields.u={initial='sin(x)', rhs='dx(u)', stiff=0}",
              "time={end=200, step=0.32, tolerance=false}", "diagnostics={power='mean(u^2)'}"});
  EXPECT_EQ(report.status, RunStatus::done);
  EXPECT_EQ(report.estimates.at(0).limit, Limit::step);
  EXPECT_THAT(report.notes, Contains(HasSubstr("blew up")));
}

TEST(VerifyOnCpu, KnowsThatAComparisonInADiagnosticCountsPoints) {
  // Both 64 and 128 points give 19/64.
  const VerifyReport report = verified_on(
      "cpu", {"mesh={shape=64, length=1, boundary='neumann'}", "fields.u={initial=1, rhs=0}",
              "diagnostics.level=integral(u*(x < 0.3))"});
  EXPECT_LE(report.estimates.at(0).digits, 1);
  EXPECT_THAT(report.notes, Contains(HasSubstr("sharp edge")));
}

TEST(VerifyOnCpu, TrustsNoDigitIfAFinerRunBlowsUp) {
  // Only the finer mesh has a point near the peak, which is singular by t = 1/2.
  const VerifyReport report = verified_on(
      "cpu", {"mesh.shape=4", "fields.u={initial='0.1 + 2*sin(2*x)^2', rhs='u^2'}", "time.end=2"});
  EXPECT_EQ(report.status, RunStatus::blow_up);
  EXPECT_THAT(report.failure, HasSubstr("on 8 points"));
  EXPECT_EQ(report.estimates.at(0).digits, 0);
  EXPECT_EQ(report.estimates.at(0).limit, Limit::mesh);
}

}  // namespace
}  // namespace meshwave::detail
