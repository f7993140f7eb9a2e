// Stages and scans: what they give, what they refuse, and how they resume.

#include <cmath>
#include <numbers>
#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <meshwave/mesh/error.hpp>

#include "support/runner.hpp"

namespace meshwave::detail {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

const std::string in_stages = R"toml(
  mesh = {shape = 4, length = 1}
  parameters.rate = 1
  fields.u = {initial = 0, rhs = "rate"}
  time.step = 0.125
  diagnostics = {u = "mean(u)", rate = "rate", age = "t - t_stage", sum = "time_integral(rate)"}
  output = {diagnostics_every = 1, images = false}
  [[stages]]
  prepare = true
  duration = 100
  time.stop_when = "t >= 3"
  [[stages]]
  duration = 1.5
  parameters.rate = 2
  [[stages]]
  duration = 1
  fields.u.initial = "10*u"
)toml";

TEST(Stages, CarryFieldsAndIntegralsButNoKeys) {
  PdeRunner runner;
  runner.run(in_stages);
  const auto row = [](const std::vector<double>& values) {
    return testing::Pointwise(DoubleNear(1e-4), values);
  };
  // The moment of stopping is found to a small share of a step.
  EXPECT_THAT(read_rows(runner.out / "diagnostics.csv"),
              ElementsAre(row({0, 3, 2, 0, 0}), row({1, 5, 2, 1, 2}), row({1.5, 6, 2, 1.5, 3}),
                          row({2, 60.5, 1, 0.5, 3.5}), row({2.5, 61, 1, 1, 4})));
}

TEST(Stages, RefuseWhatAllMustShare) {
  for (const auto& [setting, cause] : {std::pair("time.end=3", "stages say how long"),
                                       {"stages.1.mesh.shape=8", "Move this out"},
                                       {"stages.2.prepare=true", "only the first stages"},
                                       {"stages.1.parameters.rat=1", "Did you mean"},
                                       {"mesh.length=rate", "changes the mesh"}}) {
    EXPECT_THAT([own = setting] { PdeRunner().run(in_stages, {own}); },
                ThrowsMessage<InputError>(HasSubstr(cause)));
  }
}

class ScanRunner : public PdeRunner {
 public:
  /// u' = a u^2 + b, with a random number that only the diagnostic `draw` sees.
  static constexpr const char* text = R"toml(
    mesh = {shape = 4, length = 1}
    parameters = {a = 0, b = 0, own = "uniform()"}
    fields.u = {initial = 1, rhs = "a*u^2 + b"}
    time = {end = 1, tolerance = 1e-9}
    scan = {parameters = {a = [0, -1], b = [0, 2]}, seeds = 2}
    diagnostics = {u = "mean(u)", draw = "own"}
    output.images = false
    execution.threads = 2)toml";

  Record scan(const Settings& settings = {}) {
    return report_of(*simulation_of(document_of(text, settings), {}));
  }
  std::filesystem::path member(int number) const {
    return out / fmt::format("members/{:06}", number);
  }
};

TEST(Scan, RunsTheLastKeyFastestAndAveragesOverSeeds) {
  ScanRunner runner;
  const Record report = runner.scan();
  const double root = std::numbers::sqrt2;
  const std::vector<double> exact{1, 3, 0.5, root * std::tanh(root + std::atanh(1 / root))};
  const auto draw = [](const char* seed) {
    return ScanRunner().scan({"scan=false", seed})["diagnostics"]["draw"].number();
  };
  const double first = draw("numerics.seed=0");
  const double second = draw("numerics.seed=1");
  ASSERT_NE(first, second);
  ASSERT_EQ(report["scan"].items().size(), exact.size());
  for (std::size_t i = 0; const Record& each : report["scan"].items()) {
    EXPECT_NEAR(each["diagnostics"]["u"].number(), exact[i++], 1e-8);
    EXPECT_DOUBLE_EQ(each["diagnostics"]["draw"].number(), (first + second) / 2);
    EXPECT_NEAR(each["standard_errors"]["draw"].number(), std::abs(first - second) / 2, 1e-15);
  }
}

TEST(Scan, GoesOnAfterAFailureAndResumesOnlyWhatIsLeft) {
  ScanRunner runner;
  const Settings settings{"scan={parameters = {a = [2, 0, -1]}}"};
  const Record report = runner.scan(settings);
  EXPECT_EQ(report["status"].text(), "blow_up");
  EXPECT_EQ(report["failures"].items().size(), 1U);
  EXPECT_NEAR(report["diagnostics"]["u"].number(), 0.5, 1e-8);

  const auto written = last_write_time(runner.member(1) / "final.h5");
  const std::string last = read_file(runner.member(2) / "final.h5");
  remove_all(runner.member(2));
  remove(runner.member(1) / "checkpoint.h5");
  runner.earlier = EarlierRun::resume;
  runner.scan(settings);
  EXPECT_EQ(last_write_time(runner.member(1) / "final.h5"), written);
  EXPECT_TRUE(read_file(runner.member(2) / "final.h5") == last);
}

TEST(Scan, OverwritesItsMembersButKeepsAUsersFile) {
  ScanRunner runner;
  runner.scan();
  write_file(runner.member(7) / "notes.txt", "mine");
  const std::filesystem::path members = runner.out / "members";
  write_file(members / "notes.txt", "mine");
  copy(runner.member(0), members / "best", std::filesystem::copy_options::recursive);
  create_directory_symlink(members / "best", runner.member(9));
  runner.earlier = EarlierRun::overwrite;
  runner.scan({"scan={seeds = 2}"});
  EXPECT_FALSE(exists(runner.member(2)));
  EXPECT_THAT(files_in(members / "previous"), ElementsAre("000007/notes.txt"));
  EXPECT_TRUE(exists(members / "notes.txt") && exists(runner.member(9) / "final.h5"));
}

TEST(Scan, RefusesAParameterThatIsUnknownOrChangesTheMesh) {
  EXPECT_THAT([] { ScanRunner().scan({"scan.parameters={onw = [1]}"}); },
              ThrowsMessage<InputError>(HasSubstr("Did you mean")));
  EXPECT_THAT([] { ScanRunner().scan({"scan.parameters.a=['2*b']"}); },
              ThrowsMessage<InputError>(HasSubstr("scanned too")));
  EXPECT_THAT([] { ScanRunner().scan({"mesh.length=1 + b"}); },
              ThrowsMessage<InputError>(HasSubstr("changes the mesh")));
}

}  // namespace
}  // namespace meshwave::detail
