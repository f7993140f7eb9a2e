// A run goes on only with the start that it began with, wherever that file now lies.

#include <filesystem>
#include <string>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <meshwave/io/checksum.hpp>
#include <meshwave/mesh/error.hpp>

#include "support/foreign_file.hpp"
#include "support/runner.hpp"

namespace meshwave::detail {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class ResumedStart : public testing::Test {
 protected:
  ResumedStart() {
    runner.earlier = EarlierRun::resume;
    write("a/start.h5", 1);
    write("b/start.h5", 2);
    mean_from("a/start.h5");
  }

  void write(const std::string& name, double value) const {
    std::filesystem::create_directories((runner.scratch / name).parent_path());
    ForeignFile(runner.scratch / name).add("u", {4}, evenly(4, value, 0));
  }
  /// Runs on for one more step.
  double mean_from(const std::string& name, const std::string& options = "") {
    const std::string text = fmt::format(
        "mesh = {{shape=4, length=1}}\ntime = {{end={}, step=1}}\ndiagnostics.u = 'mean(u)'\n"
        "fields.u = {{rhs=0, initial={{file='{}'{}}}}}",
        ++end, (runner.scratch / name).string(), options);
    return runner.run(text).diagnostics.at(0);
  }
  void expect_refusal(const std::string& name, const char* cause, const std::string& options = "") {
    const std::string before = read_file(runner.out / "input.toml");
    EXPECT_THAT([&] { mean_from(name, options); }, ThrowsMessage<InputError>(HasSubstr(cause)));
    EXPECT_EQ(read_file(runner.out / "input.toml"), before);
  }
  /// Makes the checkpoint as the first release wrote it.
  void forget_checksums() const {
    const std::filesystem::path path = runner.out / "checkpoint.h5";
    const hid_t file = ForeignFile::ok(H5Fopen(path.c_str(), H5F_ACC_RDWR, H5P_DEFAULT));
    ForeignFile::ok(H5Ldelete(file, "state/input.start_checksums", H5P_DEFAULT));
    ForeignFile::ok(H5Fclose(file));
    write_checksum(path);
  }

  PdeRunner runner;
  int end = 0;
};

TEST_F(ResumedStart, MustHoldWhatItDidUnderAnyName) {
  expect_refusal("b/start.h5", "fields.u.initial.file was");
  expect_refusal("a/start.h5", "has changed", ", fit='stretch'");
  write("a/start.h5", 3);
  expect_refusal("a/start.h5", "has changed");
  write("kept.h5", 1);
  EXPECT_EQ(mean_from("kept.h5"), 1);
}

TEST_F(ResumedStart, IsComparedWithTheFirstSnapshotIfTheCheckpointHasNoChecksum) {
  forget_checksums();
  expect_refusal("b/start.h5", "000000.h5");
  write("a/start.h5", 3);
  expect_refusal("a/start.h5", "000000.h5");
  write("kept.h5", 1);
  EXPECT_EQ(mean_from("kept.h5", ", fit='stretch'"), 1);
}

TEST_F(ResumedStart, IsComparedWithTheEarlierFileIfThatSnapshotIsGoneToo) {
  forget_checksums();
  std::filesystem::remove(runner.out / "snapshots/000000.h5");
  expect_refusal("b/start.h5", "fields.u.initial.file was");
  std::filesystem::rename(runner.scratch / "a", runner.scratch / "moved");
  EXPECT_EQ(mean_from("moved/start.h5"), 1);
}

}  // namespace
}  // namespace meshwave::detail
