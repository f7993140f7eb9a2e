#include <map>
#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <meshwave/io/file_ledger.hpp>
#include <meshwave/io/read_input.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/run/run_folder.hpp>

#include "support/runner.hpp"
#include "support/scft_runner.hpp"

namespace meshwave::detail {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

const std::string fading = R"toml(# A note on top
[mesh]
shape = 8  # on a line
length = 1
[fields.u]
initial = 2
rhs = "-u"
[time]
# above a line
end = 2
step = 0.25
[diagnostics]
level = "mean(u)"
[output]
every = 1
spectra = true
# at the end
)toml";

std::map<std::string, std::string> contents_of(const fs::path& folder) {
  std::map<std::string, std::string> contents;
  for (const std::string& name : files_in(folder)) contents[name] = read_file(folder / name);
  return contents;
}

/// A finished run.
class UsersFiles : public testing::Test {
 protected:
  UsersFiles() { runner.run(fading); }

  RunReport again(EarlierRun earlier, const std::vector<std::string>& assignments = {},
                  const std::string& text = fading) {
    runner.earlier = earlier;
    return runner.run(text, assignments);
  }
  void expect_refusal(EarlierRun earlier, const std::string& name) {
    const auto before = contents_of(out);
    EXPECT_THAT([&] { again(earlier, {"time.end=3"}); },
                ThrowsMessage<InputError>(HasSubstr(name + " is in the way")));
    EXPECT_TRUE(contents_of(out) == before) << name;
  }
  /// As the first release left its folders.
  void drop_ledger() { fs::remove(out / FileLedger::file_name); }

  PdeRunner runner;
  fs::path out = runner.out;
};

TEST_F(UsersFiles, ACopyOfInputTomlMakesNoFileARuns) {
  const std::string recorded = read_file(out / "input.toml");
  const std::string table = read_file(out / "diagnostics.csv");
  fs::remove_all(out);
  write_file(out / "input.toml", recorded);
  write_file(out / "diagnostics.csv", table);
  write_file(out / "states.csv", "state,people\n1,2\n");
  for (const EarlierRun earlier : {EarlierRun::resume, EarlierRun::overwrite}) {
    EXPECT_THAT([&] { again(earlier, {}, recorded); },
                ThrowsMessage<InputError>(HasSubstr("diagnostics.csv is in the way")));
  }
  fs::remove(out / "diagnostics.csv");
  for (const EarlierRun earlier : {EarlierRun::resume, EarlierRun::overwrite})
    again(earlier, {}, recorded);
  EXPECT_EQ(read_file(out / "states.csv"), "state,people\n1,2\n");
}

TEST_F(UsersFiles, CopiesUnderOtherNamesStayWithALedgerOrWithout) {
  const std::map<std::string, std::string> copies{
      {"snapshots/20250131.h5", "snapshots/000002.h5"},
      {"snapshots/000050.h5", "snapshots/000001.h5"},
      {"snapshots/0000001.h5", "snapshots/000001.h5"},
      {"images/paper.000001.png", "images/u.000001.png"},
      {"images/u.20250131.png", "images/u.000001.png"},
      {"images/states.png", "images/diagnostics.png"},
      {"states.csv", "diagnostics.csv"},
      {"previous/final.h5", "final.h5"}};
  for (const auto& [copy, original] : copies) write_file(out / copy, read_file(out / original));
  const auto before = contents_of(out);
  for (const bool has_ledger : {true, false}) {
    for (const EarlierRun earlier : {EarlierRun::resume, EarlierRun::overwrite}) {
      if (!has_ledger) drop_ledger();
      again(earlier, {"time.end=3"});
      again(EarlierRun::overwrite);
      EXPECT_TRUE(contents_of(out) == before) << testing::PrintToString(files_in(out));
    }
  }
  EXPECT_THAT(runner.warnings, IsEmpty());
}

