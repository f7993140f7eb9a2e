#include <meshwave/fields/expression/tally.hpp>

namespace meshwave::detail::fused {

Tally merge_tallies(Use use, const Tally* tallies, std::int64_t count, std::int64_t stride) {
  if (count == 1) return *tallies;
  const std::int64_t half = count / 2;
  return merge(use, merge_tallies(use, tallies, half, stride),
               merge_tallies(use, tallies + half * stride, count - half, stride));
}

Tally merge_lanes(Use use, double* values, const double* ranks, int count) {
  if (use == Use::placed_max) {
    Tally best = empty_tally(use);
    for (int lane = 0; lane < count; ++lane)
      best = merge(use, best, {values[lane], ranks[lane] + lane});
    return best;
  }
  for (int half = count / 2; half > 0; half /= 2) {
    for (int lane = 0; lane < half; ++lane) {
      values[lane] = merge(use, {values[lane], 0}, {values[lane + half], 0}).value;
    }
  }
  return {values[0], 0};
}

}  // namespace meshwave::detail::fused
