#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include <meshwave/fields/bandwidth.hpp>
#include <meshwave/io/diagnostics_file.hpp>
#include <meshwave/io/output_folder.hpp>
#include <meshwave/io/snapshot.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/run/run.hpp>
#include <meshwave/run/schedule.hpp>
#include <meshwave/run/setup.hpp>
#include <meshwave/run/stopwatch.hpp>

namespace meshwave::detail {
namespace {

/// A check waits for the device, so it is not made after every step.
constexpr std::int64_t steps_between_checks = 32;

/// Writes a solver's fields, through one scratch field of each type.
template <class Real>
class FieldSaver {
 public:
  FieldSaver(Mesh mesh, const Input& input) : mesh_(std::move(mesh)) {
    for (const std::string& name : input.saved_fields) {
      const FieldType type =
          std::ranges::find(input.problem.equations, name, &Equation::name)->type;
      fields_.emplace_back(name, type);
      if (type == FieldType::real && !real_) real_.emplace(mesh_, "snapshot");
      if (type == FieldType::complex && !complex_) complex_.emplace(mesh_, "snapshot");
    }
  }

  void save(PdeSolver<Real>& solver, const std::filesystem::path& path) {
    SnapshotWriter snapshot(path, mesh_, solver.time(), solver.steps());
    const auto add = [&](const std::string& name, auto& scratch) {
      solver.get(name, scratch);
      snapshot.add(name, scratch);
    };
    for (const auto& [name, type] : fields_) {
      type == FieldType::real ? add(name, *real_) : add(name, *complex_);
    }
    snapshot.publish();
  }

 private:
  Mesh mesh_;
  std::vector<std::pair<std::string, FieldType>> fields_;
  std::optional<Field<Real>> real_;
  std::optional<Field<Complex<Real>>> complex_;
};

std::vector<std::string> diagnostic_names(const PdeProblem& problem) {
  std::vector<std::string> names;
  names.reserve(problem.diagnostics.size());
  for (const NamedFormula& diagnostic : problem.diagnostics) names.push_back(diagnostic.name);
  return names;
}

template <class Real>
class PdeRun {
 public:
  /// Does everything that bad input can make fail, and writes nothing.
  PdeRun(const Input& input, const RunOptions& options, RunObserver& observer)
      : input_(input),
        observer_(observer),
        folder_(input.directory, options.overwrite),
        mesh_(make_mesh(input)),
        solver_(mesh_, input.problem),
        saver_(mesh_, input),
        profiles_(options.profile) {
    report_.device = mesh_.executor().device().name;
    report_.diagnostics = solver_.diagnostics();
    pass_on_warnings();
  }

  RunReport execute() {
    folder_.begin(input_.text);
    DiagnosticsFile table(folder_.diagnostics(), diagnostic_names(input_.problem));
    observer_.started(mesh_);
    charge(report_.seconds.setup);
    if (profiles_) solver_.start_profile();

    table.append(solver_.time(), report_.diagnostics);
    save_snapshot();
    charge(report_.seconds.output);

    try {
      for (Schedule schedule(input_.timing); !schedule.finished();) take(schedule.next(), table);
      saver_.save(solver_, folder_.final_state());
      charge(report_.seconds.output);
    } catch (const BlowUp& blow_up) {
      charge(report_.seconds.stepping);
      report_.status = RunStatus::blow_up;
      report_.failure = blow_up.what();
    }
    pass_on_warnings();
    report_.time = solver_.time();
    report_.steps = solver_.steps();
    if (profiles_) report_profile();
    return report_;
  }

 private:
  void take(const Step& step, DiagnosticsFile& table) {
    solver_.step(step.dt, step.end_time);
    if (solver_.steps() == 1) pass_on_warnings();  // the step's launches are planned by now

    const bool writes = step.diagnostics || step.snapshot;
    if (writes || solver_.steps() % steps_between_checks == 0) solver_.check_finite();
    observer_.stepped(solver_.time(), solver_.steps());
    if (!writes) return;

    charge(report_.seconds.stepping);
    if (step.diagnostics) {
      report_.diagnostics = solver_.diagnostics();
      table.append(solver_.time(), report_.diagnostics);
    }
    if (step.snapshot) save_snapshot();
    charge(report_.seconds.output);
  }

  void report_profile() {
    std::vector<ProfileEntry>& entries = report_.profile = solver_.profile();
    double untimed = report_.seconds.stepping + report_.seconds.output;
    for (const ProfileEntry& entry : entries) untimed -= entry.seconds;
    entries.insert(entries.begin(), {"set-up", report_.seconds.setup});
    entries.push_back({"files and the rest", untimed});
  }

  void save_snapshot() { saver_.save(solver_, folder_.snapshot(report_.snapshots++)); }

  /// Adds the time since the last charge to `seconds`, with the work that is still queued.
  void charge(double& seconds) {
    mesh_.executor().wait();
    seconds += stopwatch_.lap();
  }

  void pass_on_warnings() {
    for (const auto& warnings : {solver_.warnings(), mesh_.executor().warnings()}) {
      for (const std::string& warning : warnings) {
        if (warned_.insert(warning).second) observer_.warned(warning);
      }
    }
  }

  Stopwatch stopwatch_;  // first, so that it times the construction of the rest
  const Input& input_;
  RunObserver& observer_;
  OutputFolder folder_;
  Mesh mesh_;
  PdeSolver<Real> solver_;
  FieldSaver<Real> saver_;
  bool profiles_;
  RunReport report_;
  std::set<std::string> warned_;
};

}  // namespace

RunReport run(const Input& input, const RunOptions& options, RunObserver& observer) {
  RunReport report = input.precision == Precision::float32
                         ? PdeRun<float>(input, options, observer).execute()
                         : PdeRun<double>(input, options, observer).execute();
  // Now that the solver has given its memory back.
  if (options.profile) report.triad_bandwidth = measure_triad(make_mesh(input).executor());
  return report;
}

}  // namespace meshwave::detail