TEST_F(UsersFiles, ARunsFileThatHasChangedIsTheUsers) {
  for (const std::string name :
       {"final.h5", "diagnostics.csv", "spectra.csv", "run.xdmf", "images/diagnostics.png",
        "input.toml", "snapshots/000001.h5", "images/u.000001.png"}) {
    const std::string original = read_file(out / name);
    std::string edited = original;
    edited[edited.find_last_not_of('\n')] ^= 1;
    if (name == "input.toml") edited = original + "# mine\n";
    write_file(out / name, edited);
    expect_refusal(EarlierRun::overwrite, name);
    if (name.find("000001") == std::string::npos) expect_refusal(EarlierRun::resume, name);
    write_file(out / name, original);
  }
  // Neither of these needs its name.
  write_file(out / "snapshots/000002.h5", "mine");
  again(EarlierRun::resume, {"time.end=3"});
  again(EarlierRun::overwrite, {"time.end=1"});
  EXPECT_EQ(read_file(out / "snapshots/000002.h5"), "mine");
}

TEST_F(UsersFiles, WithoutALedgerTheContentsTell) {
  drop_ledger();
  for (const std::string name :
       {"final.h5", "diagnostics.csv", "run.xdmf", "images/diagnostics.png"}) {
    const std::string original = read_file(out / name);
    write_file(out / name, "time,mine\n0,1\n");
    expect_refusal(EarlierRun::resume, name);
    expect_refusal(EarlierRun::overwrite, name);
    write_file(out / name, original);
  }
  fs::remove_all(out / "snapshots");
  EXPECT_NO_THROW(again(EarlierRun::overwrite));
}

TEST_F(UsersFiles, LinksAreNeitherFollowedNorReplaced) {
  const fs::path mine = runner.scratch / "mine";
  fs::rename(out / "diagnostics.csv", mine);
  const std::string table = read_file(mine);
  fs::create_symlink(mine, out / "diagnostics.csv");
  expect_refusal(EarlierRun::resume, "diagnostics.csv");

  fs::remove(out / "diagnostics.csv");
  fs::create_hard_link(mine, out / "diagnostics.csv");
  fs::create_symlink(mine, out / "final.h5.partial");
  write_file(out / "checkpoint.h5.partial", "mine");
  again(EarlierRun::resume, {"time.end=3"});
  again(EarlierRun::overwrite);
  EXPECT_EQ(read_file(mine), table);
  EXPECT_TRUE(fs::is_symlink(out / "final.h5.partial"));
  EXPECT_EQ(read_file(out / "checkpoint.h5.partial"), "mine");
}

TEST_F(UsersFiles, ATableThatHasLostRowsGoesOn) {
  write_file(out / "diagnostics.csv", "time,level\n0,2\n");
  again(EarlierRun::resume, {"time.end=3"});
  EXPECT_THAT(runner.warnings, Contains(HasSubstr("but has 1 now")));
}

TEST_F(UsersFiles, ADamagedCheckpointIsMovedAsideByOverwriting) {
  write_file(out / "checkpoint.h5", "damaged");
  again(EarlierRun::overwrite);
  EXPECT_EQ(read_file(out / "checkpoint-2.h5"), "damaged");
}

TEST_F(UsersFiles, AFoldersOwnInputKeepsItsCommentsUnderOverrides) {
  write_file(out / "input.toml", read_file(out / "input.toml") + "# added since\n");
  for (int round = 0; round < 2; ++round)
    again(EarlierRun::overwrite, {"time.end=1"}, read_file(out / "input.toml"));
  const std::string recorded = read_file(out / "input.toml");
  EXPECT_THAT(recorded, AllOf(HasSubstr("# A note on top\n"), HasSubstr("# on a line\nshape = 8\n"),
                              HasSubstr("# above a line\nend = 1\n"), HasSubstr("# at the end\n"),
                              HasSubstr("# added since\n")));
  EXPECT_EQ(std::ranges::count(recorded, '#'), 6);
}

TEST_F(UsersFiles, AFinishedRunIsKeptUntilAnotherHasFinished) {
  const auto finished = contents_of(out);
  for (int round = 0; round < 2; ++round) {
    ASSERT_EQ(again(EarlierRun::overwrite, {"fields.u.rhs=u^2", "time.end=50"}).status,
              RunStatus::blow_up);
    EXPECT_TRUE(contents_of(out / "previous") == finished);
    EXPECT_FALSE(fs::exists(out / "final.h5"));
  }
  EXPECT_THAT(runner.warnings, Contains(HasSubstr("earlier result is kept")));
  again(EarlierRun::overwrite);
  EXPECT_TRUE(contents_of(out) == finished);
  EXPECT_FALSE(fs::exists(out / "previous"));
}

