#include <cmath>
#include <functional>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#include <meshwave/io/checksum.hpp>
#include <meshwave/io/read_input.hpp>
#include <meshwave/mesh/error.hpp>

#include "support/devices.hpp"
#include "support/runner.hpp"
#include "support/same_files.hpp"

namespace meshwave::detail {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// The step fits neither interval, and the right-hand side depends on the time.
const std::string quench = R"toml(
[mesh]
shape = [12, 10]
length = [9, 8]
[parameters]
kappa = 0.5
[fields.c]
initial = "0.3*normal()"
rhs = "laplacian(c^3 - c - kappa*laplacian(c)) + 0.1*sin(3*t)*c"
[fields.psi]
type = "complex"
initial = "exp(I*2*pi*x/9)"
rhs = "I*laplacian(psi) + I*c*psi"
[time]
end = 1
step = 0.03
[diagnostics]
spread = "mean(c^2)"
[output]
every = 0.25
diagnostics_every = 0.1
spectra = true
images = false
)toml";

/// Stops a run whenever it has taken so many more steps.
class BrokenRunner : public PdeRunner {
 public:
  bool wants_stop() override { return period > 0 && ++steps_ % period == 0; }

  /// Returns how many times it was resumed.
  int finish(const std::string& text, const std::vector<std::string>& assignments = {}) {
    earlier = EarlierRun::resume;
    int breaks = 0;
    while (run(text, assignments).status == RunStatus::stopped) ++breaks;
    return breaks;
  }

  int period = 0;

 private:
  int steps_ = 0;
};

std::vector<double> final_values(const PdeRunner& runner, const std::string& field = "c") {
  return SnapshotReader(runner.out / "final.h5").values(field);
}

class ResumeTest : public OnEachDevice {};
MESHWAVE_TEST_ON_EACH_DEVICE(ResumeTest);

TEST_P(ResumeTest, ABrokenRunGivesTheBytesOfAnUnbrokenOne) {
  const std::vector<std::vector<std::string>> variants{
      {},
      {"fields.c.noise={variance=0.01, conserved=true}"},
      {"time.tolerance=1e-5"},
      {"time={end=1}"},
      {"time={end=1, tolerance=1e-7, stop_when='mean(c^2) < 0'}", "numerics.dealias=2/3",
       "fields.psi.after_step=psi/sqrt(mean(abs(psi)^2))"},
      {"numerics.precision=single", "numerics.dealias=2/3", "output.fields=['c']"},
      {"mesh.boundary=neumann", "fields.psi.initial=cos(pi*x/9)",
       "fields.c.after_step=c - mean(c)"},
      {"fields.u={type='vector', initial=['sin(2*pi*y/8)', 'normal()'], constraint='solenoidal', "
       "rhs='laplacian(u) - advect(u, u)'}"},
      {"noise={xi={calculus='stratonovich'}, slow={correlation_time=0.2, spectrum='exp(-k2)'}}",
       "fields.w={initial=1, rhs='0.1*w*xi + slow'}", "time.max_step=0.02*max(w)"},
      {"time={}", "stages=[{prepare=true, duration=0.3}, {duration=0.4}, {duration=0.3}]",
       "stages.1.parameters.kappa=1", "stages.2.fields.c.initial=-c",
       "fields.g={global=true, initial=0, rhs='at(p, [1, 2])'}",
       "fields.p.solve=(2 + cos(2*pi*x/9))*p - c", "diagnostics.spread=time_mean(g^2, 0.1)"}};
  for (const std::vector<std::string>& variant : variants) {
    SCOPED_TRACE(testing::PrintToString(variant));
    PdeRunner whole;
    BrokenRunner broken;
    whole.device = broken.device = GetParam();
    broken.period = variant.empty() && GetParam() == "cpu" ? 1 : 7;
    whole.run(quench, variant);
    EXPECT_GE(broken.finish(quench, variant), 3);
    expect_same_files(broken.out, whole.out);
  }
}

TEST(Resume, ALongRunOfUndampedWavesLeavesAdamsStepsAndResumesToTheBit) {
  const std::string soliton = R"toml(
    mesh = {shape = 256, length = 40}
    fields.u = {type = "complex", initial = "1/cosh(x - 20)", rhs = "0.5*I*laplacian(u) + I*abs2(u)*u"}
    time.end = 300
    diagnostics.error = "max(abs(u - exp(I*t/2)/cosh(x - 20)))"
    output.images = false)toml";
  PdeRunner whole;
  const RunReport report = whole.run(soliton);
  EXPECT_LT(report.diagnostics[0], 1e-3);
  // Adams steps are stable only up to a radian of the fastest wave, which would make 60000.
  EXPECT_LT(report.steps, 10000);
  BrokenRunner broken;
  broken.period = 950;
  EXPECT_GE(broken.finish(soliton), 3);
  expect_same_files(broken.out, whole.out);
}

