#include <chrono>
#include <cmath>

#include <gmock/gmock.h>

#include <meshwave/io/field_file.hpp>
#include <meshwave/io/hdf5/xdmf.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/run/run_folder.hpp>

#include "support/runner.hpp"
#include "views/decoded_picture.hpp"

namespace meshwave::detail {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

const std::string decay = R"toml(
mesh = {shape = [8, 6], length = 1}
fields.u = {initial = "1 + x", rhs = "-u"}
time = {end = 2, step = 0.25}
diagnostics.mean = "mean(u)"
output = {every = 1, diagnostics_every = 0.25}
)toml";

TEST(Views, EachSavedFieldIsDrawnAtEachSnapshot) {
  PdeRunner runner;
  runner.run(decay, {"output.every=2", "fields.U={type='vector', initial='[x, y]', rhs='-U'}",
                     "fields.p={type='complex', initial='x', rhs='I*p'}",
                     "fields.q={initial=0, rhs=0}", "output.fields=['U', 'p']"});
  EXPECT_THAT(files_in(runner.out / "images"),
              ElementsAre("U_x.000000.png", "U_x.000001.png", "U_y.000000.png", "U_y.000001.png",
                          "diagnostics.png", "p.abs.000000.png", "p.abs.000001.png",
                          "p.arg.000000.png", "p.arg.000001.png"));
  EXPECT_THAT(read_file(runner.out / "images/p.arg.000001.png"), HasSubstr("arg p, t = 2"));
}

TEST(Views, TheDiagnosticsArePlottedAgainstTime) {
  PdeRunner runner;
  runner.run(decay);
  const DecodedPicture plot(runner.out / "images/diagnostics.png");
  const DecodedPicture::Patch curve = plot.patches().at(0);
  // Half way along, exp(-t) has this much of its fall to come. The dots reach 3 pixels further.
  const double share = (std::exp(-1) - std::exp(-2)) / (1 - std::exp(-2));
  const auto y = static_cast<int>(curve.bottom - 3 - share * (curve.height() - 6));
  EXPECT_TRUE(plot.is_coloured((curve.left + curve.right) / 2, y));
  EXPECT_TRUE(plot.is_coloured(curve.left + 3, curve.top + 3));
}

TEST(Views, OverwritingRemovesOnlyItsOwnPictures) {
  PdeRunner runner;
  runner.run(decay);
  const std::filesystem::path images = runner.out / "images";
  std::filesystem::copy(images / "u.000002.png", images / "best.png");
  write_file(images / "mine.000001.png", "from a script");

  runner.earlier = EarlierRun::overwrite;
  runner.run(decay, {"output.images=false", "time.end=1"});
  EXPECT_THAT(files_in(images), ElementsAre("best.png", "mine.000001.png"));
  EXPECT_THAT(read_file(runner.out / "run.xdmf"), Not(HasSubstr("000002.h5")));
}

TEST(Views, SomebodyElsesFilesAreNotReplaced) {
  for (const char* name : {"run.xdmf", "images/diagnostics.png"}) {
    PdeRunner runner;
    runner.earlier = EarlierRun::overwrite;
    write_file(runner.out / name, "mine");
    EXPECT_THROW(runner.run(decay), InputError);
    EXPECT_EQ(read_file(runner.out / name), "mine");
  }
}

TEST(Views, APictureThatCannotBeWrittenFailsTheRun) {
  PdeRunner runner;
  runner.run(decay, {"output.images=false"});
  write_file(runner.out / "images", "no folder");
  runner.earlier = EarlierRun::overwrite;
  EXPECT_THAT([&] { runner.run(decay); },
              testing::ThrowsMessage<IoError>(HasSubstr("images: cannot write")));
}

