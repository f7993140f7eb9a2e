// Runs from C++, through the public headers alone.

#include <cmath>
#include <functional>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <meshwave/io/field_file.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/run/runner.hpp>

#include "support/devices.hpp"
#include "support/same_files.hpp"

namespace {

using namespace meshwave;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// Keeps the events, and asks to stop after so many steps.
class EventLog : public Observer {
 public:
  explicit EventLog(int most_steps = -1) : steps_left_(most_steps) {}

  void notify(const Event& event) override {
    events.push_back(event);
    if (event.kind != Event::Kind::stepped) return;
    --steps_left_;
    if (after_step) after_step(event);
  }
  bool wants_stop() override { return steps_left_ == 0; }

  std::vector<Event> events;
  std::function<void(const Event&)> after_step;

 private:
  int steps_left_;
};

/// Stops a run after each `period` steps, and resumes it. Returns how often.
int run_with_breaks(const auto& make, const std::filesystem::path& folder, int period) {
  for (int breaks = 0;; ++breaks) {
    EventLog log(period);
    const Record report = Runner(*make(), {.directory = folder, .resume = true}, log).run();
    if (report["status"].text() != "stopped") return breaks;
  }
}

/// At each point u = 1/(1/u0 + t), so the mean is 1/sqrt((1.25 + t)^2 - 1).
PdeProblem decay_problem() {
  return {.equations = {{.name = "u", .initial = {"1/(1.25 + cos(2*pi*x))"}, .rhs = {"-u^2"}}},
          .diagnostics = {{"level", {"mean(u)"}}},
          .error_control = ErrorControl{1e-8}};
}
double level_at(double time) { return 1 / std::sqrt(std::pow(1.25 + time, 2) - 1); }

const std::string heat = R"toml(
mesh = {shape = 8, length = "2*pi"}
fields.u = {initial = "sin(x)", rhs = "laplacian(u)"}
time = {end = 1, step = 0.1}
diagnostics.peak = "max(u)"
execution.device = "cpu"
)toml";

/// Matsen's period is 4.044 radii of gyration.
const std::string melt = R"toml(
mesh.shape = 32
execution.device = "cpu"
[scft]
monomers = {A = 1, B = 1}
chi = [["A", "B", 20]]
polymers = [{blocks = [["A", 0.5], ["B", 0.5]]}]
)toml";

class OwnProblem : public OnEachDevice {
 protected:
  static Mesh ring() { return {MeshExecutor(GetParam()), {.points = {48}}}; }
  ScratchFolder scratch;
};
MESHWAVE_TEST_ON_EACH_DEVICE(OwnProblem);

TEST_P(OwnProblem, RunsUnderErrorControlWithOutputAndResumesToTheBit) {
  const Mesh mesh = ring();
  const auto make = [&] {
    return make_simulation(mesh, decay_problem(), {.end = 1, .snapshot_every = 0.25});
  };
  const Record report = Runner(*make(), {.directory = scratch / "whole"}).run();
  EXPECT_EQ(report["status"].text(), "done");
  EXPECT_EQ(report["snapshots"].whole(), 5);
  // The errors of the steps add up, so this allows a hundred times their tolerance.
  EXPECT_NEAR(report["diagnostics"]["level"].number(), level_at(1), 1e-6);
  EXPECT_EQ(load_moment(scratch / "whole/snapshots/000003.h5").value().time, 0.75);

  EXPECT_GE(run_with_breaks(make, scratch / "broken", 40), 3);
  expect_same_files(scratch / "broken", scratch / "whole");
}

TEST_P(OwnProblem, WithNoFolderIsSeenByItsObserverAtTheTimesThatItAskedFor) {
  const Mesh mesh = ring();
  const auto simulation = make_simulation(
      mesh, decay_problem(), {.end = 1, .snapshot_every = 0.5, .diagnostics_every = 0.25});
  EventLog log;
  std::vector<double> rows;
  std::vector<double> snapshots;
  log.after_step = [&](const Event& step) {
    EXPECT_EQ(step.share, step.time);
    if (step.is_snapshot_time) snapshots.push_back(step.time);
    if (!step.is_diagnostics_time) return;
    rows.push_back(step.time);
    EXPECT_NEAR(simulation->diagnostics()["level"].number(), level_at(step.time), 1e-6);
  };
  const Record report = Runner(*simulation, {}, log).run();
  EXPECT_THAT(rows, ElementsAre(0.25, 0.5, 0.75, 1));
  EXPECT_THAT(snapshots, ElementsAre(0.5, 1));
  EXPECT_EQ(log.events.front().kind, Event::Kind::started);
  EXPECT_EQ(log.events.back().kind, Event::Kind::result);
  EXPECT_NEAR(report["diagnostics"]["level"].number(), level_at(1), 1e-6);
  EXPECT_FALSE(std::filesystem::exists(simulation->directory()));
}

