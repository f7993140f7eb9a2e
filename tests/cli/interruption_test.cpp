#include <random>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/process.hpp"
#include "support/program.hpp"
#include "support/same_files.hpp"
#include "support/snapshot_reader.hpp"

namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

class InterruptionTest : public testing::Test {
 protected:
  InterruptionTest() {
    write_file(folder / "in.toml", R"toml(
      mesh = {shape = [24, 20], length = 20}
      time = {end = 60, step = 0.05}
      diagnostics = {spread = "mean(c^2)"}
      output = {every = 1, diagnostics_every = 0.1, spectra = true, images = false}
      execution = {device = "cpu", threads = 1}
      [fields.c]
      initial = "0.1*normal()"
      rhs = "laplacian(c^3 - c - laplacian(c))"
      noise = {variance = 1e-3, conserved = true}
    )toml");
  }

  bool has(const std::string& file) const { return fs::exists(folder / file); }

  ScratchFolder folder;
  const std::string endless = "run in.toml --set time.end=1e9 ";
};

TEST_F(InterruptionTest, ALostPipeLeavesACheckpointAndStatusThree) {
  const std::string reader = "mkfifo pipe; head -2 pipe >/dev/null & env --default-signal \\";
  EXPECT_EQ(run_program(endless + ">pipe 2>&1", folder, reader).status, 3);
  EXPECT_TRUE(has("in.out/checkpoint.h5"));
}

TEST_F(InterruptionTest, FiftyKillsLoseNothing) {
  const std::string run = "run in.toml --resume --set checkpoint.every=0.002s ";
  ASSERT_EQ(run_program(run + "--out whole", folder).status, 0);

  std::mt19937 random(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the moments must repeat
  const auto rows = [&] {
    std::error_code absent;
    return fs::file_size(folder / "in.out/diagnostics.csv", absent);
  };
  for (int kills = 0, snapshot = 0; kills < 50; ++snapshot) {
    // On a fast machine the run may end first, and is then begun again.
    if (has("in.out/final.h5") || snapshot > 60) {
      fs::remove_all(folder / "in.out");
      snapshot = 0;
    }
    RunningProgram program(run, folder);
    const auto before = rows();
    // One kill in five comes while it starts and tidies up, and the others while it steps or
    // writes.
    const bool is_early = random() % 5 == 0;
    program.runs_until([&] {
      return is_early ||
             (rows() != before && has(fmt::format("in.out/snapshots/{:06}.h5", snapshot)));
    });
    std::this_thread::sleep_for(std::chrono::microseconds(random() % (is_early ? 40'000 : 4'000)));
    const int status = program.end_with(SIGKILL);
    ASSERT_THAT(status, testing::AnyOf(0, 128 + SIGKILL)) << program.errors();
    kills += status != 0 ? 1 : 0;
    for (const std::string& name :
         has("in.out") ? files_in(folder / "in.out") : std::set<std::string>()) {
      if (!name.ends_with(".h5")) continue;
      ASSERT_EQ(SnapshotReader(folder / "in.out" / name).values("c").size(), 24 * 20) << name;
    }
  }

  ASSERT_EQ(run_program(run, folder).status, 0);
  expect_same_files(folder / "in.out", folder / "whole");
}

TEST_F(InterruptionTest, ASignalLeavesACheckpointAndStatusThree) {
  double reached = 0;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU}) {
    RunningProgram program(endless + "--resume", folder);
    const std::string next =
        fmt::format("in.out/snapshots/{:06}.h5", static_cast<int>(reached) + 2);
    ASSERT_TRUE(program.runs_until([&] { return has(next); }));
    EXPECT_EQ(program.end_with(signal), 3);
    EXPECT_THAT(program.errors(), AllOf(HasSubstr("on a signal"), HasSubstr("--resume")));
    const double time = SnapshotReader(folder / "in.out/checkpoint.h5").attribute("time");
    EXPECT_GT(time, std::exchange(reached, time));
    EXPECT_FALSE(has("in.out/final.h5"));
  }
}