TEST(Resume, ALaterEndGivesTheBitsOfOneLongRun) {
  // Ends at a snapshot, at a row whose time differs from it by rounding, and between two stops.
  for (const char* first_end : {"time.end=0.5", "time.end=0.3", "time.end=0.66"}) {
    PdeRunner whole;
    whole.run(quench);
    BrokenRunner extended;
    extended.finish(quench, {first_end});
    extended.finish(quench);
    EXPECT_EQ(final_values(extended), final_values(whole)) << first_end;
  }
}

TEST(Resume, OutputTimesMayChange) {
  BrokenRunner runner;
  runner.finish(quench, {"time.end=0.5"});
  runner.finish(quench, {"output.every=0.2", "output.diagnostics_every=0.5"});
  for (int number = 0; const double time : {0.0, 0.25, 0.5, 0.6, 0.8, 1.0})
    EXPECT_DOUBLE_EQ(runner.snapshot(number++).attribute("time"), time);
  EXPECT_EQ(read_rows(runner.out / "diagnostics.csv").size(), 7);
}

TEST(Resume, GoesOnOnAnotherDeviceOrThreadCount) {
  const std::vector<std::string> noisy{"fields.c.noise={variance=0.01}"};
  PdeRunner whole;
  whole.run(quench, noisy);
  BrokenRunner moved;
  moved.earlier = EarlierRun::resume;
  moved.period = 10;
  for (const char* device : {"cpu", "check", "cpu"}) {
    moved.device = device;
    ASSERT_EQ(moved.run(quench, noisy).status, RunStatus::stopped);
  }
  moved.finish(quench, {noisy[0], "execution.threads=3"});
  // Only rounding, over 42 steps.
  EXPECT_THAT(final_values(moved),
              testing::Pointwise(testing::DoubleNear(1e-13), final_values(whole)));
}

TEST(Resume, AFinishedRunStaysAsItIs) {
  for (const char* ending : {"time.stop_when=false", "time.stop_when=t > 0.4"}) {
    PdeRunner whole;
    whole.run(quench, {ending});
    BrokenRunner twice;
    twice.finish(quench, {ending});
    twice.finish(quench, {ending});
    expect_same_files(twice.out, whole.out);
  }
}

TEST(Resume, AnotherProblemIsRefusedByItsKey) {
  BrokenRunner runner;
  runner.finish(quench);
  const std::string before = read_file(runner.out / "final.h5");
  for (const bool has_checkpoint : {true, false}) {
    if (!has_checkpoint) std::filesystem::remove(runner.out / "checkpoint.h5");
    for (const std::string change :
         {"parameters.kappa=0.6", "mesh.shape=[12,12]", "fields.c.rhs=-c", "time.step=0.01",
          "numerics.seed=4", "diagnostics.mass=mean(c)", "fields.c.noise.variance=1"}) {
      EXPECT_THAT(
          [&] { runner.finish(quench, {change}); },
          ThrowsMessage<InputError>(HasSubstr(change.substr(0, change.find('=')) + " was ")));
    }
    if (has_checkpoint) {
      EXPECT_THAT([&] { runner.finish(quench, {"time.end=0.9"}); },
                  ThrowsMessage<InputError>(HasSubstr("time.end")));
    }
    EXPECT_EQ(read_file(runner.out / "final.h5"), before);
  }
}

TEST(Resume, TheSameProblemMayBeTypedAnotherWay) {
  BrokenRunner runner;
  runner.finish(quench, {"mesh.boundary=periodic"});
  EXPECT_NO_THROW(runner.finish("# a comment\n" + quench,
                                {"mesh.boundary=Periodic", "mesh.shape=[12.0, 10]",
                                 "fields.c.initial=0.3 * normal()", "checkpoint.every=1h"}));
}

