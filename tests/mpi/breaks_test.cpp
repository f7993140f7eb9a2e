// Jobs that are stopped, killed or refused.

#include "mpi/jobs.hpp"
#include "support/process.hpp"

namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class BrokenJob : public JobTest {
 protected:
  BrokenJob() { write_file(folder / "in.toml", noisy_quench); }

  /// Starts three ranks on a run without end, and signals the second. Returns the job's status.
  int signal_one_rank(int signal, const std::string& options) {
    write_file(folder / "note.sh",
               R"(echo $$ > "rank${OMPI_COMM_WORLD_RANK:-$PMI_RANK}"; exec "$@")");
    // The limit ends the ranks if this test does not.
    RunningProgram job(
        "run in.toml --device cpu --threads 1 --out out --set time.end=1e9 "
        "--set checkpoint.wall_limit=5m " +
            options,
        folder, launcher(3) + " sh note.sh");
    if (job.runs_until([&] { return fs::exists(folder / "out/snapshots/000002.h5"); }))
      kill(std::stoi(read_file(folder / "rank1")), signal);
    const int status = job.end_with(0);
    errors = job.errors();
    return status;
  }

  static void expect_one_error(const Outcome& outcome, int status, const std::string& words) {
    EXPECT_EQ(outcome.status, status);
    EXPECT_EQ(occurrences(outcome.err, "error: "), 1) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr(words));
    EXPECT_THAT(outcome.json()["error"].get<std::string>(), HasSubstr(words));
  }

  std::string errors;
};

TEST_F(BrokenJob, ResumesToTheBitOnTheSameRanks) {
  report_of(3, "whole");
  report_of(3, "broken", "--resume --set time.end=0.5");
  report_of(3, "broken", "--resume");
  for (const std::string name : {"final.h5", "diagnostics.csv", "spectra.csv", "checkpoint.h5"})
    EXPECT_TRUE(read_file(folder / "broken" / name) == read_file(folder / "whole" / name)) << name;
}

TEST_F(BrokenJob, ResumesToTheBitWithTheHistoryOfAutomaticSteps) {
  write_file(folder / "in.toml", R"toml(
    mesh = {shape = [12, 10], length = [9, 8], check = false}
    fields.c = {initial = "0.3*normal()", rhs = "laplacian(c^3 - c - laplacian(c))"}
    time.end = 2
    output = {every = 0.5, diagnostics_every = 0.5, images = false}
  )toml");
  report_of(3, "whole");
  report_of(3, "broken", "--resume --set time.end=1");
  report_of(3, "broken", "--resume");
  EXPECT_TRUE(read_file(folder / "broken/final.h5") == read_file(folder / "whole/final.h5"));
}

TEST_F(BrokenJob, Hdf5AddsNothingToTheReportOfADamagedHeader) {
  report_of(1, "out", "--resume --set time.end=0.5");
  std::string bytes = read_file(folder / "out/checkpoint.h5");
  bytes.at(bytes.find("OHDR") + 20) ^= 1;
  write_file(folder / "out/checkpoint.h5", bytes);
  // HDF5 closes at exit in a process alone, and otherwise when MPI ends.
  for (const int ranks : {1, 2}) {
    const Outcome outcome = run(ranks, "out", "--resume");
    expect_one_error(outcome, 2, "damaged");
    EXPECT_THAT(outcome.err, testing::Not(HasSubstr("HDF5")));
  }
}

TEST_F(BrokenJob, ResumesOnAnyOtherNumberOfRanks) {
  report_of(1, "whole", "--set time.end=3.5");
  // Each of 1, 2 and 3 follows each other.
  double end = 0;
  for (const int ranks : {1, 2, 3, 1, 3, 2, 1})
    report_of(ranks, "broken", fmt::format("--resume --set time.end={}", end += 0.5));
  expect_close_datasets("broken/final.h5", "whole/final.h5", {"fields/c"});
  EXPECT_EQ(files_in(folder / "broken"), files_in(folder / "whole"));
}

TEST_F(BrokenJob, OfScftResumesOnTheSameRanksOrOnOthers) {
  write_file(folder / "in.toml", R"toml(
    mesh.shape = [18, 18]
    output.images = false
    [scft]
    phase = "hexagonal"
    monomers = {A = 1, B = 1}
    chi = [["A", "B", 20]]
    polymers = [{blocks = [["A", 0.3], ["B", 0.7]]}]
    ds = 0.05
    tolerance = 1e-12
  )toml");
  report_of(2, "whole");
  report_of(2, "same", "--set scft.max_iterations=8", 1);
  fs::copy(folder / "same", folder / "other", fs::copy_options::recursive);
  report_of(2, "same", "--resume");
  expect_same_files("same", "whole");
  report_of(3, "other", "--resume");
  expect_close_datasets("other/final.h5", "whole/final.h5", {"fields/c_A", "coordinates/points"});
}