TEST_P(OwnProblem, StartsFromFieldsThatAreSetBeforeItRuns) {
  const Mesh mesh = ring();
  PdeProblem problem = decay_problem();
  problem.error_control.reset();
  const auto simulation =
      make_simulation<float>(mesh, problem, {.end = 1, .step = 0.02}, {"output.images=false"});
  EXPECT_THROW(simulation->solver(), InputError);
  Runner runner(*simulation, {.directory = scratch / "out"});
  Field<float> u(mesh, "u");
  u.assign(std::vector<float>(48, 1));
  simulation->solver().set("u", u);
  EXPECT_EQ(runner.run()["steps"].whole(), 50);
  simulation->solver().get("u", u);
  EXPECT_NEAR(u.to_host()[5], 0.5, 1e-5);  // the rounding of 50 steps
  EXPECT_NEAR(read_rows(scratch / "out/diagnostics.csv").front()[1], 1, 1e-6);
  EXPECT_FALSE(std::filesystem::exists(scratch / "out/images"));
}

/// u = u0 exp(-a t).
class Decay : public testing::Test {
 protected:
  auto make() const { return make_simulation(mesh, problem, {.end = 1, .step = 0.1}); }
  RunOptions resuming() const { return {.directory = scratch / "out", .resume = true}; }
  void stop_halfway() const {
    EventLog log(5);
    Runner(*make(), resuming(), log).run();
  }
  Field<double> uniform(double value) const {
    Field<double> u(mesh);
    u.assign(std::vector<double>(4, value));
    return u;
  }

  ScratchFolder scratch;
  Mesh mesh{MeshExecutor("cpu"), {.points = {4}}};
  PdeProblem problem{.parameters = {{"a", {"1"}}},
                     .equations = {{.name = "u", .initial = {"1"}, .rhs = {"-a*u"}}},
                     .diagnostics = {{"level", {"mean(u)"}}}};
};

TEST_F(Decay, ResumesWithAParameterThatWasChanged) {
  problem.changing_parameters = {"a"};
  const auto first = make();
  EventLog log(5);
  log.after_step = [&](const Event& step) {
    first->solver().set_parameter("a", step.time < 0.15 ? 1 : 3);
  };
  Runner(*first, resuming(), log).run();
  const Record report = Runner(*make(), resuming()).run();
  EXPECT_NEAR(report["diagnostics"]["level"].number(), std::exp(-0.2 - 3 * 0.8), 1e-14);
}

TEST_F(Decay, RefusesAStartThatIsSetOverACheckpoint) {
  stop_halfway();
  {
    const auto again = make();
    Runner runner(*again, resuming());
    again->solver().set("u", uniform(5));
    EXPECT_THAT([&] { runner.run(); }, ThrowsMessage<InputError>(HasSubstr("steps() is 0")));
  }
  EXPECT_NEAR(Runner(*make(), resuming()).run()["diagnostics"]["level"].number(), std::exp(-1),
              1e-14);
}

TEST_F(Decay, RefusesToResumeWithWhatItsInputCannotShow) {
  double start = 1;
  problem.equations[0].initial_values = [&](int) { return std::vector<double>(4, start); };
  problem.noise_key = 1;
  stop_halfway();
  const auto resume = [&] { Runner(*make(), resuming()).run(); };
  start = 7;
  EXPECT_THAT(resume, ThrowsMessage<InputError>(HasSubstr("initial_values")));
  start = 1;
  problem.noise_key = 2;
  EXPECT_THAT(resume, ThrowsMessage<InputError>(HasSubstr("noise_key")));
  problem.noise_key = 1;
  problem.seed += std::uint64_t{1} << 63;
  EXPECT_THAT(resume, ThrowsMessage<InputError>(HasSubstr("seed")));
  problem.seed -= std::uint64_t{1} << 63;
  EXPECT_NO_THROW(resume());
}

