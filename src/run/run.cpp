#include <chrono>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <meshwave/fields/bandwidth.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/run/bookkeeper.hpp>
#include <meshwave/run/evolution.hpp>
#include <meshwave/run/field_saver.hpp>
#include <meshwave/run/run.hpp>
#include <meshwave/run/setup.hpp>
#include <meshwave/run/shape_search.hpp>
#include <meshwave/run/views.hpp>

namespace meshwave::detail {
namespace {

std::vector<std::string> diagnostic_names(const PdeProblem& problem) {
  std::vector<std::string> names;
  names.reserve(problem.diagnostics.size());
  for (const NamedFormula& diagnostic : problem.diagnostics) names.push_back(diagnostic.name);
  return names;
}

std::vector<FileToRead> files_read_by(const Input& input) {
  std::vector<FileToRead> files;
  files.reserve(input.stored_starts.size());
  for (const StoredStart& start : input.stored_starts) files.push_back({start.file, start.where});
  return files;
}

template <class Real>
class PdeRun {
 public:
  /// Does everything that bad input can make fail, and writes nothing.
  PdeRun(const Input& input, const RunOptions& options, RunObserver& observer)
      : books_(input, options.earlier, files_read_by(input), observer),
        input_(input),
        observer_(observer),
        evolution_(input, books_.earlier()),
        mesh_(evolution_.mesh()),
        saver_(mesh_, input),
        views_(folder_, input),
        profiles_(options.profile) {
    if (CheckpointReader* const earlier = books_.earlier()) resume(*earlier);
    report_.device = mesh_.executor().device().name;
    report_.diagnostics = solver().diagnostics();
    pass_on_warnings();
  }

  RunReport execute() {
    books_.begin(std::ssize(snapshot_times_));
    DiagnosticsFile table = books_.open_table(
        folder_.diagnostics(), diagnostic_names(input_.problem), "time", diagnostics_rows_);
    saver_.tabulate_spectra(books_, spectra_rows_);
    views_.resume(snapshot_times_);
    if (folder_.resumes()) observer_.resumed(solver().time());
    observer_.started(mesh_);
    charge(report_.seconds.setup);
    if (profiles_) solver().start_profile();

    // The start has a row and a snapshot, and so has an end that was moved to where a run stood.
    if (!folder_.resumes() || evolution_.finished()) {
      if (last_row_step_ != solver().steps()) append_row(table);
      if (last_snapshot_step_ != solver().steps()) save_snapshot();
    }
    charge(report_.seconds.output);

    try {
      step_on(table);
      save_checkpoint(table);  // first, since final.h5 without it cannot be resumed
      if (report_.status == RunStatus::done) {
        saver_.save_final(solver(), folder_.final_state(),
                          evolution_.is_spoiled() ? "unresolved" : "done");
      }
    } catch (const BlowUp& blow_up) {
      charge(report_.seconds.stepping);
      report_.status = RunStatus::blow_up;
      report_.failure = blow_up.what();
    }
    views_.finish();
    charge(report_.seconds.output);
    pass_on_warnings();
    judge_result();
    report_.time = solver().time();
    report_.split_steps = solver().split_steps();
    report_.steps = solver().steps();
    report_.rejected_steps = solver().rejected_steps();
    report_.has_met_condition = evolution_.has_met_condition();
    report_.snapshots = std::ssize(snapshot_times_);
    if (profiles_) report_profile();
    return report_;
  }

 private:
  PdeSolver<Real>& solver() { return evolution_.solver(); }

  void step_on(DiagnosticsFile& table) {
    using Due = Bookkeeper::Due;
    while (!evolution_.finished()) {
      follow(evolution_.advance(), table);
      const Due due = books_.due();
      if (due == Due::nothing || evolution_.finished()) continue;
      charge(report_.seconds.stepping);
      if (due == Due::checkpoint_and_stop) {
        report_.status = RunStatus::stopped;
        report_.diagnostics = solver().diagnostics();
        return;
      }
      save_checkpoint(table);
    }
  }

  void follow(const TimeStep& step, DiagnosticsFile& table) {
    // The step's launches are planned by now.
    if (!std::exchange(has_stepped_, true)) pass_on_warnings();
    if (evolution_.mesh().points() != mesh_.points()) follow_refinement();
    warn_of_mesh();
    observer_.stepped(solver().time(), solver().steps());
    if (!step.diagnostics && !step.snapshot) return;

    charge(report_.seconds.stepping);
    if (step.diagnostics) {
      report_.diagnostics = solver().diagnostics();
      append_row(table);
    }
    if (step.snapshot) save_snapshot();
    views_.refresh();
    charge(report_.seconds.output);
  }

  /// All that a checkpoint holds but for the fields.
  void keep_progress(Archive& archive) {
    evolution_.serialize(archive);
    archive.serialize("output.snapshot_times", snapshot_times_);
    archive.serialize("output.last_snapshot_step", last_snapshot_step_);
    archive.serialize("output.last_row_step", last_row_step_);
    archive.serialize("output.diagnostics_rows", diagnostics_rows_);
    archive.serialize("output.spectra_rows", spectra_rows_);
  }

