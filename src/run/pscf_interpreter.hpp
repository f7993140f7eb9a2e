#pragma once

#include <cstddef>
#include <map>
#include <string>

#include <meshwave/run/pscf_run.hpp>
#include <meshwave/run/pscf_system.hpp>

namespace meshwave::detail {

/// Runs a job's commands in turn, once.
class PscfInterpreter {
 public:
  /// The job and the observer must outlive it.
  PscfInterpreter(const PscfJob& job, const MeshExecutor& executor, ChainMemory memory,
                  PscfObserver& observer);

  PscfReport run();

 private:
  struct Timer {
    int calls = 0;
    double seconds = 0;
  };

  void execute_timed(const PscfCommand& command);
  void execute(const PscfCommand& command);
  void run_iterate(const PscfCommand& command);
  void run_sweep_command(const PscfCommand& command);
  IterationObserver iteration_observer();
  void record(const PscfSolution& solution);
  void record(const PscfFinding& finding);
  /// Ends the job unless the result converged. `context` follows the command's name.
  void conclude(const PscfCommand& command, const IterationResult& result,
                const std::string& context);
  void write_timer_file(const std::string& path) const;
  /// Saves w, if it is in no file yet, beside what the command at `position` or a later one writes.
  /// No command has named that file, so it replaces none.
  void rescue(std::size_t position);

  const PscfJob& job_;
  PscfObserver& observer_;
  FieldStore::Warn warn_;
  PscfSystem system_;
  PscfReport report_;
  std::map<std::string, Timer> timers_;
  bool has_unsaved_fields_ = false;
};

}  // namespace meshwave::detail
