#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <meshwave/io/diagnostics_file.hpp>
#include <meshwave/io/hdf5/checkpoint.hpp>
#include <meshwave/io/output_folder.hpp>
#include <meshwave/run/checkpoint_clock.hpp>
#include <meshwave/run/folder_plan.hpp>
#include <meshwave/run/observer.hpp>
#include <meshwave/run/stopwatch.hpp>

namespace meshwave::detail {

/// A file that a run reads, and the key that names it.
struct FileToRead {
  std::filesystem::path path;
  std::string where;
};

/// What PDE and SCFT runs both do beside solving: they hold a folder, write checkpoints and go on
/// from them, time themselves, and pass on warnings. All that touches a file is collective.
class Bookkeeper {
 public:
  using Due = CheckpointClock::Due;

  /// For an Input or a ScftInput. It writes nothing. Make it before the solver, so that it times
  /// the set-up, and refuses at once a checkpoint of another problem.
  /// @throws InputError, also if the run would remove one of `files`; IoError.
  Bookkeeper(const auto& input, EarlierRun earlier, const std::vector<FileToRead>& files,
             Observer& observer)
      : clock_(input.checkpoint, input.execution.options.communicator),
        observer_(observer),
        folder_(input.directory, earlier, input.text, input.execution.options.communicator,
                folder_plan_of(input),
                [&observer](const std::string& warning) { observer.warned(warning); }) {
    if (folder_.resumes()) {
      earlier_.emplace(folder_.checkpoint(), input.text, folder_.ranks());
    } else {
      require_spared(files);
    }
  }

  const OutputFolder& folder() const { return folder_; }
  /// The checkpoint to go on from, or null. It is open until begin().
  CheckpointReader* earlier() { return earlier_ ? &*earlier_ : nullptr; }

  /// As OutputFolder::begin, with a warning if any of those snapshots is gone.
  void begin(std::int64_t kept_snapshots, OutputFolder::Later later = OutputFolder::Later::remove);
  /// As DiagnosticsFile, with a warning if it has fewer than the `rows` that a checkpoint counted.
  DiagnosticsFile open_table(const std::filesystem::path& path,
                             const std::vector<std::string>& names, std::string first_column,
                             std::int64_t rows);

  /// Cheap enough to ask after every step.
  Due due() { return clock_.due(observer_.wants_stop()); }
  /// Fill the result, and then publish() it.
  CheckpointWriter new_checkpoint(const Mesh& mesh, double time, std::int64_t step,
                                  const Provenance& provenance) const;
  void publish(CheckpointWriter& checkpoint);

  /// The seconds since the previous lap, with the work that is still queued.
  double lap(const MeshExecutor& executor);
  /// Leaves out those that the observer has heard.
  void pass_on(const std::vector<std::string>& warnings);

 private:
  void require_spared(const std::vector<FileToRead>& files) const;

  Stopwatch stopwatch_;  // first, so that it times the construction of the rest
  CheckpointClock clock_;
  Observer& observer_;
  OutputFolder folder_;
  std::optional<CheckpointReader> earlier_;
  std::set<std::string> warned_;
};

}  // namespace meshwave::detail