TEST_F(BrokenJob, RefusesACheckpointThatIsDamagedInAnyRanksShare) {
  report_of(3, "out");
  std::string bytes = read_file(folder / "out/checkpoint.h5");
  bytes[bytes.size() - 100] ^= 1;
  write_file(folder / "out/checkpoint.h5", bytes);
  expect_one_error(run(3, "out", "--resume"), 2, "damaged");
}

TEST_F(BrokenJob, WithAKilledRankLeavesOutputThatOpensAndResumes) {
  ASSERT_NE(signal_one_rank(SIGKILL, "--set checkpoint.every=1e-9s"), 0);
  for (const std::string& name : files_in(folder / "out")) {
    if (!name.ends_with(".h5")) continue;
    EXPECT_EQ(SnapshotReader(folder / "out" / name).values("c").size(), 23 * 20) << name;
  }
  const double reached = SnapshotReader(folder / "out/checkpoint.h5").attribute("time");
  const std::string end = fmt::format("--set time.end={}", std::ceil(reached) + 1);
  report_of(2, "out", "--resume " + end);
  report_of(1, "whole", end);
  expect_close_datasets("out/final.h5", "whole/final.h5", {"fields/c"});
  EXPECT_EQ(files_in(folder / "out"), files_in(folder / "whole"));
}

TEST_F(BrokenJob, WithASignalToOneRankLeavesACheckpointAndStatusThree) {
  EXPECT_EQ(signal_one_rank(SIGTERM, ""), 3);
  EXPECT_EQ(occurrences(errors, "on a signal"), 1) << errors;
  EXPECT_GE(SnapshotReader(folder / "out/checkpoint.h5").attribute("time"), 1);
}

TEST_F(BrokenJob, GivesOneMessageForWhatAllRanksFind) {
  expect_one_error(run(3, "out", "--set time.stpe=1"), 2, "time.step");
  expect_one_error(run(3, "out", "--set mesh.shape=[64]"), 2, "ranks");
  expect_one_error(run(2, "out", "--set fields.c.rhs=c^2 --set fields.c.initial=100"), 1,
                   "singular");
  expect_one_error(meshwave(2, "verify in.toml --json"), 2, "one process");
}

TEST_F(BrokenJob, GivesOneMessageForWhatTheFirstRankFinds) {
  expect_one_error(meshwave(2, "run absent.toml --json"), 2, "absent.toml");
  expect_one_error(run(3, "/proc/self/out"), 1, "cannot write");
}

TEST_F(BrokenJob, LeavesNothingOfAFileThatFindsNoRoom) {
  // As on a full disk. MPI's own files need a few MiB, and this snapshot 32.
  const Outcome outcome = run_program(
      "run in.toml --json --device cpu --set mesh.shape=[2048,2048] --set output.spectra=false",
      folder, "ulimit -f 20000; " + launcher(2) + " \\");
  expect_one_error(outcome, 1, "000000.h5: cannot write");
  EXPECT_THAT(files_in(folder / "in.out/snapshots"), testing::IsEmpty());
}

TEST_F(BrokenJob, EndsWithOneMessageWhenSomeRanksFailAlone) {
  write_file(folder / "spoil.sh",
             R"([ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" = 0 ] || set -- "$@" --set time.step=-1
                                     exec "$@")");
  const Outcome outcome =
      run_program("run in.toml --json", folder, launcher(3) + " sh spoil.sh \\");
  expect_one_error(outcome, 2, "time.step");
  EXPECT_THAT(outcome.err, HasSubstr("on rank 1"));
}

TEST_F(BrokenJob, CountsTheMemoryOfAllRanksOnANode) {
  const auto bytes_on = [&](int ranks) {
    const Outcome outcome =
        meshwave(ranks, "explain in.toml --json --device cpu --set mesh.shape=[2048,2048]");
    return outcome.json()["memory_bytes"].get<double>();
  };
  EXPECT_LT(bytes_on(4), 0.4 * bytes_on(1));
  expect_one_error(run(2, "out", "--set mesh.shape=[8192,8192,8192]"), 1, "for 2 of its ranks");
  EXPECT_FALSE(fs::exists(folder / "out"));
}

TEST_F(BrokenJob, IsNoJobUnlessALauncherSaysSo) {
  // With this setting, Open MPI cannot start.
  const std::string no_mpi = "export OMPI_MCA_pml=none ";
  for (const char* setting : {"SLURM_NTASKS=8 SLURM_PROCID=0", "OMPI_COMM_WORLD_SIZE=1",
                              "PMI_SIZE=4 PMI_RANK=1 MESHWAVE_USE_MPI=0"}) {
    const Outcome outcome = run_program("explain in.toml --json", folder, no_mpi + setting);
    EXPECT_EQ(outcome.json()["ranks"], 1) << setting;
  }
  expect_one_error(run_program("explain in.toml --json", folder, "export MESHWAVE_USE_MPI=yes"), 2,
                   "0 or 1");
}

}  // namespace
