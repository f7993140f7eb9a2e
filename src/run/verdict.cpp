#include <algorithm>
#include <array>
#include <cmath>

#include <meshwave/run/verdict.hpp>

namespace meshwave::detail {
namespace {

/// Halving the spacing or the step removes half of an error of first order, and more of any other.
double error_from(double change) { return std::isfinite(change) ? 2 * std::abs(change) : HUGE_VAL; }

int digits_within(double error, const Evidence& evidence) {
  // Runs that agree to the bit may share their last rounding.
  const double least =
      std::max(evidence.rounding_change, evidence.rounding * std::abs(evidence.value)) / 10;
  const double digits = std::log10(std::abs(evidence.value) / std::max(error, least));
  return digits > 0 && std::isfinite(digits) ? static_cast<int>(digits) : 0;
}

bool is_lost_in_rounding(const Evidence& evidence, double error) {
  const double size = std::abs(evidence.value);
  // What rounding left in a conserved quantity stays, however far the fields decay.
  const bool runs_agree = error < 0.01 * size;
  const double floor = runs_agree ? evidence.rounding_change : evidence.early_rounding_change;
  if (evidence.is_rerun_more_precise &&
      std::abs(evidence.value + evidence.grown_rounding_change) > 1e-4 * floor)
    return false;
  // Derivatives magnify rounding more on the finer mesh.
  return size <= floor && error <= 100 * floor;
}

}  // namespace

Verdict::Verdict(const Evidence& found)
    : evidence(found),
      error(error_from(found.mesh_change) + error_from(found.step_change) +
            error_from(found.grown_rounding_change)),
      digits(digits_within(error, found)),
      mesh_digits(digits_within(error_from(found.mesh_change), found)),
      step_digits(digits_within(error_from(found.step_change), found)),
      is_zero(is_lost_in_rounding(found, error)) {
  if (is_zero) {
    digits = mesh_digits = step_digits = 0;
  } else if (error > std::max({found.rounding_change, found.rounding * std::abs(found.value),
                               // The other runs round in other ways too.
                               4 * error_from(found.grown_rounding_change)})) {
    limit =
        error_from(found.mesh_change) > error_from(found.step_change) ? Limit::mesh : Limit::step;
  }
}

const char* to_string(Verdict::Limit limit) {
  constexpr std::array names{"mesh", "step", "rounding", "tolerance"};
  return names.at(static_cast<std::size_t>(limit));
}

}  // namespace meshwave::detail
