#pragma once

#include <cmath>
#include <span>
#include <vector>

#include <meshwave/mesh/support/archive.hpp>

namespace meshwave::detail {

/// The size of a field's mean, and the root mean square of the rest.
struct FieldSize {
  double mean = 0;
  double variation = 0;

  double whole() const { return std::hypot(mean, variation); }
};

/// What a step has done to the field of one equation.
struct StepOutcome {
  FieldSize value;
  FieldSize error;
  double change_of_mean = 0;
  /// What the error adds to the variation. That part builds up, where the rest may cancel.
  double drift = 0;
};

/// What the errors of steps are measured against. Each field has its own scales, and they leave out
/// its offset: its variation is measured against itself, and its mean against how fast that moves.
class ErrorScale {
 public:
  using Outcomes = std::span<const StepOutcome>;

  /// `rounding` is that of the precision. A mean counts as no more than it moves in
  /// `steps_of_motion` steps.
  ErrorScale(double rounding, double steps_of_motion)
      : rounding_(rounding), steps_of_motion_(steps_of_motion) {}

  /// Takes the present sizes, and forgets the past.
  void start_from(const std::vector<FieldSize>& sizes);
  /// After steps that it has not seen. It remembers the peaks and the rounding.
  void catch_up(const std::vector<FieldSize>& sizes);
  void accept(Outcomes outcomes);

  /// The worst error of a step over the error that is allowed. A field that starts from nothing, or
  /// passes through it at a jump, is never accurate relative to itself. So a `last_resort` measures
  /// each against its peak so far, and spares one that has none.
  double excess(Outcomes outcomes, double dt, double tolerance, bool last_resort) const;
  /// The error that one field may have, in its variation if it has any.
  double allowed(const StepOutcome& outcome, int field, double dt, double tolerance) const;

  /// A field that should be zero may hold the rounding of others, which no step makes accurate.
  /// If errors are small enough to be that, a step too short to have any of its own measures it.
  bool may_be_rounding(Outcomes outcomes, double dt, double tolerance) const;
  void measure_rounding(Outcomes of_short_step, double dt);

  void serialize(Archive& archive);

 private:
  FieldSize scale_of(const StepOutcome& outcome, int field, double tolerance) const;
  double most_rounding(Outcomes outcomes) const;
  double excess_of(const StepOutcome& outcome, int field, double rounding, double tolerance,
                   bool last_resort) const;

  double rounding_;
  double steps_of_motion_;
  /// All have a value for each field.
  std::vector<double> means_;
  std::vector<double> variations_;
  std::vector<double> peaks_;
  /// The mean's change in a step, which fades slowly so that a turning point does not count.
  std::vector<double> paces_;
  /// The error from rounding, over the step.
  std::vector<double> rounding_rates_;
  int steps_with_those_rates_ = 0;
};

}  // namespace meshwave::detail