TEST_F(Decay, ReportsWhatItsObserverSetLast) {
  const auto simulation = make();
  EventLog log;
  log.after_step = [&](const Event&) { simulation->solver().set("u", uniform(5)); };
  EXPECT_NEAR(Runner(*simulation, resuming(), log).run()["diagnostics"]["level"].number(), 5,
              1e-14);
}

TEST(AnOwnProblem, IsRecordedAsAnInputThatGivesTheSameBits) {
  const ScratchFolder scratch;
  const Mesh mesh(MeshExecutor("cpu"), {.points = {12, 10},
                                        .length = {3, 0.7},
                                        .origin = {-1, 0.1},
                                        .boundary = {Boundary::periodic, Boundary::neumann}});
  const PdeProblem problem{
      .parameters = {{"κ", {"0.01"}}},
      .definitions = {{"cube", {"c^3"}}},
      .operators = {{"blur", {"1/k2"}, Formula{"0"}}},
      .equations = {{.name = "c",
                     .initial = {"0.1*normal()"},
                     .rhs = {"κ*laplacian(c) - cube - blur(c)"},
                     .stiff = Formula{"κ*laplacian(c)"},
                     .boundary = {{{}, {Boundary::dirichlet}}},
                     .noise = Noise{{"1e-3"}, true},
                     .after_step = Formula{"0.99*c"}},
                    {.name = "w", .type = FieldType::complex, .initial = {"I"}, .rhs = {"I*w"}},
                    {.name = "v",
                     .type = FieldType::vector,
                     .initial = {"[normal(), normal()]"},
                     .rhs = {"-v"},
                     .boundary = {{{}, {Boundary::neumann, Boundary::dirichlet}}},
                     .is_solenoidal = true}},
      .diagnostics = {{"sum", {"mean(c^2 + real(w) + dot(v, v))"}}},
      .stop_when = Formula{"t > 1.25"},
      .method = Method::etdrk2,
      .dealias = Dealias::half,
      .start_time = 1,
      .seed = 5};
  Runner(*make_simulation(mesh, problem, {.end = 2, .step = 0.1}), {.directory = scratch / "own"})
      .run();
  const auto again = read_simulation(scratch / "own/input.toml", {"execution.device=cpu"});
  EXPECT_EQ(Runner(*again, {.directory = scratch / "file"}).run()["steps"].whole(), 3);
  EXPECT_EQ(read_file(scratch / "file/diagnostics.csv"),
            read_file(scratch / "own/diagnostics.csv"));
}

TEST(AnOwnProblem, MayBeTakenFurtherButNotChanged) {
  const ScratchFolder scratch;
  const Mesh mesh(MeshExecutor("cpu"), {.points = {48}});
  PdeProblem problem = decay_problem();
  problem.equations[0].initial_values = [](int /*part*/) { return std::vector<double>(48, 1); };
  const auto level_by = [&](double end) {
    const RunOptions options{.directory = scratch / "out", .resume = true};
    return Runner(*make_simulation(mesh, problem, {.end = end}), options)
        .run()["diagnostics"]["level"]
        .number();
  };
  EXPECT_NEAR(level_by(1), 1.0 / 2, 1e-6);
  EXPECT_NEAR(level_by(3), 1.0 / 4, 1e-6);
  // The file lacks the start.
  EXPECT_THROW(Runner(*read_simulation(scratch / "out/input.toml")).run(), InputError);
  problem.equations[0].rhs.text = "-u";
  EXPECT_THAT([&] { level_by(4); }, ThrowsMessage<InputError>(HasSubstr("fields.u.rhs was")));
}

TEST(AnOwnProblem, IsRefusedWithTimesOrSettingsThatMakeNoSense) {
  const Mesh mesh(MeshExecutor("cpu"), {.points = {8}});
  PdeProblem problem = decay_problem();
  const auto refusal_has = [&](const char* words, const RunTimes& times, const Settings& settings) {
    EXPECT_THAT([&] { make_simulation(mesh, problem, times, settings); },
                ThrowsMessage<InputError>(HasSubstr(words)));
  };
  refusal_has("either a step", {.end = 1, .step = 0.1}, {});
  refusal_has("time.end", {.end = -1}, {});
  refusal_has("time.end", {.end = std::numeric_limits<double>::quiet_NaN()}, {});
  refusal_has("output.every", {.end = 1, .snapshot_every = 0}, {});
  refusal_has("mesh.shape", {.end = 1}, {"mesh.shape=16"});
  problem.error_control.reset();
  refusal_has("either a step", {.end = 1}, {});
  refusal_has("time.step", {.end = 1, .step = -0.1}, {});
}