TEST(Resume, DamageAnywhereInACheckpointIsDetected) {
  BrokenRunner runner;
  runner.finish(quench);
  const std::filesystem::path path = runner.out / "checkpoint.h5";
  const std::string intact = read_file(path);
  const auto expect_refusal = [&](const std::string& bytes) {
#ifdef __SANITIZE_ADDRESS__
    // HDF5 1.10 leaks when it opens some damaged files. It must not take the block from its pool.
    ASSERT_GE(H5garbage_collect(), 0);
    const __lsan::ScopedDisabler known_leak;
#endif
    write_file(path, bytes);
    EXPECT_THAT([&] { runner.finish(quench, {"time.end=2"}); },
                ThrowsMessage<InputError>(AllOf(HasSubstr("checkpoint.h5"), HasSubstr("damaged"))));
  };
  for (std::size_t at = 0; at < intact.size(); at += 61) {
    std::string flipped = intact;
    flipped[at] = static_cast<char>(flipped[at] ^ 1 << at % 8);
    expect_refusal(flipped);
  }
  for (const std::size_t size :
       {std::size_t{0}, std::size_t{100}, intact.size() / 2, intact.size() - 1})
    expect_refusal(intact.substr(0, size));
  EXPECT_TRUE(std::filesystem::exists(runner.out / "final.h5"));
}

TEST(Resume, ANewerFormatIsRefusedByName) {
  BrokenRunner runner;
  runner.finish(quench);
  for (const char* name : {"checkpoint.h5", "final.h5"}) {
    const hid_t file = H5Fopen((runner.out / name).c_str(), H5F_ACC_RDWR, H5P_DEFAULT);
    const int version = 2;
    ASSERT_GE(H5LTset_attribute_int(file, "/", "format_version", &version, 1), 0);
    ASSERT_GE(H5Fclose(file), 0);
  }
  const auto names_it = ThrowsMessage<InputError>(HasSubstr("format_version is 2"));
  EXPECT_THAT([&] { runner.finish(quench); }, names_it);
  const std::string start = "fields.c.initial={file='" + (runner.out / "final.h5").string() + "'}";
  EXPECT_THAT([&] { PdeRunner().run(quench, {start}); }, names_it);
}

TEST(Resume, ACheckpointAloneSufficesAndLostRowsAreReported) {
  BrokenRunner first;
  first.finish(quench, {"time.end=0.5"});
  BrokenRunner second;
  write_file(second.out / "checkpoint.h5", read_file(first.out / "checkpoint.h5"));
  first.finish(quench);
  second.finish(quench);
  EXPECT_EQ(final_values(second), final_values(first));
  EXPECT_THAT(second.warnings, testing::Contains(HasSubstr("diagnostics.csv had 6 rows")));
}

TEST(Resume, LostSnapshotsAreReported) {
  BrokenRunner runner;
  runner.finish(quench, {"time.end=0.75"});
  const auto warnings_of_resuming = [&] {
    runner.warnings.clear();
    runner.finish(quench, {"time.end=0.75"});
    return runner.warnings;
  };
  EXPECT_THAT(warnings_of_resuming(), testing::Not(testing::Contains(HasSubstr("gone"))));
  std::filesystem::remove(runner.out / "snapshots/000002.h5");
  EXPECT_THAT(warnings_of_resuming(),
              testing::Contains(HasSubstr("000002.h5 was written before the checkpoint")));
  std::filesystem::remove(runner.out / "snapshots/000001.h5");
  EXPECT_THAT(warnings_of_resuming(),
              testing::Contains(HasSubstr("000001.h5 and 1 more of the 4 snapshots")));
}

TEST(Resume, AnEndMovedToWhereTheRunStandsGetsItsRowAndSnapshot) {
  for (const char* ending : {"time.end=0.06", "time.stop_when=t > 0"}) {
    BrokenRunner runner;
    runner.period = 2;
    ASSERT_EQ(runner.run(quench).status, RunStatus::stopped);
    runner.finish(quench, {ending});
    runner.finish(quench, {ending});
    EXPECT_EQ(runner.snapshot(1).attribute("time"), 0.06);
    EXPECT_FALSE(std::filesystem::exists(runner.out / "snapshots/000002.h5"));
    EXPECT_EQ(read_rows(runner.out / "diagnostics.csv").size(), 2);
  }
}

TEST(Resume, RemovesNeitherAFinishedRunWithoutACheckpointNorAUsersFiles) {
  BrokenRunner finished;
  finished.finish(quench);
  BrokenRunner elsewhere;
  write_file(elsewhere.out / "final.h5", "mine");
  std::filesystem::rename(finished.out / "checkpoint.h5", elsewhere.out / "checkpoint.h5");
  EXPECT_THAT([&] { finished.finish(quench, {"time.end=2"}); },
              ThrowsMessage<InputError>(HasSubstr("checkpoint is gone")));
  EXPECT_THAT([&] { elsewhere.finish(quench); },
              ThrowsMessage<InputError>(HasSubstr("final.h5 is in the way")));
  EXPECT_EQ(finished.snapshot(4).attribute("time"), 1);
  EXPECT_EQ(read_file(elsewhere.out / "final.h5"), "mine");
}

