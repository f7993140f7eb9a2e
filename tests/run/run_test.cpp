#include <cmath>
#include <complex>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <meshwave/mesh/error.hpp>

#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/runner.hpp"
#include "support/snapshot_reader.hpp"

namespace meshwave::detail {
namespace {

using testing::AllOf;
using testing::AnyOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;
using testing::ThrowsMessage;

/// u = exp(-t) sin(x), which the method follows to rounding at any step.
const std::string heat = R"toml(
mesh = {shape = 8, length = "2*pi"}
fields.u = {initial = "sin(x)", rhs = "laplacian(u)"}
time = {end = 1, step = 0.3}
diagnostics = {peak = "max(u)"}
)toml";

class WholeRun : public OnEachDevice {
 protected:
  WholeRun() { runner.device = GetParam(); }
  PdeRunner runner;
};
MESHWAVE_TEST_ON_EACH_DEVICE(WholeRun);

TEST_P(WholeRun, EndsExactlyAtAnEndThatTheStepDoesNotFit) {
  const RunReport report = runner.run(heat);
  EXPECT_EQ(report.status, RunStatus::done);
  EXPECT_THAT(report.device, StartsWith(GetParam()));
  EXPECT_EQ(report.time, 1);
  EXPECT_EQ(report.steps, 4);
  EXPECT_THAT(files_in(runner.out),
              ElementsAre("checkpoint.h5", "diagnostics.csv", "final.h5", "images/diagnostics.png",
                          "images/u.000000.png", "images/u.000001.png", "input.toml", "run.nc",
                          "run.xdmf", "snapshots/000000.h5", "snapshots/000001.h5"));

  const SnapshotReader last(runner.out / "final.h5");
  EXPECT_EQ(last.attribute("time"), 1);
  EXPECT_EQ(last.attribute("step"), 4);
  for (std::size_t i = 0; i < 8; ++i) {
    EXPECT_NEAR(last.values("u")[i], std::exp(-1) * std::sin(last.scale("u", 0)[i]), 1e-14);
  }
  const auto rows = read_rows(runner.out / "diagnostics.csv");
  ASSERT_EQ(rows.size(), 5U);
  for (const auto& row : rows) EXPECT_NEAR(row[1], std::exp(-row[0]), 1e-14);
  EXPECT_THAT(rows.back(), ElementsAre(1, report.diagnostics[0]));
}

TEST_P(WholeRun, WritesAThousandAndOneSnapshotsAtWholeTimesWithAStepOfASixth) {
  const RunReport report =
      runner.run(heat, {"time={end=1000, step='1/6'}", "output.every=1", "fields.u.rhs=1"});
  EXPECT_EQ(report.steps, 6000);
  ASSERT_EQ(files_in(runner.out / "snapshots").size(), 1001U);
  for (int i = 0; i <= 1000; ++i) {
    const SnapshotReader snapshot = runner.snapshot(i);
    ASSERT_EQ(snapshot.attribute("time"), i);
    ASSERT_EQ(snapshot.attribute("step"), 6 * i);
    // u(0) = t. Each of 6000 additions rounds by at most half of 1.1e-13.
    ASSERT_NEAR(snapshot.values("u")[0], i, 4e-10);
  }
}

TEST_P(WholeRun, SnapshotValuesMatchTheirCoordinatesOnAnUnevenMesh) {
  runner.run(heat, {"mesh={shape=[4,6,10], length=[1,2.5,7], origin=[-1,0.5,2]}",
                    "fields.u={initial='x + 10*y + 100*z', rhs=0}",
                    "fields.w={type='complex', initial='x + I*y*z', rhs=0}"});
  const SnapshotReader last(runner.out / "final.h5");
  ASSERT_THAT(last.shape("u"), ElementsAre(10, 6, 4));
  const std::vector<double> u = last.values("u");
  const std::vector<std::complex<double>> w = last.complex_values("w");
  EXPECT_THAT(last.scale("w", 2), ElementsAre(-1, -0.75, -0.5, -0.25));
  EXPECT_DOUBLE_EQ(last.scale("w", 1).back(), 0.5 + 2.5 * 5 / 6);
  EXPECT_DOUBLE_EQ(last.scale("w", 0).back(), 8.3);

  std::size_t i = 0;
  for (const double z : last.scale("u", 0)) {
    for (const double y : last.scale("u", 1)) {
      for (const double x : last.scale("u", 2)) {
        // Rounding in one round trip of values below 1000.
        ASSERT_NEAR(u[i], x + 10 * y + 100 * z, 1e-11);
        ASSERT_LT(std::abs(w[i++] - std::complex(x, y * z)), 1e-11);
      }
    }
  }
  EXPECT_EQ(i, 240U);
}

TEST_P(WholeRun, KeepsToTheStartThePrecisionAndTheOutputThatWereAskedFor) {
  runner.run(heat, {"time={start=2, end=3, step=0.1}", "numerics.precision=single",
                    "fields.clock={initial='t', rhs=1}", "output.fields=[clock]",
                    "output.diagnostics_every=0.25"});
  const SnapshotReader last(runner.out / "final.h5");
  EXPECT_FALSE(last.has("u"));
  EXPECT_EQ(last.bytes_per_value("clock"), 4U);
  EXPECT_NEAR(last.values("clock")[0], 3, 1e-5);  // a dozen steps in single precision

  std::vector<double> times;
  for (const auto& row : read_rows(runner.out / "diagnostics.csv")) times.push_back(row[0]);
  EXPECT_THAT(times, ElementsAre(2, 2.25, 2.5, 2.75, 3));
}

TEST_P(WholeRun, TheRecordedInputRerunsToTheSameBytes) {
  runner.run(heat, {"fields.w={initial='normal()', rhs='laplacian(w) - w^3 + a'}",
                    "fields.a={initial='uniform()', rhs='-w*a'}", "diagnostics.b=mean(w*a)",
                    "numerics.seed=7", "time.step=1/30", "mesh.shape=[12,10]"});
  PdeRunner again;
  again.device = GetParam();
  again.run(read_file(runner.out / "input.toml"));
  for (const char* name : {"final.h5", "diagnostics.csv"}) {
    EXPECT_TRUE(read_file(runner.out / name) == read_file(again.out / name)) << name;
  }
}

TEST_P(WholeRun, ABlowUpStopsSoonNamesTheFieldAndKeepsOnlyFiniteOutput) {
  // du/dt = u^2 from 1 is infinite at t = 1.
  const RunReport report = runner.run(
      heat, {"fields.hot={initial=1, rhs='hot^2'}", "diagnostics.peak=max(hot)", "time.end=100",
             "time.step=0.01", "output={every=0.75, diagnostics_every=0.75}"});
  EXPECT_EQ(report.status, RunStatus::blow_up);
  EXPECT_THAT(report.failure, HasSubstr("\"hot\""));
  EXPECT_GT(report.time, 1);
  EXPECT_LT(report.time, 1.4);  // before the next output, at 1.5
  EXPECT_THAT(files_in(runner.out),
              ElementsAre("diagnostics.csv", "images/diagnostics.png", "images/hot.000000.png",
                          "images/hot.000001.png", "images/u.000000.png", "images/u.000001.png",
                          "input.toml", "run.nc", "run.xdmf", "snapshots/000000.h5",
                          "snapshots/000001.h5"));
  const auto rows = read_rows(runner.out / "diagnostics.csv");
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_NEAR(rows[1][1], 4, 1e-5);  // fourth order at a step of 0.01
}

TEST(Run, ThatEndsAtItsStartWritesTheStartOnce) {
  PdeRunner runner;
  EXPECT_EQ(runner.run(heat, {"time.end=0"}).steps, 0);
  EXPECT_THAT(files_in(runner.out),
              ElementsAre("checkpoint.h5", "diagnostics.csv", "final.h5", "images/diagnostics.png",
                          "images/u.000000.png", "input.toml", "run.nc", "run.xdmf",
                          "snapshots/000000.h5"));
  EXPECT_EQ(read_rows(runner.out / "diagnostics.csv").size(), 1U);
}

TEST(Run, BadInputIsNamedAndMakesNoFolder) {
  for (const std::string assignment :
       {"fields.u.rhs=laplacian(v)", "fields.u.rhs=u +", "fields.u.rhs=I*u",
        "fields.u.initial=log(x)", "diagnostics.peak=u", "execution.device=gpu",
        "mesh.shape=[2e9,2e9,2e9]"}) {
    PdeRunner runner;
    EXPECT_THAT([&] { runner.run(heat, {assignment}); },
                ThrowsMessage<InputError>(
                    StartsWith("--set " + assignment.substr(0, assignment.find('=')))));
    EXPECT_FALSE(std::filesystem::exists(runner.out)) << assignment;
  }
}

TEST(Run, ABlockThatTheDeviceCannotRunMakesNoFolder) {
  PdeRunner runner;
  runner.device = "check";
  EXPECT_THAT([&] { runner.run(heat, {"execution.block=2048"}); },
              ThrowsMessage<LaunchError>(StartsWith("--set execution.block")));
  EXPECT_FALSE(std::filesystem::exists(runner.out));
}

TEST(Run, OverwritesAnEarlierOneOnlyWhenAskedAndOnlyWithGoodInput) {
  PdeRunner runner;
  runner.run(heat, {"output.every=0.1"});
  const auto earlier = files_in(runner.out);
  EXPECT_THROW(runner.run(heat), InputError);

  runner.earlier = EarlierRun::overwrite;
  EXPECT_THROW(runner.run(heat, {"fields.u.rhs=unknown"}), InputError);
  EXPECT_EQ(files_in(runner.out), earlier);
  runner.run(heat);
  EXPECT_THAT(files_in(runner.out / "snapshots"), ElementsAre("000000.h5", "000001.h5"));
}

/// d(field)/dt = -rate field from 3, with the rate, 2, on line 3 and the field on line 4.
std::string decay(const std::string& field, const std::string& rate) {
  return fmt::format(R"toml(mesh = {{shape = 4, length = 1}}
    time = {{end = 1, step = 0.1}}
    parameters.{1} = 2
    fields.{0} = {{initial = 3, rhs = "-{1}*{0}"}}
    diagnostics.level = "mean({0})")toml",
                     field, rate);
}