TEST_F(UsersFiles, ItStaysForGoodOnceItHasBeenResumedThere) {
  again(EarlierRun::overwrite, {"fields.u.rhs=u^2", "time.end=50"});
  runner.out = out / "previous";
  again(EarlierRun::resume, {"time.end=3"});
  const auto continued = contents_of(runner.out);
  runner.out = out;
  again(EarlierRun::overwrite);
  EXPECT_TRUE(contents_of(out / "previous") == continued);
}

TEST_F(UsersFiles, TheResultOfARunThatGoesOnAndFailsIsKept) {
  // u = 1 / (4 - t)
  const std::string rhs = "fields.u={initial=0.25, rhs='u^2'}";
  again(EarlierRun::overwrite, {rhs});
  const std::string result = read_file(out / "final.h5");
  ASSERT_EQ(again(EarlierRun::resume, {rhs, "time.end=50"}).status, RunStatus::blow_up);
  EXPECT_TRUE(read_file(out / "previous/final.h5") == result);
}

TEST_F(UsersFiles, ARunMayBeginAgainInItsFolder) {
  RunPlan plan(parse_input(read_file(out / "input.toml"), "in.toml"), 0);
  plan.folder = {{"diagnostics"}, 3};
  RunFolder folder(plan, out, EarlierRun::resume, runner);
  folder.begin(3);
  folder.open_table(folder.files().diagnostics(), {"level"}, "time", 2).append(1, {2});
  folder.begin(0);
  EXPECT_FALSE(folder.files().resumes());
  EXPECT_THAT(files_in(out),
              testing::ElementsAre(".meshwave.lock", "input.toml", "previous/final.h5"));
}

TEST(UsersFile, ThatTurnsUpDuringARunIsMovedAside) {
  struct Intruder : PdeRunner {
    void notify(const Event& event) override {
      PdeRunner::notify(event);
      if (event.kind == Event::Kind::started) write_file(out / "final.h5", "mine");
    }
  } runner;
  runner.run(fading);
  EXPECT_EQ(read_file(runner.out / "final-2.h5"), "mine");
  EXPECT_EQ(SnapshotReader(runner.out / "final.h5").attribute("time"), 2);
  EXPECT_THAT(runner.warnings, Contains(HasSubstr("final-2.h5")));
}

TEST(ConvergedResult, StaysUntilABetterOneExists) {
  const std::string melt = R"toml(
    mesh.shape = 24
    parameters.chiN = 16
    [scft]
    phase = "lamellar"
    monomers = {A = 1, B = 1}
    chi = [["A", "B", "chiN"]]
    polymers = [{blocks = [["A", 0.5], ["B", 0.5]]}]
    tolerance = 1e-4
  )toml";
  for (const std::string variant : {"scft.history=20", "scft.sweep={to={chiN=18}, steps=2}"}) {
    ScftRunner runner;
    const std::int64_t states = runner.run(melt, {variant}).snapshots;
    auto finished = contents_of(runner.out);
    for (const char* name : {"input.toml", "checkpoint.h5", "iterations.csv"}) finished.erase(name);
    finished.erase("images/iterations.png");

    for (const int period : {2, 0}) {
      runner.period = period;
      EXPECT_THAT(
          runner.run(melt, {variant, "scft.tolerance=1e-30", "scft.max_iterations=40"}).failure,
          HasSubstr("The result that had converged before is still in"));
      for (const auto& [name, bytes] : finished)
        EXPECT_TRUE(read_file(runner.out / name) == bytes) << name;
    }

    runner.run(melt, {variant, "scft.tolerance=1e-7"});
    EXPECT_LT(SnapshotReader(runner.out / "final.h5").attribute("error"), 1e-7);
    EXPECT_THAT(runner.warnings, IsEmpty());
    if (states == 0) continue;
    const SnapshotReader last(runner.out / "snapshots/000002.h5");
    const auto rows = read_rows(runner.out / "states.csv");
    ASSERT_EQ(rows.size(), 3U);
    EXPECT_LT(last.attribute("error"), 1e-7);
    EXPECT_EQ(rows[2][2], last.attribute("free_energy"));
  }
}

}  // namespace
}  // namespace meshwave::detail
