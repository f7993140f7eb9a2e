#include <algorithm>

#include <meshwave/solvers/pde/stop_pace.hpp>

namespace meshwave::detail {
namespace {

/// A margin that dips below zero by less than this share of its range may go unseen.
constexpr double grazing = 1e-4;
constexpr double most_motion = 0.6;
/// No step resolves a margin that jumps.
constexpr double deepest_cut = 1e-3;
constexpr int most_cuts = 30;

}  // namespace

void StopPace::start_from(std::span<const double> margins) {
  margins_.assign(margins.begin(), margins.end());
  slopes_.assign(margins.size(), 0);
  largest_.assign(margins.size(), 0);
  last_step_ = 0;
}

bool StopPace::accepts_motion(double step, double motion) {
  if (motion <= most_motion || ++cuts_ >= most_cuts) return true;
  longest_step_ = step / 2;
  return false;
}

bool StopPace::accepts(double step, double motion, std::span<const double> margins) {
  double excess = std::pow(motion / most_motion, 2);
  for (std::size_t i = 0; i < margins.size() && last_step_ > 0; ++i) {
    // Four times the bulge within this step of the parabola through the last three margins.
    const double bend =
        std::abs(margins[i] - margins_[i] - slopes_[i] * step) * step / (step + last_step_);
    const auto [near, far] = std::minmax({std::abs(margins[i]), std::abs(margins_[i])});
    const bool has_crossed = (margins[i] < 0) != (margins_[i] < 0);
    excess = std::fmax(excess, bend / std::max(has_crossed ? far : near, grazing * largest_[i]));
  }
  const double shortest = deepest_cut * longest_so_far_;
  if (excess > 1 && step > 2 * shortest && ++cuts_ < most_cuts) {
    longest_step_ = step / 2;
    return false;
  }
  cuts_ = 0;
  // Sizes differ by factors of 2, as each needs new tables.
  if (excess < 0.1) longest_step_ = std::max(longest_step_, 2 * step);
  if (longest_step_ > 2 * longest_so_far_) longest_step_ = HUGE_VAL;
  for (std::size_t i = 0; i < margins.size(); ++i) {
    slopes_[i] = (margins[i] - margins_[i]) / step;
    largest_[i] = std::fmax(largest_[i], std::abs(margins_[i]));
    margins_[i] = margins[i];
  }
  last_step_ = step;
  longest_so_far_ = std::max(longest_so_far_, step);
  return true;
}

void StopPace::serialize(Archive& archive) {
  if (!archive.has("stop.margins")) return;
  // The condition may have changed since, and the past is then that of another.
  StopPace kept = *this;
  archive.serialize("stop.margins", kept.margins_);
  archive.serialize("stop.slopes", kept.slopes_);
  archive.serialize("stop.largest", kept.largest_);
  archive.serialize("stop.last_step", kept.last_step_);
  archive.serialize("stop.longest_so_far", kept.longest_so_far_);
  archive.serialize("stop.longest_step", kept.longest_step_);
  if (kept.margins_ == margins_) *this = kept;
}

}  // namespace meshwave::detail