TEST(Views, AResumedRunShowsWhatAnUnbrokenOneDoes) {
  PdeRunner whole;
  whole.run(decay);

  PdeRunner broken;
  broken.earlier = EarlierRun::resume;
  broken.run(decay, {"time.end=1"});
  const std::string checkpoint = read_file(broken.out / "checkpoint.h5");
  // As if it had gone on for a while, and been killed.
  broken.run(decay, {"time.end=4"});
  write_file(broken.out / "checkpoint.h5", checkpoint);
  broken.run(decay);

  ASSERT_EQ(files_in(broken.out), files_in(whole.out));
  EXPECT_EQ(read_file(broken.out / "run.xdmf"), read_file(whole.out / "run.xdmf"));
  for (const std::string& name : files_in(whole.out / "images")) {
    EXPECT_TRUE(read_file(broken.out / "images" / name) == read_file(whole.out / "images" / name))
        << name;
  }
}

TEST(XdmfSeries, LeavesOutSnapshotsThatAreGoneOrDamaged) {
  PdeRunner runner;
  runner.run(decay);
  write_file(runner.out / "damaged.h5", "not HDF5");
  XdmfSeries series(runner.out / "some.xdmf");
  for (const char* name : {"damaged.h5", "final.h5", "gone.h5"}) series.add(runner.out / name, 2);
  series.write();
  EXPECT_THAT(read_file(runner.out / "some.xdmf"),
              testing::AllOf(HasSubstr(">final.h5:/fields/u<"), Not(HasSubstr("damaged")),
                             Not(HasSubstr("gone"))));
}

TEST(XdmfSeries, GivesEachSnapshotItsOwnMesh) {
  PdeRunner runner;
  const std::filesystem::path root = runner.scratch.path();
  XdmfSeries series(root / "both.xdmf");
  for (const std::string points : {"8", "16"}) {
    runner.out = root / points;
    runner.run(decay, {"mesh.shape=[" + points + ", 6]"});
    series.add(runner.out / "final.h5", 2);
  }
  series.write();
  EXPECT_THAT(read_file(root / "both.xdmf"),
              testing::AllOf(testing::ContainsRegex("\"1 6 8\"[^>]*>8/final.h5:/fields/u"),
                             testing::ContainsRegex("\"1 6 16\"[^>]*>16/final.h5:/fields/u")));
  const DecodedPicture coarse(root / "8/images/u.000000.png");
  const DecodedPicture fine(root / "16/images/u.000000.png");
  EXPECT_EQ(std::pair(coarse.width, coarse.height), std::pair(fine.width, fine.height));
}

TEST(XdmfSeries, AnyNameStaysText) {
  const ScratchFolder folder;
  const Field<double> field(Mesh(MeshExecutor("cpu"), {.points = {4}}), "u");
  save_fields(folder / "a&b.h5", {{"<φ \"&\x01", field}});
  XdmfSeries series(folder / "run.xdmf");
  series.add(folder / "a&b.h5", 0);
  series.write();
  EXPECT_THAT(read_file(folder / "run.xdmf"),
              testing::AllOf(HasSubstr("Name=\"&lt;φ &quot;&amp;␁\""), HasSubstr(">a&amp;b.h5:")));
}

struct HandClock {
  using duration = std::chrono::microseconds;
  using time_point = std::chrono::time_point<HandClock, duration>;
  static time_point now() { return time_point(elapsed); }
  static inline duration elapsed{};
};

TEST(Throttle, KeepsAGrowingJobToASmallShareOfTheTime) {
  Throttle<HandClock> throttle;
  HandClock::duration spent{};
  int last_listed = 0;
  for (int snapshots = 1; snapshots <= 100'000; ++snapshots) {
    HandClock::elapsed += std::chrono::milliseconds(10);
    throttle.do_if_due([&] {
      HandClock::elapsed += HandClock::duration(5 * snapshots);
      spent += HandClock::duration(5 * snapshots);
      last_listed = snapshots;
    });
  }
  EXPECT_LT(spent, HandClock::elapsed / 300);
  // Each rest lets a quarter more snapshots arrive.
  EXPECT_GT(last_listed, 100'000 / 1.25 - 1);
}

}  // namespace
}  // namespace meshwave::detail
