#include <meshwave/io/checksum.hpp>
#include <meshwave/io/hdf5/scft_result.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/run/bookkeeper.hpp>
#include <meshwave/run/scft_run.hpp>
#include <meshwave/run/scft_setup.hpp>
#include <meshwave/run/scft_tables.hpp>
#include <meshwave/run/scft_views.hpp>
#include <meshwave/run/setup.hpp>
#include <meshwave/solvers/polymer/grids.hpp>

namespace meshwave::detail {
namespace {

std::vector<FileToRead> files_among(const std::vector<MonomerSources>& all) {
  std::vector<FileToRead> files;
  for (const MonomerSources& sources : all) {
    for (const std::optional<GridSource>& source : sources) {
      if (source && !source->file.empty()) files.push_back({source->file, source->formula.where});
    }
  }
  return files;
}

std::vector<FileChecksum> checksums_among(const std::vector<MonomerSources>& all,
                                          const Communicator& ranks) {
  std::vector<FileChecksum> files;
  for (const auto& [path, where] : files_among(all))
    files.push_back({path, where, checksum_of(path, ranks)});
  return files;
}

/// The input's problem, with the mesh and ds that a checkpoint had reached.
ScftProblem problem_in(CheckpointReader& checkpoint, const ScftInput& input) {
  ScftProblem problem = input.problem;
  const std::vector<std::int64_t> shape = checkpoint.snapshot().shape_of("w_" + input.monomers[0]);
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (input.accuracy.auto_axes.at(axis)) along(problem.points, axis) = shape[axis];
  }
  if (checkpoint.has("course.ds")) checkpoint.serialize("course.ds", problem.mixture.ds);
  return problem;
}

/// Passes on each warning once.
class WarningFilter final : public TrialObserver {
 public:
  WarningFilter(Bookkeeper& books, TrialObserver& observer) : books_(books), observer_(observer) {}
  void warned(const std::string& warning) override { books_.pass_on({warning}); }
  void trying(const std::string& what) override { observer_.trying(what); }
  bool wants_to_abandon() override { return observer_.wants_to_abandon(); }

 private:
  Bookkeeper& books_;
  TrialObserver& observer_;
};

class ScftRun {
 public:
  /// Does everything that bad input can make fail, and writes nothing.
  ScftRun(const ScftInput& input, EarlierRun earlier, ScftObserver& observer)
      : books_(input, earlier, files_among(grid_sources_of(input)), observer),
        input_(input),
        observer_(observer),
        executor_(make_executor(input.execution)),
        course_(trials_, checked_guess()),
        views_(folder_, input, executor_),
        tables_(input),
        lasting_files_(
            checksums_among({input.external, MonomerSources{input.mask}}, folder_.ranks())),
        start_files_(
            checksums_among({input.start.fields, input.start.densities}, folder_.ranks())) {
    if (CheckpointReader* const earlier_run = books_.earlier()) keep_progress(*earlier_run, true);
    report_.device = executor_.device().name;
    pass_on_warnings();
  }

  ScftReport execute() {
    // A result that has converged stays until a better one takes its place.
    const bool refines = folder_.resumes() && (!walk_ || walk_->ends_with(Status::converged)) &&
                         folder_.holds_result();
    books_.begin(report_.states, refines ? OutputFolder::Later::keep : OutputFolder::Later::remove);
    tables_.open(books_, refines);
    views_.resume(report_.states + (refines && walk_ ? 1 : 0));
    if (folder_.resumes()) observer_.resumed(report_.states, course_.iteration().count());
    observer_.started(executor_.device(), solver_.problem());
    charge(report_.seconds.setup);

    const IterationResult last = solve();
    report_.result = walk_ ? walk_->in_total(last) : last;
    report_.findings = course_.findings();
    report_.thermodynamics = finite_thermodynamics(solver_);
    report_.cell = solver_.problem().cell.parameters();
    report_.shape = shape_of(solver_.problem());
    report_.ds = contour_step_of(solver_.problem().mixture);
    charge(report_.seconds.iterating);

    report_.keeps_earlier_result = refines && report_.result.status != Status::converged;
    if (!report_.keeps_earlier_result) write_result(folder_.final_state(), report_.result);
    views_.finish();
    charge(report_.seconds.output);
    report_.result.has_collapsed |= has_collapsed_;
    if (left_phase_at_ >= 0) report_.left_phase_at = left_phase_at_;
    pass_on_warnings();
    return report_;
  }

 private:
  using Status = IterationResult::Status;

  /// For a run that is resumed, its problem without fields.
  std::optional<ScftState> checked_guess() {
    check_scft_input(executor_, input_, trials_.warnings());
    if (books_.earlier() == nullptr) return std::nullopt;
    return ScftState{problem_in(*books_.earlier(), input_), {}};
  }