  void save_checkpoint(const DiagnosticsFile& table) {
    solver().check_finite();  // a blow-up must not replace the last good state
    diagnostics_rows_ = table.rows();
    spectra_rows_ = saver_.spectra_rows();
    CheckpointWriter checkpoint = books_.new_checkpoint(mesh_, solver().time(), solver().steps(),
                                                        {input_.text, input_.problem.seed});
    saver_.add_all(solver(), checkpoint.snapshot());
    PdeSolverState<Real>::keep_modes(solver(), checkpoint);
    keep_progress(checkpoint);
    keep_starts(checkpoint, input_);
    books_.publish(checkpoint);
    charge(report_.seconds.output);
  }

  void resume(CheckpointReader& checkpoint) {
    require_same_starts(checkpoint, input_, folder_.snapshot(0), mesh_, solver());
    if (!PdeSolverState<Real>::keep_modes(solver(), checkpoint))
      saver_.load_all(checkpoint.snapshot(), solver());
    keep_progress(checkpoint);
    report_.earlier_steps = solver().steps();
    if (input_.timing.end < solver().time() - 1e-6 * input_.timing.step) {
      checkpoint.snapshot().refuse(
          fmt::format("this run has reached t = {}, but time.end is {}. Make that later.",
                      solver().time(), input_.timing.end));
    }
  }

  void follow_refinement() {
    mesh_ = evolution_.mesh();
    const std::int64_t rows = saver_.spectra_rows();
    saver_ = FieldSaver<Real>(mesh_, input_);
    saver_.tabulate_spectra(books_, rows);
    if (profiles_) solver().start_profile();
  }

  /// So that nobody waits for a long run that will fail. A short one says so soon enough.
  void warn_of_mesh() {
    constexpr std::chrono::seconds patience(10);
    if (has_warned_of_mesh_ || !evolution_.is_spoiled()) return;
    if (!spoiled_since_) spoiled_since_ = std::chrono::steady_clock::now();
    has_warned_of_mesh_ = std::chrono::steady_clock::now() - *spoiled_since_ > patience;
    if (has_warned_of_mesh_)
      observer_.warned(evolution_.spoilage() + " The run goes on to its end.");
  }

  void judge_result() {
    report_.shape = mesh_.geometry().points;
    report_.notes = evolution_.rough_formulas(false);
    if (const auto remark = evolution_.lost_increments()) report_.notes.push_back(*remark);
    for (std::size_t i = 0; i < report_.diagnostics.size(); ++i) {
      if (std::isfinite(report_.diagnostics[i])) continue;
      const auto& [name, formula] = input_.problem.diagnostics[i];
      observer_.warned(fmt::format(
          "{}: the diagnostic \"{}\" is not finite. Look for a division by zero, or for the root "
          "or logarithm of a negative number.",
          formula.where, name));
    }
    if (!evolution_.is_spoiled() || report_.status == RunStatus::stopped) return;
    report_.failure += (report_.failure.empty() ? "" : "\n") + evolution_.spoilage();
    report_.shape_needed = report_.shape;
    if (report_.status == RunStatus::done) report_.status = RunStatus::unresolved;
  }

  void report_profile() {
    std::vector<ProfileEntry>& entries = report_.profile = solver().profile();
    double untimed = report_.seconds.stepping + report_.seconds.output;
    for (const ProfileEntry& entry : entries) untimed -= entry.seconds;
    entries.insert(entries.begin(), {"set-up", report_.seconds.setup});
    entries.push_back({"files and the rest", untimed});
  }

  void append_row(DiagnosticsFile& table) {
    table.append(solver().time(), report_.diagnostics);
    last_row_step_ = solver().steps();
  }

  void save_snapshot() {
    last_snapshot_step_ = solver().steps();
    saver_.save(solver(), folder_.snapshot(std::ssize(snapshot_times_)), &views_);
    snapshot_times_.push_back(solver().time());
    saver_.append_spectra(solver().time());
  }

  void charge(double& seconds) { seconds += books_.lap(mesh_.executor()); }

  void pass_on_warnings() {
    books_.pass_on(solver().warnings());
    books_.pass_on(mesh_.executor().warnings());
  }

  Bookkeeper books_;
  const OutputFolder& folder_ = books_.folder();
  const Input& input_;
  RunObserver& observer_;
  Evolution<Real> evolution_;
  /// The one that `saver_` is for.
  Mesh mesh_;
  FieldSaver<Real> saver_;
  Views views_;
  bool profiles_;
  bool has_stepped_ = false;
  bool has_warned_of_mesh_ = false;
  std::optional<std::chrono::steady_clock::time_point> spoiled_since_;
  std::vector<double> snapshot_times_;
  std::int64_t last_snapshot_step_ = -1;
  std::int64_t last_row_step_ = -1;
  /// At the last checkpoint.
  std::int64_t diagnostics_rows_ = 0;
  std::int64_t spectra_rows_ = 0;
  RunReport report_;
};

}  // namespace

RunReport run(const Input& input, const RunOptions& options, RunObserver& observer) {
  RunReport report = input.precision == Precision::float32
                         ? PdeRun<float>(input, options, observer).execute()
                         : PdeRun<double>(input, options, observer).execute();
  // Now that the solver has given its memory back.
  if (!report.shape_needed.empty()) {
    const auto [shape, is_enough] = find_shape(input, report.shape, report.steps, observer);
    report.shape_needed = shape;
    report.failure += fmt::format(
        " Use --set mesh.shape=[{}]{}, or \"auto\". If the mesh is a part of your model, set "
        "mesh.check = false.",
        fmt::join(shape, ","), is_enough ? "" : " or more");
  }
  if (options.profile) report.triad_bandwidth = measure_triad(make_mesh(input).executor());
  return report;
}

}  // namespace meshwave::detail
