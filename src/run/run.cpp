#include <set>

#include <fmt/format.h>

#include <meshwave/fields/bandwidth.hpp>
#include <meshwave/io/diagnostics_file.hpp>
#include <meshwave/io/output_folder.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/run/field_saver.hpp>
#include <meshwave/run/resolution_watch.hpp>
#include <meshwave/run/run.hpp>
#include <meshwave/run/setup.hpp>
#include <meshwave/run/stepper.hpp>
#include <meshwave/run/stopwatch.hpp>

namespace meshwave::detail {
namespace {

std::vector<std::string> diagnostic_names(const PdeProblem& problem) {
  std::vector<std::string> names;
  names.reserve(problem.diagnostics.size());
  for (const NamedFormula& diagnostic : problem.diagnostics) names.push_back(diagnostic.name);
  return names;
}

OutputFolder folder_for(const Input& input, bool overwrite) {
  OutputFolder folder(input.directory, overwrite);
  for (const StoredStart& start : input.stored_starts) {
    if (!folder.would_remove(start.file)) continue;
    throw InputError(fmt::format(
        "{}: --overwrite would remove {}, which this run starts from. Choose another folder with "
        "--out.",
        start.where, start.file.string()));
  }
  return folder;
}

template <class Real>
class PdeRun {
 public:
  /// Does everything that bad input can make fail, and writes nothing.
  PdeRun(const Input& input, const RunOptions& options, RunObserver& observer)
      : input_(input),
        observer_(observer),
        folder_(folder_for(input, options.overwrite)),
        mesh_(make_mesh(input)),
        solver_(mesh_, make_problem(mesh_, input)),
        saver_(mesh_, input),
        resolution_(input),
        profiles_(options.profile) {
    report_.device = mesh_.executor().device().name;
    report_.diagnostics = solver_.diagnostics();
    pass_on_warnings();
  }

  RunReport execute() {
    folder_.begin(input_.text);
    DiagnosticsFile table(folder_.diagnostics(), diagnostic_names(input_.problem));
    if (input_.saves_spectra) saver_.tabulate_spectra(folder_.spectra());
    observer_.started(mesh_);
    watch_resolution(false);
    charge(report_.seconds.setup);
    if (profiles_) solver_.start_profile();

    table.append(solver_.time(), report_.diagnostics);
    save_snapshot();
    charge(report_.seconds.output);

    try {
      for (Stepper<Real> stepper(solver_, input_); !stepper.finished();) {
        const TimeStep step = stepper.advance();
        report_.has_met_condition = stepper.has_met_condition();
        follow(step, stepper.finished(), table);
      }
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
    report_.rejected_steps = solver_.rejected_steps();
    if (profiles_) report_profile();
    return report_;
  }

 private:
  void follow(const TimeStep& step, bool is_last, DiagnosticsFile& table) {
    if (solver_.steps() == 1) pass_on_warnings();  // the step's launches are planned by now
    watch_resolution(is_last);
    observer_.stepped(solver_.time(), solver_.steps());
    if (!step.diagnostics && !step.snapshot) return;

    charge(report_.seconds.stepping);
    if (step.diagnostics) {
      report_.diagnostics = solver_.diagnostics();
      table.append(solver_.time(), report_.diagnostics);
    }
    if (step.snapshot) save_snapshot();
    charge(report_.seconds.output);
  }

  void watch_resolution(bool is_last) {
    if (!resolution_.is_due(solver_.steps(), is_last)) return;
    if (const auto warning =
            resolution_.judge(solver_.spectral_tails(), solver_.steps(), solver_.time(), is_last)) {
      observer_.warned(*warning);
    }
  }

  void report_profile() {
    std::vector<ProfileEntry>& entries = report_.profile = solver_.profile();
    double untimed = report_.seconds.stepping + report_.seconds.output;
    for (const ProfileEntry& entry : entries) untimed -= entry.seconds;
    entries.insert(entries.begin(), {"set-up", report_.seconds.setup});
    entries.push_back({"files and the rest", untimed});
  }

  void save_snapshot() {
    saver_.save(solver_, folder_.snapshot(report_.snapshots++));
    saver_.append_spectra(solver_.time());
  }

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
  ResolutionWatch resolution_;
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
