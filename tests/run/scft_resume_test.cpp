#include <algorithm>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <meshwave/io/checksum.hpp>
#include <meshwave/mesh/error.hpp>

#include "support/devices.hpp"
#include "support/same_files.hpp"
#include "support/scft_runner.hpp"

namespace meshwave::detail {
namespace {

using Assignments = std::vector<std::string>;

const std::string lamellae = R"toml(
mesh.shape = 24
parameters = {chiN = 16, f = 0.5}
[scft]
phase = "lamellar"
monomers = {A = 1, B = 1}
chi = [["A", "B", "chiN"]]
polymers = [{blocks = [["A", "f"], ["B", "1 - f"]]}]
)toml";

const std::string short_sweep = "scft.sweep={to={chiN=20, f=0.45}, steps=4}";

/// Returns the unbroken run's report.
ScftReport expect_breaks_to_change_nothing(const Assignments& variant, int period,
                                           const std::string& device = "cpu") {
  SCOPED_TRACE(testing::PrintToString(variant));
  ScftRunner whole;
  ScftRunner broken;
  whole.device = broken.device = device;
  broken.period = period;
  ScftReport report = whole.run(lamellae, variant);
  broken.finish(lamellae, variant);
  EXPECT_GE(broken.stops, 2);
  expect_same_files(broken.out, whole.out);
  broken.finish(lamellae, variant);
  expect_same_files(broken.out, whole.out);
  EXPECT_THAT(broken.warnings, testing::Not(testing::Contains(testing::HasSubstr("goes on"))));
  return report;
}

class ScftResumeTest : public OnEachDevice {};
MESHWAVE_TEST_ON_EACH_DEVICE(ScftResumeTest);

TEST_P(ScftResumeTest, ABrokenSolveGivesTheBytesOfAnUnbrokenOne) {
  expect_breaks_to_change_nothing({"scft.tolerance=1e-5"}, GetParam() == "cpu" ? 1 : 5, GetParam());
}

TEST(ScftResume, SoDoOtherMixturesCellsAndHistories) {
  expect_breaks_to_change_nothing({"scft.history=3"}, 3);
  // The preconditioner keeps the fraction that an open species had at the start.
  expect_breaks_to_change_nothing(
      {"scft.polymers.0.mu=3", "scft.solvents=[{monomer='B', size=0.2, mu=-1}]"}, 4);
  expect_breaks_to_change_nothing(
      {"mesh.shape=[12,12]", "scft.phase=hexagonal", "scft.group=none", "scft.lattice=oblique",
       "scft.cell=[1.6,1.7,2.1]", "parameters.f=0.35", "scft.tolerance=1e-5"},
      7);
  expect_breaks_to_change_nothing(
      {"scft.cell=2", "scft.group=none", "scft.max_iterations=12",
       "scft.film={interface_thickness=0.3, excluded_thickness=0.4, chi_top={B=5}}"},
      5);
}

TEST(ScftResume, SoDoesASweep) {
  expect_breaks_to_change_nothing({short_sweep, "scft.tolerance=1e-4"}, 1);
  // Here every guess is good enough at once, so the run ends in an attempt's first iteration.
  expect_breaks_to_change_nothing({"scft.sweep={to={chiN=16.001}, steps=3}", "scft.tolerance=1e-3"},
                                  1);
}

TEST(ScftResume, SoDoesASweepWhoseStepsAreHalved) {
  const ScftReport report =
      expect_breaks_to_change_nothing({"scft.sweep={to={chiN=60, f=0.3}, steps=1}",
                                       "scft.tolerance=1e-4", "scft.max_iterations=16"},
                                      5);
  EXPECT_GT(report.snapshots, 2);
}

TEST(ScftResume, ALostStateOfASweepIsReported) {
  const Assignments sweep{short_sweep, "scft.tolerance=1e-4"};
  ScftRunner runner;
  runner.run(lamellae, sweep);
  std::filesystem::remove(runner.out / "snapshots/000001.h5");
  EXPECT_EQ(runner.run(lamellae, sweep).snapshots, 5);
  EXPECT_THAT(runner.warnings, testing::Contains(testing::HasSubstr("000001.h5 was written")));
}

TEST(ScftResume, ALargerLimitGivesTheBytesOfOneLongRun) {
  ScftRunner whole;
  whole.run(lamellae);
  ScftRunner extended;
  for (const int limit : {0, 1, 4, 9}) {
    ASSERT_EQ(extended.run(lamellae, {fmt::format("scft.max_iterations={}", limit)}).status,
              "not_converged");
  }
  const auto with_history = std::filesystem::file_size(extended.out / "checkpoint.h5");
  extended.run(lamellae);
  expect_same_files(extended.out, whole.out);
  EXPECT_LT(std::filesystem::file_size(extended.out / "checkpoint.h5"), with_history);
}

TEST(ScftResume, TheToleranceMayChangeEitherWay) {
  ScftRunner runner;
  const ScftReport first = runner.run(lamellae, {"scft.max_iterations=9"});
  const ScftReport wider =
      runner.run(lamellae, {fmt::format("scft.tolerance={}", 1.01 * first.residual)});
  EXPECT_EQ(wider.status, "done");
  EXPECT_EQ(wider.iterations, 9);
  EXPECT_NEAR(wider.residual, first.residual, 1e-12);
  const ScftReport tighter = runner.run(lamellae, {"scft.tolerance=1e-11"});
  EXPECT_LT(tighter.residual, 1e-11);
  EXPECT_EQ(read_rows(runner.out / "iterations.csv").size(), tighter.iterations + 1);
}

TEST(ScftResume, GoesOnOnAnotherDeviceOrFromTheFieldsAlone) {
  const double expected = ScftRunner().run(lamellae, {short_sweep}).free_energy;
  ScftRunner moved;
  moved.period = 50;
  ASSERT_GT(moved.run(lamellae, {short_sweep}).snapshots, 0);
  moved.period = 2;
  moved.device = "check";
  moved.run(lamellae, {short_sweep, "scft.memory=low"});

  const std::filesystem::path path = moved.out / "checkpoint.h5";
  const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDWR, H5P_DEFAULT);
  const hid_t order = H5Dopen2(file, "state/orbits.order", H5P_DEFAULT);
  const double another = 7;
  ASSERT_GE(H5Dwrite(order, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, &another), 0);
  ASSERT_GE(std::min(H5Dclose(order), H5Ldelete(file, "state/sweep.states", H5P_DEFAULT)), 0);
  ASSERT_GE(H5Fclose(file), 0);
  write_checksum(path);

