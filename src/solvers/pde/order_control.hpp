// The order and the size of Adams steps.

#pragma once

#include <functional>
#include <vector>

#include <meshwave/mesh/support/archive.hpp>

namespace meshwave::detail {

/// Chooses Adams' k, and with it the longest step.
///
/// Each difference of a smooth history is far less than the one before, and that ratio gives the
/// errors of the neighbouring orders. If it is near 1 or above, a parasitic solution is growing. So
/// the step is beyond the stability of this order, and of higher ones, which is remembered.
class OrderControl {
 public:
  /// A step that was tried. Errors are over what is allowed.
  struct Trial {
    double step;
    double excess;
    /// With a point less. It costs a pass.
    std::function<double()> excess_of_lower;
  };

  /// It begins with one point.
  explicit OrderControl(int most_points);

  int points() const { return points_; }
  /// Both may change points(), and return the longest step to try next.
  double after_rejecting(const Trial& trial);
  double after_accepting(const Trial& trial, double longest);

  void serialize(Archive& archive);

 private:
  /// The step that so many points can take, if their error is `excess` at this one.
  double reach(int points, double step, double excess) const;
  /// Returns the ratio of the last two differences.
  double review(const Trial& trial);

  int points_ = 1;
  /// Until the order and the size have risen from where they began.
  bool is_starting_ = true;
  int steps_since_review_ = 0;
  /// For each k, the longest step that is thought to be stable.
  std::vector<double> stable_steps_;
  int steps_since_instability_ = 0;
};

}  // namespace meshwave::detail
