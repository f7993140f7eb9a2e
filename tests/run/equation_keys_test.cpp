// Whole runs with walls, vectors, stored starts, error control and spectra.

#include <cmath>
#include <numbers>
#include <numeric>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <meshwave/io/read_input.hpp>
#include <meshwave/mesh/error.hpp>

#include "support/devices.hpp"
#include "support/runner.hpp"

namespace meshwave::detail {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// Free-slip rolls and a complex field that is zero at the walls. Each decays as exp(-2t).
const std::string channel = R"toml(
mesh = {shape = [12, 9], length = ["2*pi", "pi"], boundary = ["periodic", "neumann"]}
time = {end = 0.5, step = 0.25}
[define]
rolls = ["sin(x)*cos(y)*exp(-2*t)", "-cos(x)*sin(y)*exp(-2*t)"]
wave = "exp(I*x - 2*t)*sin(y)"
[fields]
u = {type = "vector", constraint = "solenoidal", initial = "rolls", rhs = "laplacian(u)"}
psi = {type = "complex", boundary = {y = "dirichlet"}, initial = "wave", rhs = "laplacian(psi)"}
[diagnostics]
u_error = "max(abs(u - rolls))"
psi_error = "max(abs(psi - wave))"
)toml";

/// u = 1/(1 + t).
const std::string quadratic_decay = R"toml(
mesh = {shape = 4, length = 1}
fields.u = {initial = 1, rhs = "-u^2"}
time = {end = 10, step = 0.125}
diagnostics = {u = "mean(u)"}
)toml";

class EquationKeys : public OnEachDevice {
 protected:
  EquationKeys() { first.device = second.device = GetParam(); }

  /// Starts a field from the end of the first run.
  std::string from_first(const std::string& field, const std::string& dataset) const {
    return fmt::format("fields.{}.initial={{file='{}', field='{}'}}", field,
                       (first.out / "final.h5").string(), dataset);
  }

  PdeRunner first;
  PdeRunner second;
};
MESHWAVE_TEST_ON_EACH_DEVICE(EquationKeys);

TEST_P(EquationKeys, AVectorIsSavedByComponentAtTheCentresOfCells) {
  first.run(channel);
  const SnapshotReader file(first.out / "final.h5");
  const std::vector<double> y = file.scale("u_y", 0);
  const std::vector<double> x = file.scale("u_y", 1);
  const std::vector<double> u_x = file.values("u_x");
  const std::vector<double> u_y = file.values("u_y");
  EXPECT_FALSE(file.has("u") || file.has("u_z"));
  for (int j = 0; j < 9; ++j) {
    EXPECT_DOUBLE_EQ(y[j], (j + 0.5) * std::numbers::pi / 9);
    for (int i = 0; i < 12; ++i) {
      EXPECT_NEAR(u_x[12 * j + i], std::sin(x[i]) * std::cos(y[j]) * std::exp(-1), 1e-14);
      EXPECT_NEAR(u_y[12 * j + i], -std::cos(x[i]) * std::sin(y[j]) * std::exp(-1), 1e-14);
    }
  }
}

TEST_P(EquationKeys, AStoredStartIsResampledInItsOwnSeries) {
  first.run(channel);
  second.earlier = EarlierRun::overwrite;
  for (const std::string shape : {"[12,9]", "[15,16]", "[8,6]"}) {
    const RunReport report =
        second.run(channel, {from_first("u", "u"), from_first("psi", "/fields/psi"),
                             "mesh.shape=" + shape, "time.start=0.5", "time.end=1"});
    EXPECT_THAT(report.diagnostics, Each(DoubleNear(0, 1e-14))) << shape;
  }
}

TEST_P(EquationKeys, AStoredStartThatDoesNotFitIsRefusedAndNothingIsLost) {
  first.run(channel);
  const auto expect_refusal = [](PdeRunner& runner, const std::vector<std::string>& assignments,
                                 const char* cause) {
    EXPECT_THAT([&] { runner.run(channel, assignments); },
                ThrowsMessage<InputError>(HasSubstr(cause)));
  };
  expect_refusal(second, {from_first("psi", "phi")}, "Did you mean \"psi\"?");
  expect_refusal(second, {from_first("psi", "psi"), "fields.psi.type=real"}, "is complex");
  expect_refusal(second,
                 {from_first("u", "u"), "mesh={shape=8, length=1}", "fields.psi.boundary=none"},
                 "is 2D");
  expect_refusal(second, {from_first("u", "u"), "mesh.length=[9,'pi']"}, "a box of length 6.28");
  EXPECT_FALSE(std::filesystem::exists(second.out));
  first.earlier = EarlierRun::overwrite;
  expect_refusal(first, {from_first("u", "u")}, "--overwrite would remove");
  EXPECT_TRUE(std::filesystem::exists(first.out / "final.h5"));
}

