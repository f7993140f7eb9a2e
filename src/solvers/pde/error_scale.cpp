#include <algorithm>

#include <meshwave/solvers/pde/error_scale.hpp>

namespace meshwave::detail {
namespace {

/// In units of the precision: of a field itself, and the most that one can get from another.
constexpr double own_rounding = 16;
constexpr double foreign_rounding = 1000;
constexpr int life_of_rounding_rates = 100;

}  // namespace

void ErrorScale::start_from(const std::vector<FieldSize>& sizes) {
  for (auto* const each : {&means_, &variations_, &peaks_, &paces_, &rounding_rates_})
    each->assign(sizes.size(), 0);
  catch_up(sizes);
}

void ErrorScale::catch_up(const std::vector<FieldSize>& sizes) {
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    means_[i] = sizes[i].mean;
    variations_[i] = sizes[i].variation;
    paces_[i] = 0;
    peaks_[i] = std::max(peaks_[i], sizes[i].whole());
  }
}

void ErrorScale::accept(Outcomes outcomes) {
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    means_[i] = outcomes[i].value.mean;
    variations_[i] = outcomes[i].value.variation;
    peaks_[i] = std::max(peaks_[i], outcomes[i].value.whole());
    paces_[i] = std::max(outcomes[i].change_of_mean, 0.9 * paces_[i]);
  }
  if (++steps_with_those_rates_ == life_of_rounding_rates) std::ranges::fill(rounding_rates_, 0);
  steps_with_those_rates_ %= life_of_rounding_rates;
}

FieldSize ErrorScale::scale_of(const StepOutcome& outcome, int field, double tolerance) const {
  const double variation = std::max(outcome.value.variation, variations_[field]);
  const double motion = steps_of_motion_ * std::max(outcome.change_of_mean, paces_[field]);
  // A mean that is passing through zero will soon be this large.
  const double soon =
      std::min({10.0, 0.1 * steps_of_motion_, 0.1 / tolerance}) * outcome.change_of_mean;
  const double mean = std::fmin(std::max({outcome.value.mean, means_[field], soon}), motion);
  return {std::max(mean, variation), variation};
}

double ErrorScale::allowed(const StepOutcome& outcome, int field, double dt,
                           double tolerance) const {
  const FieldSize scale = scale_of(outcome, field, tolerance);
  const double floor = own_rounding * rounding_ * outcome.value.whole();
  return tolerance * (scale.variation > floor ? scale.variation : scale.mean) + floor +
         10 * rounding_rates_[field] * dt;
}

double ErrorScale::most_rounding(Outcomes outcomes) const {
  double largest = 0;
  for (std::size_t i = 0; i < outcomes.size(); ++i)
    largest = std::max({largest, outcomes[i].value.whole(), means_[i], variations_[i]});
  return foreign_rounding * rounding_ * largest;
}

double ErrorScale::excess_of(const StepOutcome& outcome, int field, double rounding,
                             double tolerance, bool last_resort) const {
  if (!std::isfinite(outcome.value.whole() + outcome.error.whole())) return HUGE_VAL;
  if (last_resort && peaks_[field] == 0) return 0;
  FieldSize scale = scale_of(outcome, field, tolerance);
  if (last_resort)
    scale = {std::max(scale.mean, peaks_[field]), std::max(scale.variation, peaks_[field])};
  // Nothing physical is smaller, and following the tail of a pulse up from there takes long enough.
  const double nothing = rounding_ < 1e-10 ? 1e-60 : 1e-36;
  const double floor = nothing + rounding +
                       own_rounding * rounding_ *
                           std::max({outcome.value.whole(), means_[field], variations_[field]});
  return std::max(outcome.error.mean / (tolerance * scale.mean + floor),
                  outcome.error.variation / (tolerance * scale.variation + floor));
}

double ErrorScale::excess(Outcomes outcomes, double dt, double tolerance, bool last_resort) const {
  const double most = most_rounding(outcomes);
  double worst = 0;
  for (int i = 0; i < std::ssize(outcomes); ++i) {
    const double rounding = std::min(10 * rounding_rates_[i] * dt, most);
    worst = std::max(worst, excess_of(outcomes[i], i, rounding, tolerance, last_resort));
  }
  return worst;
}

bool ErrorScale::may_be_rounding(Outcomes outcomes, double dt, double tolerance) const {
  const double most = most_rounding(outcomes);
  for (int i = 0; i < std::ssize(outcomes); ++i) {
    if (excess_of(outcomes[i], i, most, tolerance, false) > 1) return false;
  }
  return excess(outcomes, dt, tolerance, false) > 1;
}

void ErrorScale::measure_rounding(Outcomes of_short_step, double dt) {
  for (std::size_t i = 0; i < of_short_step.size(); ++i) {
    const auto& each = of_short_step[i];
    const double foreign = each.error.whole() - own_rounding * rounding_ * each.value.whole();
    rounding_rates_[i] = std::max(rounding_rates_[i], foreign / dt);
  }
}

void ErrorScale::serialize(Archive& archive) {
  if (!archive.has("scale.means")) return;
  archive.serialize("scale.means", means_);
  archive.serialize("scale.variations", variations_);
  archive.serialize("scale.peaks", peaks_);
  archive.serialize("scale.paces", paces_);
  archive.serialize("scale.rounding_rates", rounding_rates_);
  archive.serialize("scale.steps_with_those_rates", steps_with_those_rates_);
}

}  // namespace meshwave::detail
