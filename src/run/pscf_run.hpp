#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <meshwave/io/pscf/command_file.hpp>
#include <meshwave/io/pscf/result_files.hpp>

namespace meshwave::detail {

/// A parameter file and a command file, both checked.
struct PscfJob {
  PscfParameters parameters;
  std::vector<PscfCommand> commands;
  FilePrefixes prefixes;
};

/// Changes nothing on disk.
/// @throws InputError, also if a command would read a file that nothing has made.
PscfJob read_pscf_job(const std::string& parameter_file, const std::string& command_file,
                      int dimension, const FilePrefixes& prefixes);

/// What a command that examines files found.
struct PscfFinding {
  std::string command;
  /// In a sentence.
  std::string summary;
  std::vector<std::pair<std::string, double>> figures;
};

/// Fields that were solved for, or only evaluated.
struct PscfSolution {
  PscfThermo thermo;
  /// Absent after COMPUTE.
  std::optional<IterationResult> result{};
  /// Along a sweep, from 0 to 1.
  std::optional<double> progress{};
};

/// Hears how a job is going.
class PscfObserver {
 public:
  virtual ~PscfObserver() = default;

  virtual void warned(const std::string& /*warning*/) {}
  virtual void began(const PscfCommand& /*command*/) {}
  virtual void iterated(const IterationProgress& /*progress*/) {}
  virtual void solved(const PscfSolution& /*solution*/) {}
  virtual void found(const PscfFinding& /*finding*/) {}
  /// Asked after each iteration, and before each command that does more than write.
  virtual bool wants_to_stop() { return false; }
};

struct PscfReport {
  enum class Status : std::uint8_t { done, not_converged, stopped };
  Status status = Status::done;
  /// Why the job ended early, if it did.
  std::string failure;
  /// Where the best w field was saved then, if there was one.
  std::string saved;
  /// Of all commands.
  std::int64_t iterations = 0;
  /// Of the last ITERATE or COMPUTE, or the last state of a sweep.
  std::optional<PscfSolution> last;
  std::vector<PscfSolution> sweep_states;
  std::vector<PscfFinding> findings;
};

/// Makes the output folders, and then runs the commands. Before it throws, it saves any w field
/// that has been iterated and not written, and warns where.
/// @throws InputError for a bad field file; BlowUp; DeviceError; IoError.
PscfReport run_pscf(const PscfJob& job, const MeshExecutor& executor, ChainMemory memory,
                    PscfObserver& observer);

}  // namespace meshwave::detail