TEST(AnInput, RunsFromItsFileOrItsTextAndResumesToTheBit) {
  const ScratchFolder scratch;
  write_file(scratch / "heat.toml", heat);
  const auto simulation = read_simulation(scratch / "heat.toml", {"time.end=2"});
  EXPECT_EQ(simulation->directory(), "heat.out");
  const Record report = Runner(*simulation, {.directory = scratch / "whole"}).run();
  EXPECT_NEAR(report["diagnostics"]["peak"].number(), std::exp(-2), 1e-14);
  EXPECT_EQ(
      run_with_breaks([] { return parse_simulation(heat, {"time.end=2"}); }, scratch / "broken", 6),
      3);
  expect_same_files(scratch / "broken", scratch / "whole");
}

TEST(AnInput, OfScftRunsWithNoFolder) {
  const auto simulation = parse_simulation(melt, {"scft.phase=lamellar"});
  EXPECT_TRUE(simulation->diagnostics().names().empty());
  const Record report = Runner(*simulation).run();
  EXPECT_EQ(report["status"].text(), "done");
  EXPECT_NEAR(report["cell"].items().at(0).number(), 4.044 / std::sqrt(6.0), 1e-3);
  EXPECT_EQ(simulation->diagnostics()["residual"].number(), report["residual"].number());
}

TEST(AnInput, ThatComparesPhasesRunsWithNoFolder) {
  const auto simulation = parse_simulation(melt, {"scft.phases=['disordered', 'lamellar']"});
  EXPECT_EQ(Runner(*simulation).run()["stable"].text(), "lamellar");
  EXPECT_EQ(simulation->diagnostics()["states"].items().size(), 1);
}

TEST(ARunner, ReportsABlowUpAndTellsItsObserver) {
  EventLog log;
  const auto simulation = parse_simulation(heat, {"fields.u={initial=2, rhs='u^2'}"});
  const Record report = Runner(*simulation, {}, log).run();
  EXPECT_EQ(report["status"].text(), "blow_up");
  EXPECT_EQ(log.events.back().kind, Event::Kind::failure);
  EXPECT_EQ(log.events.back().text, report["error"].text());
}

TEST(ARunner, PassesOnWhatItsObserverThrowsAndFreesItsFolder) {
  const ScratchFolder scratch;
  EventLog log;
  log.after_step = [](const Event& /*step*/) { throw std::logic_error("enough"); };
  const auto simulation = parse_simulation(heat);
  Runner runner(*simulation, {.directory = scratch / "out"}, log);
  EXPECT_THROW(runner.run(), std::logic_error);
  Runner(*parse_simulation(heat), {.directory = scratch / "out", .overwrite = true}).run();
  EXPECT_THAT(files_in(scratch / "out"), Contains("final.h5"));
}

TEST(ARunner, RefusesToBeUsedTwiceOrWithOptionsThatClash) {
  const auto simulation = parse_simulation(heat);
  EXPECT_THROW(Runner(*simulation, {.resume = true}), InputError);
  EXPECT_THROW(Runner(*simulation, {.directory = "out", .overwrite = true, .resume = true}),
               InputError);
  Runner runner(*simulation);
  runner.run();
  EXPECT_THROW(runner.run(), InputError);
  EXPECT_THROW(Runner{*simulation}, InputError);
}

TEST(ARecord, KeepsItsOrderAndItsKindsAndRefusesAWrongQuestion) {
  Record record{{"z", 1}, {"a", {{"inner", 0.5}}}, {"list", std::vector{true, false}}};
  record.set("z", "text");
  record.set("large", (std::int64_t{1} << 60) + 1);
  EXPECT_THAT(record.names(), ElementsAre("z", "a", "list", "large"));
  EXPECT_EQ(record["z"].text(), "text");
  EXPECT_EQ(record["a"]["inner"].number(), 0.5);
  EXPECT_EQ(record["list"].items().at(1).kind(), Record::Kind::flag);
  EXPECT_EQ(record["large"].whole() % 2, 1);
  EXPECT_THAT([&] { record["lisst"]; }, ThrowsMessage<InputError>(HasSubstr("\"list\"")));
  EXPECT_THROW(record["z"].number(), InputError);
  EXPECT_THROW(record["a"]["inner"].whole(), InputError);
  EXPECT_THROW(Record(2).set("a", 1), InputError);
}

}  // namespace
