// The order and the size of Adams steps.

#include <algorithm>
#include <cmath>

#include <meshwave/solvers/pde/order_control.hpp>

namespace meshwave::detail {
namespace {

/// Steps are sized for this share of the allowed error, and looked at again if they reach that one.
constexpr double aimed_excess = 0.25;
constexpr double alarming_excess = 0.7;
/// A change costs about a step, so a longer step, or another order, must gain this much.
constexpr double least_growth = 1.2;
constexpr double least_gain_of_order = 1.08;
constexpr double most_growth = 4;
/// The differences of a history fall ever more slowly.
constexpr double rise_of_ratio = 1.2;
/// Of a step that was unstable, and of what is stable with a point less.
constexpr double stable_share = 0.85;
constexpr double stable_share_of_higher = 0.8;
/// The bounds on stable steps grow by this, times the steps since one was set, in each step.
constexpr double forgetting = 2e-4;

}  // namespace

OrderControl::OrderControl(int most_points) : stable_steps_(most_points + 1, HUGE_VAL) {}

double OrderControl::reach(int points, double step, double excess) const {
  const double factor = std::pow(aimed_excess / excess, 1.0 / (points + 1));
  return std::min(step * std::fmin(factor, most_growth), stable_steps_[points]);
}

double OrderControl::review(const Trial& trial) {
  steps_since_review_ = 0;
  if (points_ == 1 || trial.excess == 0) return 0;
  const double ratio = trial.excess / trial.excess_of_lower();
  // Where errors are small, the lower difference may only be passing through zero.
  if (!is_starting_ && ratio > 1 && trial.excess > aimed_excess) {
    double stable = stable_share * trial.step;
    for (int k = points_; k < std::ssize(stable_steps_); ++k, stable *= stable_share_of_higher)
      stable_steps_[k] = std::min(stable_steps_[k], stable);
    steps_since_instability_ = 0;
  }
  return ratio;
}

double OrderControl::after_rejecting(const Trial& trial) {
  const auto& [step, excess, unused] = trial;
  if (points_ == 1) return std::clamp(reach(1, step, excess), 0.01 * step, 0.85 * step);
  const double ratio = review(trial);
  is_starting_ = false;
  double next = reach(points_, step, excess);
  if (points_ > 2 && ratio > 1) next = reach(--points_, step, excess / ratio);
  return std::clamp(next, 0.2 * step, 0.9 * step);
}

double OrderControl::after_accepting(const Trial& trial, double longest) {
  const auto& [step, excess, unused] = trial;
  // Slowly at first, as the limit seldom moves, and then ever faster, in case it has gone.
  ++steps_since_instability_;
  for (double& stable : stable_steps_) stable *= 1 + forgetting * steps_since_instability_;
  longest = std::min(longest, most_growth * step);
  if (++steps_since_review_ <= points_ && !is_starting_ && excess < alarming_excess) return longest;

  const double ratio = review(trial);
  const double same = reach(points_, step, excess);
  const bool may_rise = points_ + 1 < std::ssize(stable_steps_);
  if (is_starting_) {
    is_starting_ = may_rise && ratio < 1;
    points_ += is_starting_ ? 1 : 0;
    return same;
  }
  const double lower = points_ > 2 ? reach(points_ - 1, step, excess / ratio) : 0;
  const double higher = may_rise ? reach(points_ + 1, step, rise_of_ratio * excess * ratio) : 0;
  if (lower > least_gain_of_order * same || (lower > 0 && ratio > 1 && lower >= same)) {
    --points_;
    return lower;
  }
  if (higher > least_gain_of_order * std::max(same, step)) {
    ++points_;
    return higher;
  }
  return same > least_growth * step || (same < step && excess >= alarming_excess) ? same : longest;
}

void OrderControl::serialize(Archive& archive) {
  archive.serialize("order.points", points_);
  archive.serialize("order.is_starting", is_starting_);
  archive.serialize("order.steps_since_review", steps_since_review_);
  archive.serialize("order.stable_steps", stable_steps_);
  archive.serialize("order.steps_since_instability", steps_since_instability_);
}

}  // namespace meshwave::detail
