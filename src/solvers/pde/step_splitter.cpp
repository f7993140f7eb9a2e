#include <algorithm>

#include <meshwave/solvers/pde/step_splitter.hpp>

namespace meshwave::detail {
namespace {

/// A step is grossly wrong if it errs by more than both of these: for good, and shared among the
/// steps so far. A soliton whose steps have the first error is a percent off in 250 of them.
constexpr double gross_error = 2e-5;
constexpr double gross_total = 1e-3;
constexpr double gross_from_random_start = 1e-2;
/// The same for drift.
constexpr double gross_drift = 5e-8;
constexpr double gross_total_drift = 1e-3;
/// Once steps are split, they may as well be right.
constexpr double error_of_part = 1e-6;

constexpr std::int64_t shortest_rest = 256;
constexpr std::int64_t longest_rest = 1024;
constexpr std::int64_t least_patience = 4;
constexpr std::int64_t most_patience = 256;

}  // namespace

void StepSplitter::begin(double step) {
  if (step > 1.5 * checked_step_) parts_until_comparison_ = 0;
  checked_step_ = std::max(checked_step_, step);
}

void StepSplitter::limit_to(double part) {
  longest_part_ = part;
  parts_until_comparison_ = 0;
  parts_until_merging_ = std::max(patience_, least_patience);
}

bool StepSplitter::plans_comparison() {
  if (is_split() && --parts_until_merging_ < 0) {
    patience_ /= 2;
    limit_to(2 * longest_part_ < 0.99 * checked_step_ ? 2 * longest_part_ : HUGE_VAL);
  }
  return --parts_until_comparison_ < 0;
}

void StepSplitter::end(bool was_split) {
  ++given_steps_;
  if (was_split) ++split_steps_;
}

double StepSplitter::tolerance() const {
  if (is_split()) return error_of_part;
  const auto count = static_cast<double>(given_steps_ + 1);
  return std::max({gross_error, gross_total / count,
                   has_random_start_ ? gross_from_random_start / (count * count) : 0});
}

double StepSplitter::lasting_tolerance() const { return is_split() ? error_of_part : gross_error; }

double StepSplitter::drift_tolerance() const {
  const auto count = static_cast<double>(given_steps_ + 1);
  return std::max({gross_drift, gross_total_drift / count,
                   has_random_start_ ? gross_from_random_start / (count * count) : 0});
}

bool StepSplitter::accepts(double part, double excess, double drift_excess) {
  const double worst = std::max(excess, drift_excess);
  if (!(worst <= 1)) {
    patience_ = std::clamp(4 * patience_, least_patience, most_patience);
    limit_to(part / (worst < 1e4 ? 2 : 8));
    return false;
  }
  // The tolerances fall as the run goes on, and will reach these errors in the end.
  const auto count = static_cast<double>(given_steps_ + 1);
  auto rest = static_cast<double>(
      worst < 0.01 ? longest_rest : std::clamp(2 * given_steps_, shortest_rest, longest_rest));
  if (!is_split() && excess * tolerance() > gross_error)
    rest = std::min(rest, count / excess - count);
  if (drift_excess * drift_tolerance() > gross_drift)
    rest = std::min(rest, count / drift_excess - count);
  // A run that stays just within them must not pay for ever more comparisons.
  parts_until_comparison_ =
      std::max(static_cast<std::int64_t>(rest), std::min(given_steps_ / 2, shortest_rest));
  if (is_split() && std::ldexp(worst, order_ + 2) < 1) parts_until_merging_ = 0;
  return true;
}

void StepSplitter::calibrate(std::size_t field, double sign, double allowed, double excess) {
  // An error grows about as the square of its sign, and is smaller than that.
  highest_signs_[field] = std::max(sign * std::clamp(1 / std::sqrt(excess), 1.5, 16.0), allowed);
}

void StepSplitter::serialize(Archive& archive) {
  if (!archive.has("splitter.highest_signs")) return;
  archive.serialize("splitter.highest_signs", highest_signs_);
  archive.serialize("splitter.longest_part", longest_part_);
  archive.serialize("splitter.checked_step", checked_step_);
  archive.serialize("splitter.given_steps", given_steps_);
  archive.serialize("splitter.split_steps", split_steps_);
  archive.serialize("splitter.parts_until_comparison", parts_until_comparison_);
  archive.serialize("splitter.parts_until_merging", parts_until_merging_);
  archive.serialize("splitter.patience", patience_);
  archive.serialize("splitter.has_random_start", has_random_start_);
}

}  // namespace meshwave::detail
