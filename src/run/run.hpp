#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <meshwave/io/input/input.hpp>
#include <meshwave/io/output_folder.hpp>
#include <meshwave/mesh/mesh.hpp>
#include <meshwave/run/observer.hpp>
#include <meshwave/solvers/pde/pde_solver.hpp>

namespace meshwave::detail {

struct RunOptions {
  EarlierRun earlier = EarlierRun::refuse;
  /// Time each part of the work, and the device's memory.
  bool profile = false;
};

/// Hears how a run is going.
class RunObserver : public Observer {
 public:
  /// Called before started(), if the run goes on from a checkpoint.
  virtual void resumed(double /*time*/) {}
  /// The input is good, and the output folder exists.
  virtual void started(const Mesh& /*mesh*/) {}
  /// Called after every step is queued, so it must be cheap.
  virtual void stepped(double /*time*/, std::int64_t /*steps*/) {}
};

/// A run that has stopped can be resumed. One that is unresolved got to its end, but on a mesh that
/// spoiled the result.
enum class RunStatus { done, blow_up, stopped, unresolved };

struct RunReport {
  /// Wall-clock time. Output includes evaluating the diagnostics.
  struct Seconds {
    double setup = 0;
    double stepping = 0;
    double output = 0;
  };

  RunStatus status = RunStatus::done;
  /// Why the run ended early or is no success.
  std::string failure;
  /// What a reader of the results should know.
  std::vector<std::string> notes;
  /// At the end, and if that spoiled the result, one that would do.
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> shape_needed;
  /// As DeviceInfo::name.
  std::string device;
  double time = 0;
  std::int64_t steps = 0;
  /// Those of them that a checkpoint brought.
  std::int64_t earlier_steps = 0;
  /// Those that error control took back.
  std::int64_t rejected_steps = 0;
  /// The given steps that were taken in parts. Each part is among `steps`.
  std::int64_t split_steps = 0;
  /// Whether time.stop_when ended the run.
  bool has_met_condition = false;
  std::int64_t snapshots = 0;
  Seconds seconds;
  /// The last row of diagnostics.csv, without its time.
  std::vector<double> diagnostics;
  /// With RunOptions::profile: parts that add up to the whole time, and a triad's bytes a second.
  std::vector<ProfileEntry> profile;
  double triad_bandwidth = 0;
};

/// Solves an input's problem and fills its output folder. After a blow-up, the output so far stays.
/// Collective among the ranks of the input's execution.
/// @throws InputError before anything on disk has changed; DeviceError; IoError.
RunReport run(const Input& input, const RunOptions& options, RunObserver& observer);

}  // namespace meshwave::detail
