#include <complex>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <meshwave/io/diagnostics_file.hpp>
#include <meshwave/io/hdf5/snapshot.hpp>
#include <meshwave/io/output_folder.hpp>
#include <meshwave/mesh/error.hpp>

#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/snapshot_reader.hpp"

namespace meshwave::detail {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;
using testing::UnorderedElementsAre;

class Snapshot : public OnEachDevice {
 protected:
  ScratchFolder folder;
};
MESHWAVE_TEST_ON_EACH_DEVICE(Snapshot);

TEST_P(Snapshot, HoldsTimeStepAndFieldsWithTheLastIndexAlongX) {
  const Mesh mesh(executor(), {.points = {3, 2}, .length = {6, 1}, .origin = {-1, 10}});
  Field<double> field(mesh);
  field.assign(std::vector<double>{1, 2, 3, 4, 5, 6});
  SnapshotWriter writer(folder / "a.h5", mesh, 0.1, 5'000'000'000);
  writer.add("φ", field);
  writer.publish();

  const SnapshotReader reader(folder / "a.h5");
  EXPECT_EQ(reader.attribute("format_version"), 1);
  EXPECT_EQ(reader.attribute("time"), 0.1);
  EXPECT_EQ(reader.attribute("step"), 5e9);
  EXPECT_THAT(reader.shape("φ"), ElementsAre(2, 3));
  EXPECT_THAT(reader.values("φ"), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(reader.scale("φ", 0), ElementsAre(10, 10.5));
  EXPECT_THAT(reader.scale("φ", 1), ElementsAre(-1, 1, 3));
}

TEST_P(Snapshot, KeepsThePrecisionAndNamesComplexPartsAsH5pyDoes) {
  const Mesh mesh(executor(), {.points = {2}});
  Field<Complex<float>> field(mesh);
  field.assign(std::vector<Complex<float>>{{1, 2}, {3, -4}});
  SnapshotWriter writer(folder / "a.h5", mesh, 0, 0);
  writer.add("psi", field);
  writer.publish();

  const SnapshotReader reader(folder / "a.h5");
  EXPECT_EQ(reader.bytes_per_value("psi"), 8U);
  EXPECT_THAT(reader.complex_values("psi"),
              ElementsAre(std::complex<double>(1, 2), std::complex<double>(3, -4)));
}

TEST(SnapshotFile, HasItsNameOnlyOnceItIsWhole) {
  const ScratchFolder folder;
  const Mesh mesh(MeshExecutor("cpu"), {.points = {2}});
  {
    const SnapshotWriter abandoned(folder / "a.h5", mesh, 0, 0);
    EXPECT_THAT(files_in(folder.path()), ElementsAre("a.h5.partial"));
  }
  EXPECT_THAT(files_in(folder.path()), IsEmpty());
  SnapshotWriter(folder / "a.h5", mesh, 0, 0).publish();
  EXPECT_THAT(files_in(folder.path()), ElementsAre("a.h5"));
}

TEST(SnapshotFile, AFailureIsAnErrorWithTheCauseAndHdf5PrintsNothing) {
  const ScratchFolder folder;
  const Mesh mesh(MeshExecutor("cpu"), {.points = {2}});
  testing::internal::CaptureStderr();
  EXPECT_THAT([&] { SnapshotWriter(folder / "absent/a.h5", mesh, 0, 0).publish(); },
              ThrowsMessage<IoError>(HasSubstr("absent/a.h5: cannot write: No such file")));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(DiagnosticsFile, EachRowIsInTheFileAtOnceAndInFullPrecision) {
  const ScratchFolder folder;
  DiagnosticsFile table(folder / "d.csv", {"mass", "a,\"b\""});
  table.append(0.5, {0.1 + 0.2, -1e-300});
  EXPECT_EQ(read_file(folder / "d.csv"),
            "time,mass,\"a,\"\"b\"\"\"\n0.5,0.30000000000000004,-1e-300\n");
}

TEST(DiagnosticsFile, AFullDiskIsAnError) {
  EXPECT_THAT([] { const DiagnosticsFile table("/dev/full", {}); },
              ThrowsMessage<IoError>(HasSubstr("No space left")));
}

OutputFolder folder_at(const std::filesystem::path& path, EarlierRun earlier) {
  return {path, earlier, "end = 1\n", {}, {{"diagnostics"}, 2}, {}};
}

TEST(OutputFolder, IsNotMadeUntilTheRunBegins) {
  const ScratchFolder scratch;
  OutputFolder folder = folder_at(scratch / "a/b", EarlierRun::refuse);
  EXPECT_FALSE(std::filesystem::exists(scratch / "a"));
  folder.begin();
  EXPECT_THAT(read_file(scratch / "a/b/input.toml"), testing::EndsWith("\nend = 1\n"));
}

TEST(OutputFolder, AKilledRunIsRefusedAndOverwritingRemovesOnlyItsFiles) {
  const ScratchFolder scratch;
  for (const char* name : {"notes.txt", "snapshots/mine.h5", "snapshots/1.h5"}) {
    write_file(scratch / name, "");
  }
  std::string ledger;
  {
    OutputFolder first = folder_at(scratch.path(), EarlierRun::refuse);
    first.begin();
    for (const OutputFile& file : {first.snapshot(7), first.snapshot(1000000)})
      file.write([&] { write_file(file, ""); });
    ledger = read_file(scratch / FileLedger::file_name);
  }
  write_file(scratch / FileLedger::file_name, ledger);
  for (const char* name : {"snapshots/000008.h5.partial", "images/u.000008.png.partial"})
    write_file(scratch / name, "");

  EXPECT_THAT([&] { folder_at(scratch.path(), EarlierRun::refuse); },
              ThrowsMessage<InputError>(HasSubstr("--overwrite")));
  folder_at(scratch.path(), EarlierRun::overwrite).begin();
  EXPECT_THAT(
      files_in(scratch.path()),
      UnorderedElementsAre("input.toml", "notes.txt", "snapshots/mine.h5", "snapshots/1.h5"));
}

TEST(OutputFolder, AUsersFileUnderOneOfOurNamesIsNeverReplaced) {
  for (const char* name :
       {"input.toml", "diagnostics.csv", "final.h5", "checkpoint.h5", "snapshots/000001.h5"}) {
    const ScratchFolder scratch;
    write_file(scratch / name, "mine");
    EXPECT_THAT([&] { folder_at(scratch.path(), EarlierRun::overwrite).begin(); },
                ThrowsMessage<InputError>(HasSubstr(name)));
    EXPECT_EQ(read_file(scratch / name), "mine");
  }
}

}  // namespace
}  // namespace meshwave::detail