TEST(StoredStart, IsFoundBesideTheInputAndRecordedByItsWholePath) {
  PdeRunner runner;
  runner.run(quadratic_decay);
  std::string text = quadratic_decay;
  text.replace(text.find("initial = 1"), 11, "initial = {file = \"out/final.h5\"}");
  const Input input = parse_input(text, runner.scratch / "next.toml");
  const Input recorded = parse_input(input.text, "elsewhere/input.toml");
  EXPECT_TRUE(
      std::filesystem::equivalent(recorded.stored_starts.at(0).file, runner.out / "final.h5"));
}

TEST_P(EquationKeys, ErrorControlHitsTheOutputTimesAndErrsLessAtASmallerTolerance) {
  first.earlier = EarlierRun::overwrite;
  double last_error = 1;
  for (const double tolerance : {1e-3, 1e-5, 1e-7}) {
    const RunReport report =
        first.run(quadratic_decay,
                  {fmt::format("time.tolerance={}", tolerance), "time.step=5", "output.every=2.5"});
    const double error = std::abs(11 * report.diagnostics[0] - 1);
    EXPECT_LT(error, std::min(last_error, 10 * tolerance));
    EXPECT_GT(report.rejected_steps, 0);
    EXPECT_EQ(report.snapshots, 5);
    for (int i = 0; i < 5; ++i) EXPECT_EQ(first.snapshot(i).attribute("time"), 2.5 * i);
    last_error = error;
  }
}

TEST_P(EquationKeys, AConditionEndsUncheckedStepsAfterTheFirstThatMeetsIt) {
  // u falls to 0.3 at t = 2.33.
  const RunReport report =
      first.run(quadratic_decay, {"time.stop_when=mean(u) < 0.3", "time.tolerance=false"});
  EXPECT_EQ(report.status, RunStatus::done);
  EXPECT_TRUE(report.has_met_condition);
  EXPECT_EQ(report.time, 2.375);
  EXPECT_EQ(first.snapshot(1).attribute("time"), 2.375);
  EXPECT_EQ(SnapshotReader(first.out / "final.h5").attribute("time"), 2.375);
  EXPECT_EQ(read_rows(first.out / "diagnostics.csv").back()[0], 2.375);
}

TEST_P(EquationKeys, ASingleModeFillsItsShellWithItsMeanSquare) {
  const struct {
    const char* formula;
    std::size_t shell;
    double mean_square;
  } modes[] = {{"3", 0, 9}, {"cos(x)", 1, 0.5}, {"sin(2*y)", 2, 0.5}, {"2*cos(3*z)", 3, 2}};
  for (const int n : {8, 9}) {
    std::string text = fmt::format(
        "mesh = {{shape = [{0}, {0}, {0}], length = '2*pi'}}\ntime = {{end = 0, step = "
        "1}}\noutput.spectra = true\n",
        n);
    const auto add_field = [&](const std::string& name, const std::string& formula) {
      text += fmt::format("fields.{} = {{initial = '{}', rhs = 0}}\n", name, formula);
    };
    for (const auto& mode : modes) add_field(fmt::format("u{}", mode.shell), mode.formula);
    for (const std::string axis : {"x", "y", "z"}) add_field("top_" + axis, "cos(4*" + axis + ")");
    PdeRunner& runner = n == 8 ? first : second;
    runner.run(text);

    const auto expect_only = [&](const std::string& name, std::size_t shell, double mean_square) {
      const std::vector<double> shells = runner.snapshot(0).dataset("/spectra/" + name);
      EXPECT_NEAR(shells.at(shell), mean_square, 1e-14) << name;
      EXPECT_NEAR(std::reduce(shells.begin(), shells.end()), mean_square, 1e-14) << name;
    };
    for (const auto& mode : modes)
      expect_only(fmt::format("u{}", mode.shell), mode.shell, mode.mean_square);
    // On 8 points this is the Nyquist mode, whose values are all 1 or -1.
    for (const std::string axis : {"x", "y", "z"}) expect_only("top_" + axis, 4, n == 8 ? 1 : 0.5);
    EXPECT_DOUBLE_EQ(runner.snapshot(0).dataset("/coordinates/k").at(3), 3);
  }
}

TEST_P(EquationKeys, SpectraOfVectorsAndComplexFieldsBetweenWallsSumToTheMeanSquare) {
  const RunReport report =
      first.run(channel, {"output.spectra=true", "fields.u.initial=normal()",
                          "fields.psi.initial=normal() + I*uniform()", "time.end=0.001",
                          "diagnostics={u='mean(dot(u, u))', psi='mean(abs(psi)^2)'}"});
  std::vector<double> sums(2);
  for (const std::vector<double>& row : read_rows(first.out / "spectra.csv")) {
    for (int i = 0; i < 2 && row[0] > 0; ++i) sums[i] += row[2 + i];
  }
  EXPECT_THAT(sums, ElementsAre(DoubleNear(report.diagnostics[0], 1e-13),
                                DoubleNear(report.diagnostics[1], 1e-13)));
}

}  // namespace
}  // namespace meshwave::detail
