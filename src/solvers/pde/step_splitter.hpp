#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include <meshwave/solvers/pde/error_scale.hpp>

namespace meshwave::detail {

/// Decides when a given step is compared with two halves, and into how many parts it is split.
///
/// A comparison costs five steps, so most steps only show a cheap sign of their error. The next
/// comparison comes when that has grown enough to matter, or else after a while.
class StepSplitter {
 public:
  /// The scheme has this `order`. The first step from a random start may err more, since its
  /// shortest waves vanish within it and are arbitrary anyway.
  StepSplitter(int order, std::size_t fields, bool has_random_start)
      : order_(order), has_random_start_(has_random_start), highest_signs_(fields) {}

  /// Before each given step, and after it.
  void begin(double step);
  void end(bool was_split);
  std::int64_t split_steps() const { return split_steps_; }

  bool is_split() const { return longest_part_ < HUGE_VAL; }
  double longest_part() const { return longest_part_; }
  void limit_to(double part);
  /// Asked before each part is chosen, as it may make longest_part() longer to try that.
  bool plans_comparison();
  std::span<const double> highest_signs() const { return highest_signs_; }

  /// The errors that a part may have: in all, and in what builds up from step to step.
  double tolerance() const;
  double drift_tolerance() const;
  /// What tolerance() falls to.
  double lasting_tolerance() const;
  /// After a comparison. Each excess is over its tolerance.
  bool accepts(double part, double excess, double drift_excess);
  /// After it has accepted: each field's sign, and the error that the field was allowed.
  void calibrate(std::size_t field, double sign, double allowed, double excess);

  void serialize(Archive& archive);

 private:
  int order_;
  bool has_random_start_;
  std::vector<double> highest_signs_;
  double longest_part_ = HUGE_VAL;
  /// The longest that was given.
  double checked_step_ = 0;
  std::int64_t given_steps_ = 0;
  std::int64_t split_steps_ = 0;
  std::int64_t parts_until_comparison_ = 0;
  /// While steps are split, longer parts are tried now and then; less often, if that fails.
  std::int64_t parts_until_merging_ = 0;
  std::int64_t patience_ = 0;
};

}  // namespace meshwave::detail
