#pragma once

#include <chrono>
#include <cstdint>

namespace meshwave::cli {

/// Shows on standard error how far a run has come: a bar on a terminal, and a few lines in a log.
class Progress {
 public:
  /// The clock starts now. `start` and `end` are times of the simulation.
  Progress(double start, double end);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { erase(); }

  /// Cheap enough to call after every step.
  void update(double time, std::int64_t steps);
  /// Takes the bar off the screen until the next update, to make way for a message.
  void erase();

 private:
  double start_;
  double end_;
  bool on_terminal_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  /// In seconds after `began_`.
  double next_report_;
};

}  // namespace meshwave::cli
