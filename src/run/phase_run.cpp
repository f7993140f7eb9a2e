#include <algorithm>
#include <cmath>

#include <meshwave/io/hdf5/scft_result.hpp>
#include <meshwave/run/phase_run.hpp>
#include <meshwave/run/phase_views.hpp>
#include <meshwave/run/scft_setup.hpp>
#include <meshwave/run/setup.hpp>

namespace meshwave::detail {
namespace {

class ComparisonRun final : TrialObserver {
 public:
  ComparisonRun(const ScftInput& input, EarlierRun earlier, ComparisonObserver& observer)
      : books_(input, earlier, {}, observer),
        input_(input),
        observer_(observer),
        executor_(make_executor(input.execution)),
        study_(input, executor_, *this) {
    std::vector<std::string> warnings;
    check_scft_input(executor_, input, warnings);
    books_.pass_on(warnings);
    if (CheckpointReader* const earlier_run = books_.earlier()) study_.serialize(*earlier_run);
  }

  ComparisonReport execute() {
    books_.begin(
        0, books_.folder().resumes() ? OutputFolder::Later::keep : OutputFolder::Later::remove);
    observer_.started(executor_.device(), static_cast<int>(study_.states().size()));
    try {
      while (!study_.is_finished()) {
        // A state that has failed, and the last, are left for a resumed run to repeat.
        if (study_.failure().empty()) save_checkpoint();
        study_.advance();
        show_comparison(input_, study_.states(), books_);
        observer_.reached(study_.states().back());
      }
      save_solutions();
    } catch (const TrialAbandoned&) {
      return {executor_.device().name, true, "", study_.states(), {}, books_.lap(executor_)};
    }
    return {executor_.device().name, false, study_.failure(), study_.states(), study_.solutions(),
            books_.lap(executor_)};
  }

 private:
  void warned(const std::string& warning) override { books_.pass_on({warning}); }
  void trying(const std::string& what) override { observer_.trying(what); }
  bool wants_to_abandon() override { return books_.due() == Bookkeeper::Due::checkpoint_and_stop; }

  void save_checkpoint() {
    CheckpointWriter checkpoint =
        books_.new_checkpoint(Mesh(executor_, {.points = {1}}), 0, std::ssize(study_.states()),
                              {input_.text, input_.seed});
    study_.serialize(checkpoint);
    books_.publish(checkpoint);
  }

  void save_solutions() {
    const OutputFolder& folder = books_.folder();
    const auto is_found = [](const PhaseSolution& each) { return std::isfinite(each.potential); };
    for (const PhaseSolution& solution : study_.solutions()) {
      const std::optional<Phase> phase = input_.comparison.value().phases[solution.phase];
      if (phase && is_found(solution))
        save({folder, folder.path() / (name_of(phase) + ".h5")}, solution);
    }
    const auto first = std::ranges::find_if(study_.solutions(), is_found);
    if (first != study_.solutions().end()) save(folder.final_state(), *first);
  }

  void save(const OutputFile& file, const PhaseSolution& solution) {
    ScftSolver solver = ScftTrials(input_, executor_, *this).solver_for(solution.state);
    const ResultLabel label{solution.result, solution.progress, !study_.failure().empty()};
    file.write([&] { write_scft_result(file, executor_, solver, input_, label); });
  }

  Bookkeeper books_;
  const ScftInput& input_;
  ComparisonObserver& observer_;
  MeshExecutor executor_;
  PhaseStudy study_;
};

}  // namespace

ComparisonReport run_comparison(const ScftInput& input, EarlierRun earlier,
                                ComparisonObserver& observer) {
  return ComparisonRun(input, earlier, observer).execute();
}

}  // namespace meshwave::detail