TEST(UsersName, MeansWhatTheUserSaidEvenIfItIsFamous) {
  for (const char* name : {"E", "e", "gamma", "lambda", "dx", "hx", "κ"}) {
    for (const std::string& text : {decay(name, "k"), decay("u", name)}) {
      EXPECT_NEAR(PdeRunner().run(text).diagnostics[0], 3 * std::exp(-2), 1e-14) << text;
    }
  }
}

TEST(UsersName, ThatHidesABuiltInGetsOneWarningWithItsLine) {
  PdeRunner runner;
  runner.run(decay("E", "gamma"));
  EXPECT_THAT(runner.warnings, IsEmpty());
  runner.earlier = EarlierRun::overwrite;
  runner.run(decay("u", "dx"));
  EXPECT_THAT(runner.warnings, ElementsAre(StartsWith("in.toml:3: parameters.dx")));
}

TEST(UsersName, ThatIsReservedOrTakenIsRefusedWithItsLine) {
  for (const char* name : {"I", "t", "pi", "x", "z"}) {
    EXPECT_THAT([&] { PdeRunner().run(decay("u", name)); },
                ThrowsMessage<InputError>(AllOf(StartsWith("in.toml:3:"), HasSubstr("reserved"))));
    EXPECT_THAT([&] { PdeRunner().run(decay(name, "k")); },
                ThrowsMessage<InputError>(AllOf(StartsWith("in.toml:4:"), HasSubstr("reserved"))));
  }
  EXPECT_THAT([] { PdeRunner().run(decay("u", "u")); },
              ThrowsMessage<InputError>(AnyOf(StartsWith("in.toml:3:"), StartsWith("in.toml:4:"))));
}

}  // namespace
}  // namespace meshwave::detail
