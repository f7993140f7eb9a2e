#pragma once

#include <cmath>
#include <span>
#include <vector>

#include <meshwave/mesh/support/archive.hpp>

namespace meshwave::detail {

/// Keeps steps short enough to show whether stop_when may hold within them. Accuracy does not,
/// where the equations are linear. No field may change by much in a step, and each margin of the
/// Condition must be nearly straight across it when it is near zero.
class StopPace {
 public:
  void start_from(std::span<const double> margins);
  double longest_step() const { return longest_step_; }
  /// Where the last step ended.
  const std::vector<double>& margins() const { return margins_; }
  bool has_stepped() const { return last_step_ > 0; }
  /// Whether a step may stand that moves the fields by this share, and that ends with these
  /// margins.
  bool accepts_motion(double step, double motion);
  bool accepts(double step, double motion, std::span<const double> margins);

  void serialize(Archive& archive);

 private:
  std::vector<double> margins_;
  std::vector<double> slopes_;
  std::vector<double> largest_;
  double last_step_ = 0;
  double longest_so_far_ = 0;
  double longest_step_ = HUGE_VAL;
  /// Of the step that is being tried.
  int cuts_ = 0;
};

}  // namespace meshwave::detail