TEST(Resume, AStartsFileMayMoveButNotBeAnother) {
  PdeRunner source;
  source.run(quench);
  const auto from = [](const std::filesystem::path& file) {
    return "fields.c.initial={file='" + file.string() + "'}";
  };
  BrokenRunner runner;
  runner.finish(quench, {from(source.out / "final.h5")});
  std::filesystem::rename(source.out / "final.h5", source.scratch / "final.h5");
  EXPECT_NO_THROW(runner.finish(quench, {from(source.scratch / "final.h5")}));
  EXPECT_THAT([&] { runner.finish(quench, {from(source.out / "snapshots/000001.h5")}); },
              ThrowsMessage<InputError>(HasSubstr("fields.c.initial.file was")));
}

TEST(Resume, ABlowUpLeavesTheLastFiniteCheckpoint) {
  PdeRunner runner;
  const RunReport report = runner.run(quench, {"fields.c.rhs=c^2", "fields.c.initial=2",
                                               "fields.psi.rhs=0", "checkpoint.every=1e-9s"});
  ASSERT_EQ(report.status, RunStatus::blow_up);
  const SnapshotReader checkpoint(runner.out / "checkpoint.h5");
  EXPECT_GT(checkpoint.attribute("time"), 0.4);
  EXPECT_TRUE(has_valid_checksum(runner.out / "checkpoint.h5"));
  EXPECT_TRUE(std::isfinite(checkpoint.values("c").front()));
}

TEST(Resume, TimesNeedAUnit) {
  const auto every = [](const std::string& text) {
    return parse_input(quench, "in.toml", {Override::parse("checkpoint.every=" + text)})
        .checkpoint.every;
  };
  EXPECT_EQ(parse_input(quench, "in.toml").checkpoint.every, 1800);
  EXPECT_EQ(every("0.5h"), 1800);
  EXPECT_EQ(every("1H 30 min"), 5400);
  EXPECT_EQ(every("2d1s"), 172801);
  EXPECT_EQ(every("off"), std::nullopt);
  for (const char* text : {"30", "'30'", "0s", "-1m", "1,5h", "1:30:00", "5ms", "h", "1h30"})
    EXPECT_THAT([&] { every(text); }, ThrowsMessage<InputError>(HasSubstr("checkpoint.every")))
        << text;
}

/// These files were written once, by the first release, and must never be written again.
TEST(FormatOne, ItsCheckpointsResumeAndItsSnapshotsStartARun) {
  const std::filesystem::path folder = data_file("format_1");
  const std::string text = read_file(folder / "waves.toml");
  const auto expect_exact = [](const PdeRunner& runner) {
    const SnapshotReader end(runner.out / "final.h5");
    const std::vector<double> u = end.values("u");
    const std::vector<std::complex<double>> psi = end.complex_values("psi");
    for (std::size_t i = 0; i < u.size(); ++i) {
      const double x = end.scale("u", 1)[i % 8];
      const double y = end.scale("u", 0)[i / 8];
      // The problem is linear, so that steps are exact.
      EXPECT_NEAR(u[i], std::exp(-1.0) * std::sin(x - 2) * std::cos(2 * y), 1e-14);
      EXPECT_NEAR(std::abs(psi[i] - std::polar(1.0, x - 4) * std::cos(y)), 0, 1e-14);
    }
  };
  for (const char* device : {"cpu", "check"}) {
    BrokenRunner resumed;
    resumed.device = device;
    write_file(resumed.out / "checkpoint.h5", read_file(folder / "checkpoint.h5"));
    resumed.earlier = EarlierRun::resume;
    resumed.run(text, {"time.end=2"});
    EXPECT_GT(resumed.earlier_steps, 0);
    expect_exact(resumed);
  }
  PdeRunner started;
  const std::string start = ".initial={file='" + (folder / "snapshot.h5").string() + "'}";
  started.run(text, {"time.start=1", "time.end=2", "fields.u" + start, "fields.psi" + start});
  expect_exact(started);
}

}  // namespace
}  // namespace meshwave::detail
