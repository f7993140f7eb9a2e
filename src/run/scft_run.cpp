#include <meshwave/io/scft_result.hpp>
#include <meshwave/io/seal.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/run/bookkeeper.hpp>
#include <meshwave/run/scft_run.hpp>
#include <meshwave/run/scft_setup.hpp>
#include <meshwave/run/scft_tables.hpp>
#include <meshwave/run/scft_views.hpp>
#include <meshwave/run/setup.hpp>
#include <meshwave/solvers/scft/iteration.hpp>
#include <meshwave/solvers/scft/sweep_walk.hpp>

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

class ScftRun {
 public:
  /// Does everything that bad input can make fail, and writes nothing.
  ScftRun(const ScftInput& input, EarlierRun earlier, ScftObserver& observer)
      : books_(input, earlier, files_among(grid_sources_of(input)), observer),
        input_(input),
        observer_(observer),
        executor_(make_executor(input.execution)),
        solver_(make_scft_solver(executor_, input, input_warnings_)),
        views_(folder_, input, executor_),
        tables_(input),
        lasting_files_(
            checksums_among({input.external, MonomerSources{input.mask}}, folder_.ranks())),
        start_files_(
            checksums_among({input.start.fields, input.start.densities}, folder_.ranks())) {
    if (input.sweep) walk_.emplace(solver_, input.sweep->changes, input.iteration);
    if (CheckpointReader* const earlier_run = books_.earlier()) {
      keep_progress(*earlier_run, true);
    } else {
      start_scft_solver(solver_, executor_, input, input_warnings_);
      begin_attempt();
    }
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
    if (folder_.resumes()) observer_.resumed(report_.states, iteration_->count());
    observer_.started(executor_.device());
    charge(report_.seconds.setup);

    const IterationResult last = solve();
    report_.result = walk_ ? walk_->in_total(last) : last;
    report_.thermodynamics = finite_thermodynamics(solver_);
    report_.cell = solver_.problem().cell.parameters();
    charge(report_.seconds.iterating);

    report_.keeps_earlier_result = refines && report_.result.status != Status::converged;
    if (!report_.keeps_earlier_result)
      write_result(folder_.final_state(), report_.result, progress());
    views_.finish();
    charge(report_.seconds.output);
    report_.result.has_collapsed |= has_collapsed_;
    report_.has_left_phase = report_.result.status == Status::converged &&
                             !report_.result.has_collapsed && has_left_phase(solver_, input_);
    pass_on_warnings();
    return report_;
  }

 private:
  using Status = IterationResult::Status;

  /// Returns the result of the last attempt.
  IterationResult solve() {
    using Due = Bookkeeper::Due;
    for (;;) {
      evaluate();
      if (!iteration_->is_over()) {
        iteration_->move_on();
      } else if (walk_ && !walk_->ends_with(iteration_->has_converged() ? Status::converged
                                                                        : Status::not_converged)) {
        walk_->go_on_from(conclude_attempt());
        begin_attempt();
      } else {
        // The last iteration is left for a resumed run to repeat, perhaps with other limits.
        tables_.count_rows(true);
        save_checkpoint(!iteration_->has_converged());
        return conclude_attempt();
      }
      const Due due = books_.due();
      if (due == Due::nothing) continue;
      tables_.count_rows(false);
      save_checkpoint(true);
      if (due == Due::checkpoint_and_stop) return iteration_->stop();
    }
  }

  void begin_attempt() { iteration_.emplace(system_of(solver_), input_.iteration); }

  void evaluate() {
    const IterationProgress progress = iteration_->evaluate();
    tables_.add_iteration(report_.states, progress);
    pass_on_warnings();
    observer_.iterated(progress);
  }

  IterationResult conclude_attempt() {
    const IterationResult result = iteration_->conclude();
    iteration_.reset();
    if (walk_ && result.status == Status::converged)
      save({walk_->index(), walk_->progress(), result});
    return result;
  }

  /// All that a checkpoint holds in /state. Loading takes the fields and cell from its snapshot.
  void keep_progress(StateArchive& archive, bool with_history) {
    keep_checksums(archive, "input.file_checksums", lasting_files_);
    if (!keep_checksums(archive, "input.start_checksums", start_files_) && !start_files_.empty())
      books_.earlier()->compare_files(input_.text, folder_.ranks());
    const std::int64_t own_order = system_of(solver_).orbit_order();
    std::int64_t order = with_history ? own_order : -1;
    archive.keep("orbits.order", order);
    tables_.keep_in(archive);
    archive.keep("output.has_collapsed", has_collapsed_);
    if (walk_) walk_->keep_in(archive, order == own_order);
    if (archive.is_loading()) {
      report_.states = walk_ ? walk_->index() : 0;
      load_scft_fields(books_.earlier()->snapshot(), executor_, input_, solver_);
      begin_attempt();
    }
    iteration_->keep_in(archive, order == own_order);
  }

  void save_checkpoint(bool with_history) {
    charge(report_.seconds.iterating);
    ScftProblem problem = solver_.problem();
    problem.cell = iteration_->sound_cell();
    CheckpointWriter checkpoint =
        books_.new_checkpoint(mesh_of_cell(executor_, problem), progress(), iteration_->count(),
                              {input_.text, input_.seed});
    add_scft_fields(checkpoint.snapshot(), problem, input_,
                    system_of(solver_).to_grids(iteration_->sound_fields()));
    keep_progress(checkpoint, with_history);
    books_.publish(checkpoint);
    charge(report_.seconds.output);
  }

  void save(const SweepState& state) {
    const Thermodynamics thermodynamics = solver_.thermodynamics();
    charge(report_.seconds.iterating);
    has_collapsed_ |= state.result.has_collapsed;
    write_result(folder_.snapshot(state.index), state.result, state.progress);
    tables_.add_state(state, thermodynamics, solver_.problem().cell, has_collapsed_);
    views_.add_state(state.index);
    report_.states = state.index + 1;
    observer_.reached(state, thermodynamics.free_energy);
    charge(report_.seconds.output);
  }

  void write_result(const OutputFile& file, const IterationResult& result, double progress) {
    file.write([&] { write_scft_result(file, executor_, solver_, input_, result, progress); });
  }

  /// How far along the sweep the solver's problem is, which may be that of a failed attempt.
  double progress() const { return walk_ ? walk_->progress() : 0; }

  void charge(double& seconds) { seconds += books_.lap(executor_); }

  void pass_on_warnings() {
    books_.pass_on(input_warnings_);
    books_.pass_on(solver_.warnings());
    books_.pass_on(executor_.warnings());
  }

  Bookkeeper books_;
  const OutputFolder& folder_ = books_.folder();
  const ScftInput& input_;
  ScftObserver& observer_;
  MeshExecutor executor_;
  std::vector<std::string> input_warnings_;
  ScftSolver solver_;
  ScftViews views_;
  ScftTables tables_;
  std::optional<SweepWalk> walk_;
  std::optional<Iteration> iteration_;
  /// Those that are part of the problem, and those of its start.
  std::vector<FileChecksum> lasting_files_;
  std::vector<FileChecksum> start_files_;
  bool has_collapsed_ = false;
  ScftReport report_;
};

}  // namespace

ScftReport run_scft(const ScftInput& input, EarlierRun earlier, ScftObserver& observer) {
  return ScftRun(input, earlier, observer).execute();
}

}  // namespace meshwave::detail