  moved.period = 0;
  moved.device = "cpu";
  // The free energy is stationary but for incompressibility, so it errs by about the tolerance.
  EXPECT_NEAR(moved.run(lamellae, {short_sweep}).free_energy, expected, 1e-7);
  EXPECT_EQ(read_rows(moved.out / "states.csv").size(), 5);
}

TEST(ScftResume, TheColumnsOfASweepCannotChangePlaces) {
  ScftRunner runner;
  runner.period = 1;
  runner.run(lamellae, {short_sweep});
  EXPECT_THROW(runner.run(lamellae, {"scft.sweep={to={f=0.45, chiN=20}, steps=4}"}), InputError);
}

TEST(ScftResume, ACheckpointBroughtToAnotherRunLeavesItsResults) {
  ScftRunner first;
  first.run(lamellae);
  ScftRunner other;
  other.run(lamellae, {"parameters.chiN=17"});
  const std::string result = read_file(other.out / "final.h5");
  write_file(other.out / "checkpoint.h5", read_file(first.out / "checkpoint.h5"));
  EXPECT_THROW(other.run(lamellae), InputError);
  EXPECT_TRUE(read_file(other.out / "final.h5") == result);
}

TEST(ScftResume, AnExternalFieldWhoseFileHasChangedIsRefused) {
  ScftRunner source;
  source.run(lamellae, {"scft.max_iterations=0"});
  const std::string external =
      "scft.external.A={file='" + (source.out / "final.h5").string() + "', field='c_A'}";
  ScftRunner runner;
  runner.period = 2;
  runner.run(lamellae, {external});
  EXPECT_NO_THROW(runner.run(lamellae, {external}));
  source.run(lamellae);
  EXPECT_THAT(
      [&] { runner.run(lamellae, {external}); },
      testing::ThrowsMessage<InputError>(testing::ContainsRegex("scft.external.A.* has changed")));
}

TEST(ScftResume, AStartWhoseFileHasChangedIsRefused) {
  ScftRunner source;
  source.run(lamellae, {"scft.max_iterations=0"});
  const std::string start = "scft.start.file='" + (source.out / "final.h5").string() + "'";
  ScftRunner runner;
  runner.period = 2;
  runner.run(lamellae, {start});
  EXPECT_NO_THROW(runner.run(lamellae, {start}));
  source.run(lamellae);
  EXPECT_THAT([&] { runner.run(lamellae, {start}); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("has changed")));
}

/// The file was written once, by the first release, and must never be written again.
TEST(FormatOne, ItsCheckpointOfASweepResumes) {
  const std::string text = read_file(data_file("format_1/lamellae.toml"));
  ScftRunner resumed;
  write_file(resumed.out / "checkpoint.h5", read_file(data_file("format_1/scft_checkpoint.h5")));
  const ScftReport report = resumed.run(text);
  const ScftReport whole = ScftRunner().run(text);
  EXPECT_EQ(report.status, "done");
  EXPECT_FALSE(std::filesystem::exists(resumed.out / "snapshots/000000.h5"));
  EXPECT_NEAR(report.free_energy, whole.free_energy, 1e-8);
}

TEST(ScftResume, AnotherProblemIsRefusedByItsKey) {
  ScftRunner runner;
  runner.run(lamellae);
  for (const std::string change : {"parameters.chiN=17", "scft.history=4", "scft.norm=max"}) {
    EXPECT_THAT([&] { runner.run(lamellae, {change}); },
                testing::ThrowsMessage<InputError>(
                    testing::HasSubstr(change.substr(0, change.find('=')) + " was ")));
  }
}

}  // namespace
}  // namespace meshwave::detail