TEST_F(InterruptionTest, UnderNohupAHangUpChangesNothing) {
  RunningProgram program(endless, folder, "nohup");
  ASSERT_TRUE(program.runs_until([&] { return has("in.out/snapshots/000000.h5"); }));
  kill(program.id(), SIGHUP);
  const std::size_t next = files_in(folder / "in.out/snapshots").size() + 2;
  EXPECT_TRUE(
      program.runs_until([&] { return has(fmt::format("in.out/snapshots/{:06}.h5", next)); }));
}

TEST_F(InterruptionTest, ALimitOnProcessorTimeLeavesACheckpoint) {
  const std::string quiet = "--set output.every=1e8 --set output.diagnostics_every=1e8";
  EXPECT_EQ(run_program(endless + quiet, folder, "ulimit -t 3").status, 3);
  EXPECT_TRUE(has("in.out/checkpoint.h5"));
}

TEST_F(InterruptionTest, NoFileTakesThePlaceOfAClosedStream) {
  const std::string run = "run in.toml --set time.end=1 --out ";
  ASSERT_EQ(run_program(run + "open", folder).status, 0);
  for (const char* streams : {">&- 2>&-", "<&- 2>&-", "<&- >&- 2>&-", ">&-", "2>&-"}) {
    EXPECT_EQ(run_program(run + "closed --overwrite " + streams, folder).status, 0) << streams;
    expect_same_files(folder / "closed", folder / "open");
  }
}

TEST_F(InterruptionTest, TheWallLimitStopsARunAfterAtLeastOneStep) {
  for (const int steps : {1, 2}) {
    const Outcome outcome =
        run_program(endless + "--resume --json --set checkpoint.wall_limit=1e-6s", folder);
    EXPECT_EQ(outcome.status, 3);
    EXPECT_EQ(outcome.json()["status"], "stopped");
    EXPECT_EQ(outcome.json()["steps"], steps);
  }
}

TEST_F(InterruptionTest, TwoRunsCannotShareAFolder) {
  RunningProgram first(endless, folder);
  ASSERT_TRUE(first.runs_until([&] { return has("in.out/snapshots/000000.h5"); }));
  for (const std::string flag : {"--resume", "--overwrite", ""}) {
    const Outcome second = run_program(endless + flag, folder);
    EXPECT_EQ(second.status, 2);
    EXPECT_THAT(second.err, HasSubstr("in use by another run"));
  }
  EXPECT_EQ(first.end_with(SIGKILL), 128 + SIGKILL);
  EXPECT_EQ(run_program("run in.toml --overwrite --set time.end=1", folder).status, 0);
}

TEST_F(InterruptionTest, AFailedWriteLeavesTheLastCheckpoint) {
  const std::string run =
      "run in.toml --resume --set output.spectra=false --set output.netcdf=false --set time.end=";
  ASSERT_EQ(run_program(run + "1", folder).status, 0);
  const std::string checkpoint = read_file(folder / "in.out/checkpoint.h5");
  const std::size_t snapshot_bytes = fs::file_size(folder / "in.out/final.h5");
  ASSERT_GT(checkpoint.size(), snapshot_bytes + 1024);

  // As on a full disk, writes fail: first a snapshot's, and then only the checkpoint's.
  for (const std::size_t room : {snapshot_bytes / 2, snapshot_bytes + 512}) {
    const Outcome outcome = run_program(run + "2", folder, fmt::format("ulimit -f {}", room / 512));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr(room < snapshot_bytes ? "000002.h5" : "checkpoint.h5"),
                                   HasSubstr("cannot write: File too large")));
    EXPECT_TRUE(read_file(folder / "in.out/checkpoint.h5") == checkpoint);
  }
  EXPECT_EQ(run_program(run + "2", folder).status, 0);
  EXPECT_EQ(read_rows(folder / "in.out/diagnostics.csv").size(), 21);
}

TEST_F(InterruptionTest, AFolderThatCannotBeWrittenGivesStatusOne) {
  // Not even root can write there.
  for (const std::string place : {"/proc/self", "/proc/self/out"}) {
    const Outcome outcome = run_program("run in.toml --resume --out " + place, folder);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr(place + ": cannot write"));
  }
}

}  // namespace
