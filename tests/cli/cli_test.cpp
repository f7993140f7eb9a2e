#include <cmath>
#include <string>
#include <utility>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/files.hpp"
#include "support/program.hpp"

namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

/// A folder that holds heat.toml, whose solution is exp(-t) sin(x).
class Cli : public testing::Test {
 protected:
  Cli() {
    write_file(folder / "heat.toml", R"toml(mesh = {shape = 8, length = "2*pi"}
      fields.u = {initial = "sin(x)", rhs = "laplacian(u)"}
      time = {end = 1, step = 0.25}
      diagnostics = {peak = "max(u)", level = "mean(u)"})toml");
  }
  Outcome meshwave(const std::string& arguments) const { return run_program(arguments, folder); }

  ScratchFolder folder;
};

TEST_F(Cli, RunNamesTheDeviceAndTheFolderAndPrintsTheDiagnostics) {
  const Outcome run = meshwave("run heat.toml --device cpu");
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.out, StartsWith("peak  = 0.367879441171\nlevel = "));
  EXPECT_THAT(run.err,
              AllOf(HasSubstr("Device: cpu"), HasSubstr("heat.out"), Not(HasSubstr("\r"))));
  EXPECT_THAT(read_file(folder / "heat.out/diagnostics.csv"), StartsWith("time,peak,level\n0,"));
}

TEST_F(Cli, RunWithJsonPrintsOneObjectInFullPrecision) {
  const Outcome run = meshwave("run --set time.end=2 heat.toml --json --out 'a b' --device check");
  EXPECT_EQ(run.status, 0);
  const auto report = run.json();
  EXPECT_EQ(report.at("status"), "done");
  EXPECT_EQ(report.at("device"), "check");
  EXPECT_EQ(report.at("time"), 2.0);
  EXPECT_EQ(report.at("steps"), 8);
  for (const char* phase : {"setup", "stepping", "output"}) {
    EXPECT_TRUE(report.at("seconds").at(phase).is_number_float());
  }
  EXPECT_EQ(report.at("diagnostics").begin().key(), "peak");
  const double peak = report.at("diagnostics").at("peak");
  EXPECT_NEAR(peak, std::exp(-2), 1e-15);
  EXPECT_EQ(peak, read_rows(folder / "a b/diagnostics.csv").back()[1]);
}

TEST_F(Cli, AProfileAccountsForAllTheTimeAndChangesNoResult) {
  const std::string command = "run heat.toml --overwrite --device check --set fields.u.rhs=-u^3";
  const auto report = meshwave(command + " --json --profile").json();
  EXPECT_EQ(report.at("diagnostics"), meshwave(command + " --json").json().at("diagnostics"));
  double untold = 0;
  for (const double seconds : report.at("seconds")) untold += seconds;
  int passes = 0;
  for (const auto& part : report.at("profile").at("parts")) {
    untold -= part.at("seconds").get<double>();
    if (part.at("name").get<std::string>().starts_with("pass") && part.at("bytes") > 0) ++passes;
  }
  EXPECT_NEAR(untold, 0, 1e-12);
  EXPECT_EQ(passes, 9) << "four round trips";
  EXPECT_THAT(meshwave(command + " --profile").err, HasSubstr("of triad"));
}

TEST_F(Cli, QuietLeavesOnlyWarnings) {
  const Outcome plain = meshwave("run heat.toml --quiet");
  EXPECT_EQ(plain.status, 0);
  EXPECT_EQ(plain.out + plain.err, "");
  EXPECT_THAT(
      meshwave("run heat.toml --quiet --out b --set parameters.erf=1 --set time.end=erf").err,
      StartsWith("warning: --set parameters.erf"));
}

TEST_F(Cli, FlagsWinOverKeysAndAreRecorded) {
  const Outcome run = meshwave(
      "run heat.toml --json --device check --threads 1 --block 64 --set execution.device=cpu "
      "--out flag --set output.directory=key");
  EXPECT_EQ(run.json().at("device"), "check");
  EXPECT_THAT(read_file(folder / "flag/input.toml"),
              HasSubstr("[execution]\ndevice = \"check\"\nthreads = 1\nblock = 64\n"));
}

