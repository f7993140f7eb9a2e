#pragma once

#include <cstdint>

#include <meshwave/io/input.hpp>

namespace meshwave::detail {

/// One step of a run, and what is written after it.
struct TimeStep {
  double dt = 0;
  double end_time = 0;
  bool snapshot = false;
  bool diagnostics = false;
};

/// Divides a run into steps that land exactly on its *stops*: the snapshot times, the diagnostics
/// times if the input sets them, and the end.
///
/// Every time is a product, never a running sum, so none drifts. Steps have exactly the size that
/// was asked for, except for the last one before a stop that they do not fit.
class Timetable {
 public:
  explicit Timetable(const Timing& timing);

  bool finished() const { return finished_; }
  /// Only until finished().
  TimeStep next();

  /// For steps that choose their own size, in place of next(): the time that none may pass,
  double next_stop() const { return stop_.end_time; }
  /// and what follows one that has ended at `time`.
  TimeStep reach(double time);

 private:
  void pass_stop();
  void aim_at_next_stop();
  /// The most that rounding can have moved a time as large as the next stop's.
  double rounding() const;

  Timing timing_;
  /// Steps between two rows of diagnostics if the input sets no times for them, or else 0.
  std::int64_t row_stride_;
  bool finished_;

  /// The stop that was reached last, the next one, and the steps taken between them so far.
  double last_stop_;
  TimeStep stop_;
  std::int64_t steps_since_stop_ = 0;

  std::int64_t steps_ = 0;
  std::int64_t snapshots_ = 0;
  std::int64_t timed_rows_ = 0;
  double last_dt_ = 0;
  /// Where the last step given to reach() ended.
  double reached_;
};

}  // namespace meshwave::detail
