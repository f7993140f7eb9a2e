#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace meshwave::cli {

/// News on standard error: one line that is redrawn on a terminal, and a few lines in a log.
class StatusLine {
 public:
  /// The clock starts now.
  StatusLine();
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { erase(); }

  double elapsed_seconds() const;
  /// Whether it is time to show news. Cheap enough to ask after every step.
  bool is_due() const { return elapsed_seconds() >= next_report_; }
  /// With the share of the work that is done, a terminal also gets a bar.
  void show(const std::string& text, std::optional<double> share = {});
  /// Takes the line off the screen until the next news, to make way for a message.
  void erase();

 private:
  bool on_terminal_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  /// In seconds after `began_`.
  double next_report_;
};

/// Shows how far a run has come in time.
class Progress {
 public:
  /// The clock starts now. `start` and `end` are times of the simulation.
  Progress(double start, double end) : start_(start), end_(end) {}

  /// Cheap enough to call after every step.
  void update(double time, std::int64_t steps);
  void erase() { line_.erase(); }

 private:
  double start_;
  double end_;
  StatusLine line_;
};

}  // namespace meshwave::cli