TEST_F(Cli, BadUsageOrInputExitsWithTwoAndWritesNothing) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "a command is missing"},
      {"rnu heat.toml", "Did you mean \"run\"?"},
      {"heat.toml", "meshwave run heat.toml"},
      {"verify heat.toml --set fields.u.noise.variance=1", "draws other noise"},
      {"verify heat.toml --set diagnostics={}", "no diagnostics"},
      {"explain heat.toml --set 'fields.u.initial={file=\"heat.toml\"}'", "cannot read it as HDF5"},
      {"run", "FILE is required"},
      {"run absent.toml", "absent.toml: cannot read"},
      {"run heat.toml --resume --overwrite", "--resume cannot go with --overwrite"},
      {"run heat.toml --overwirte", "Did you mean \"--overwrite\"?"},
      {"run heat.toml --set time.end=1 time.step=1", "a --set of its own"},
      {"run heat.toml --set time.stpe=1", "Did you mean \"time.step\"?"},
      {"run heat.toml --set fields.u.rhs=v", "--set fields.u.rhs"},
      {"run heat.toml --threads 0", "--threads: expected a whole number"},
      {"run heat.toml --block 0", "--block: "},
      {"run heat.toml --device gpu", "--device: "},
      {"run heat.toml --out heat.toml", "not a folder"},
      {"run heat.toml --out ''", "--out"},
      {"explain heat.toml --set fields.u.rhs=v", "--set fields.u.rhs"},
      {"example cahn_hiliard", "Did you mean \"cahn_hilliard\"?"}};
  for (const auto& [arguments, cause] : cases) {
    const Outcome outcome = meshwave(arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, AllOf(StartsWith("error: "), HasSubstr(cause)));
    EXPECT_EQ(outcome.out, "");
  }
  EXPECT_FALSE(std::filesystem::exists(folder / "heat.out"));
  EXPECT_EQ(meshwave("run absent.toml --json").json().at("status"), "bad_input");
}

TEST_F(Cli, AUsedFolderNeedsOverwrite) {
  ASSERT_EQ(meshwave("run heat.toml").status, 0);
  EXPECT_EQ(meshwave("run heat.toml").status, 2);
  const std::string recorded = read_file(folder / "heat.out/input.toml");
  EXPECT_EQ(meshwave("run heat.out/input.toml --out heat.out --overwrite").status, 0);
  EXPECT_EQ(read_file(folder / "heat.out/input.toml"), recorded);
}

TEST_F(Cli, ABlowUpExitsWithOneAndStillPrintsItsObject) {
  const Outcome run = meshwave("run heat.toml --json --set fields.u.rhs=u^2 --set time.end=50");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, AllOf(HasSubstr("\"u\""), HasSubstr("t = ")));
  EXPECT_EQ(run.json().at("status"), "blow_up");
  EXPECT_LT(run.json().at("time"), 50);
  EXPECT_TRUE(std::filesystem::exists(folder / "heat.out/snapshots/000000.h5"));
}

TEST_F(Cli, AFileThatCannotBeWrittenExitsWithOneAndLeavesNoPart) {
  // A limit on the size of files stands in for a full disk. The two meshes meet it in HDF5's
  // buffered and direct writes.
  for (const char* shape : {"8", "65536"}) {
    const Outcome run =
        run_program(fmt::format("run heat.toml --quiet --overwrite --set mesh.shape={}", shape),
                    folder, "trap '' XFSZ; ulimit -f 2");
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.err, AllOf(HasSubstr("000000.h5: cannot write: File too large"),
                               Not(HasSubstr("HDF5"))));
    EXPECT_THAT(files_in(folder / "heat.out"), ElementsAre("diagnostics.csv", "input.toml"));
  }
}

TEST_F(Cli, ADeviceAskedForByNameIsNeverSwapped) {
  const Outcome run = meshwave("run heat.toml --device cuda:99 --json");
  EXPECT_EQ(run.status, 1);
  EXPECT_EQ(run.json().at("status"), "failed");
  EXPECT_FALSE(std::filesystem::exists(folder / "heat.out"));
}