  /// Returns the result of the last attempt.
  IterationResult solve() {
    using Due = Bookkeeper::Due;
    for (;;) {
      evaluate();
      bool goes_on = false;
      try {
        goes_on = course_.move_on();
      } catch (const TrialAbandoned&) {
        save_checkpoint(true, true);
        return course_.stop();
      }
      if (!goes_on && course_.is_last_attempt()) {
        // The last iteration is left for a resumed run to repeat, perhaps with other limits.
        save_checkpoint(!course_.iteration().has_converged(), true);
        return conclude_attempt();
      }
      if (!goes_on) course_.go_on_from(conclude_attempt());
      const Due due = books_.due();
      if (due == Due::nothing) continue;
      save_checkpoint(true, false);
      if (due == Due::checkpoint_and_stop) return course_.stop();
    }
  }

  void evaluate() {
    const IterationProgress progress = course_.evaluate();
    tables_.add_iteration(report_.states, progress);
    pass_on_warnings();
    observer_.iterated(progress);
  }

  IterationResult conclude_attempt() {
    const IterationResult result = course_.conclude();
    if (course_.findings().fate == Fate::left_phase && left_phase_at_ < 0)
      left_phase_at_ = report_.states;
    if (walk_ && result.status == Status::converged)
      save({walk_->index(), walk_->progress(), result});
    return result;
  }

  /// All that a checkpoint holds in /state. Loading takes the fields and cell from its snapshot.
  void keep_progress(Archive& archive, bool with_history) {
    serialize_checksums(archive, "input.file_checksums", lasting_files_);
    if (!serialize_checksums(archive, "input.start_checksums", start_files_) &&
        !start_files_.empty())
      books_.earlier()->compare_files(input_.text, folder_.ranks());
    const std::int64_t own_order = system_of(solver_).orbit_order();
    std::int64_t order = with_history ? own_order : -1;
    archive.serialize("orbits.order", order);
    tables_.serialize(archive);
    archive.serialize("output.has_collapsed", has_collapsed_);
    if (archive.has("course.ds")) {
      double ds = solver_.problem().mixture.ds;
      archive.serialize("course.ds", ds);
      archive.serialize("output.left_phase_at", left_phase_at_);
    }
    course_.serialize(archive, order == own_order, [&] {
      report_.states = walk_ ? walk_->index() : 0;
      load_scft_fields(books_.earlier()->snapshot(), executor_, input_, solver_);
    });
  }

  void save_checkpoint(bool with_history, bool repeats_last_iteration) {
    charge(report_.seconds.iterating);
    tables_.count_rows(repeats_last_iteration);
    const Iteration& iteration = course_.iteration();
    ScftProblem problem = solver_.problem();
    problem.cell = iteration.sound_cell();
    CheckpointWriter checkpoint =
        books_.new_checkpoint(mesh_of_cell(executor_, problem), progress(), iteration.count(),
                              {input_.text, input_.seed});
    add_scft_fields(checkpoint.snapshot(), problem, input_,
                    system_of(solver_).to_grids(iteration.sound_fields()));
    keep_progress(checkpoint, with_history);
    books_.publish(checkpoint);
    charge(report_.seconds.output);
  }

  void save(const SweepState& state) {
    const Thermodynamics thermodynamics = solver_.thermodynamics();
    charge(report_.seconds.iterating);
    has_collapsed_ |= state.result.has_collapsed;
    write_result(folder_.snapshot(state.index), state.result);
    tables_.add_state(state, thermodynamics, solver_.problem().cell,
                      state.result.has_collapsed || (has_collapsed_ && input_.start.core.empty()));
    views_.add_state(state.index);
    report_.states = state.index + 1;
    observer_.reached(state, thermodynamics.free_energy);
    charge(report_.seconds.output);
  }

  void write_result(const OutputFile& file, const IterationResult& result) {
    const ScftFindings& found = course_.findings();
    const ResultLabel label{result, progress(), found.flaw != ScftFindings::Flaw::none,
                            found.fate == Fate::left_phase};
    file.write([&] { write_scft_result(file, executor_, solver_, input_, label); });
  }

  /// How far along the sweep the solver's problem is, which may be that of a failed attempt.
  double progress() const { return walk_ ? walk_->progress() : 0; }

  void charge(double& seconds) { seconds += books_.lap(executor_); }

  void pass_on_warnings() {
    books_.pass_on(trials_.warnings());
    books_.pass_on(solver_.warnings());
    books_.pass_on(executor_.warnings());
  }

  Bookkeeper books_;
  const OutputFolder& folder_ = books_.folder();
  const ScftInput& input_;
  ScftObserver& observer_;
  MeshExecutor executor_;
  WarningFilter filter_{books_, observer_};
  ScftTrials trials_{input_, executor_, filter_};
  ScftCourse course_;
  ScftSolver& solver_ = course_.solver();
  const std::optional<SweepWalk>& walk_ = course_.walk();
  ScftViews views_;
  ScftTables tables_;
  /// Those that are part of the problem, and those of its start.
  std::vector<FileChecksum> lasting_files_;
  std::vector<FileChecksum> start_files_;
  bool has_collapsed_ = false;
  int left_phase_at_ = -1;
  ScftReport report_;
};

}  // namespace

ScftReport run_scft(const ScftInput& input, EarlierRun earlier, ScftObserver& observer) {
  return ScftRun(input, earlier, observer).execute();
}

}  // namespace meshwave::detail
