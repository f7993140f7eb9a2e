// How work of any kind tells its caller what is going on, and asks whether to stop.

#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace meshwave {

/// Something that has happened in a run.
struct Event {
  /// More may be added, so ignore those that you do not know.
  enum class Kind : std::uint8_t {
    started,  ///< The input is good, and any output folder exists
    stepped,  ///< A step or an iteration is over, and its output is written
    trying,   ///< Work beside the steps has begun, such as a solution on a finer mesh
    message,  ///< News for a log
    warning,  ///< Something is legal, but perhaps not meant
    failure,  ///< Why the run is no success, and how to go on
    result,   ///< Results, laid out for reading
    finding,  ///< The same for what a check has found
  };

  /// What has happened.
  Kind kind;
  /// In the program's words, with no line end after the last. A step in time has none.
  std::string text{};
  /// At the start and after a step: the steps or iterations so far, with those of a checkpoint.
  std::int64_t steps = 0;
  /// Likewise the simulation's own time, if it has one.
  double time = 0;
  /// After a step: how much of this run's way lies behind, from 0 to 1, if that is known.
  std::optional<double> share{};
  /// Whether a step in time has ended exactly where a row of diagnostics is due.
  bool is_diagnostics_time = false;
  /// The same for a snapshot.
  bool is_snapshot_time = false;
};

/// Hears how a run is going. This one ignores everything, so override what you need.
///
/// What a member throws ends the run and reaches its caller, with no further checkpoint.
class Observer {
 public:
  virtual ~Observer() = default;

  /// Called on every rank, and after every step, so it should be cheap.
  virtual void notify(const Event& /*event*/) {}
  /// Whether to write a checkpoint and stop, as the program does on a signal. It is asked between
  /// steps and during trials, and one rank's wish stops all.
  virtual bool wants_stop() { return false; }
};

}  // namespace meshwave