TEST_F(Cli, ExplainShowsTheSplitAndTheCostAndWritesNothing) {
  meshwave("example Cahn-Hilliard > ch.toml");
  const auto explanation = meshwave("explain ch.toml --json --device check").json();
  EXPECT_EQ(explanation.at("transforms_per_step"), 8);
  EXPECT_GT(explanation.at("memory_bytes"), 256 * 256 * 8);
  EXPECT_THAT(explanation.at("fields").at("c").at("stiff").get<std::string>(),
              Not(HasSubstr("^3")));
  EXPECT_THAT(explanation.at("fields").at("c").at("explicit").get<std::string>(), HasSubstr("c^3"));
  EXPECT_FALSE(explanation.at("launches").empty());
  EXPECT_THAT(meshwave("explain ch.toml").out, HasSubstr("8 transforms a step"));
  EXPECT_THAT(files_in(folder.path()), ElementsAre("ch.toml", "heat.toml"));
}

TEST_F(Cli, RunSaysWhyItEndedAndHowManyStepsWereRejected) {
  const std::string arguments =
      "run heat.toml --overwrite --set 'time.stop_when=max(u)<0.5' --set fields.u.rhs=-u^3 "
      "--set mesh.shape=128 --set time.end=9 --set time.step=2 --set time.tolerance=1e-5";
  EXPECT_THAT(meshwave(arguments).err,
              AllOf(HasSubstr("time.stop_when holds"), HasSubstr("and rejected")));
  const auto report = meshwave(arguments + " --json").json();
  EXPECT_EQ(report.at("status"), "done");
  EXPECT_EQ(report.at("stopped_by_condition"), true);
  EXPECT_GT(report.at("rejected_steps"), 0);
}

TEST_F(Cli, VerifyShowsTheDigitsThatHoldAndWritesNothing) {
  const std::string arguments = "verify heat.toml --set fields.u.stiff=0 --set time.step=0.02";
  const Outcome verify = meshwave(arguments);
  EXPECT_EQ(verify.status, 0);
  EXPECT_THAT(verify.out, AllOf(HasSubstr("0.367879"), HasSubstr("limited by"), HasSubstr("zero")));
  const auto report = meshwave(arguments + " --json --device check --threads 1").json();
  EXPECT_EQ(report.at("status"), "done");
  EXPECT_EQ(report.at("diagnostics").at("peak").at("limited_by"), "step");
  EXPECT_EQ(report.at("diagnostics").at("level").at("zero"), true);
  EXPECT_THAT(files_in(folder.path()), ElementsAre("heat.toml"));

  EXPECT_EQ(meshwave("verify heat.toml --set fields.u.rhs=u^2 --set time.end=50").status, 1);
  meshwave("example gyroid > gyroid.toml");
  EXPECT_THAT(meshwave("verify gyroid.toml --set scft.phase=lamellar --set mesh.shape=32").out,
              HasSubstr("cell_a"));
}

TEST_F(Cli, DevicesListsEachKindAndTheOneThatAutoTakes) {
  EXPECT_THAT(meshwave("devices").out,
              AllOf(StartsWith("cpu"), HasSubstr("\ncuda"), HasSubstr("\ncheck")));
  EXPECT_EQ(meshwave("devices --json").json().at("auto"),
            meshwave("run heat.toml --json").json().at("device"));
}

TEST_F(Cli, HelpAndVersionGoToStandardOutput) {
  for (const auto& [arguments, text] : {std::pair{"--version", "meshwave " MESHWAVE_VERSION},
                                        {"--help", "explain"},
                                        {"run --help", "--set KEY=VALUE"}}) {
    const Outcome outcome = meshwave(arguments);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, HasSubstr(text));
    EXPECT_THAT(outcome.err, IsEmpty());
  }
  EXPECT_EQ(meshwave("example gray_scott > /dev/full").status, 1);
}

}  // namespace
