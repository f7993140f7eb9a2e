#pragma once

#include <cmath>
#include <span>
#include <vector>

#include <meshwave/solvers/state_archive.hpp>

namespace meshwave::detail {

/// Keeps a step from passing over a short stretch in which stop_when holds. It follows the margins,
/// the differences between the two sides of each comparison, and has steps resolve them near zero.
class StopMargins {
 public:
  void start_from(std::span<const double> margins);
  double longest_step() const { return longest_step_; }
  /// Whether a step that ends with these margins may stand.
  bool accepts(double step, std::span<const double> margins);

  void keep_in(StateArchive& archive);

 private:
  std::vector<double> margins_;
  std::vector<double> slopes_;
  std::vector<double> largest_;
  double last_step_ = 0;
  double longest_so_far_ = 0;
  double longest_step_ = HUGE_VAL;
};

}  // namespace meshwave::detail
