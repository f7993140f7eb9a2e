// Merges partial results on the host, in a fixed tree.

#include <meshwave/fields/pointwise/partial_reduction.hpp>

namespace meshwave::detail::fused {
namespace {

template <Use How>
PartialReduction fold(double* values, int count) {
  for (int half = count / 2; half > 0; half /= 2) {
    for (int lane = 0; lane < half; ++lane) {
      values[lane] = merge(How, {values[lane], 0}, {values[lane + half], 0}).value;
    }
  }
  return {values[0], 0};
}

}  // namespace

PartialReduction merge_partials(Use use, const PartialReduction* partials, std::int64_t count,
                                std::int64_t stride) {
  if (count == 1) return *partials;
  const std::int64_t half = count / 2;
  return merge(use, merge_partials(use, partials, half, stride),
               merge_partials(use, partials + half * stride, count - half, stride));
}

PartialReduction merge_lanes(Use use, double* values, const double* indices, int count,
                             int piece_length) {
  if (use == Use::sum) return fold<Use::sum>(values, count);
  if (use == Use::max) return fold<Use::max>(values, count);
  PartialReduction best = empty_reduction(use);
  for (int lane = 0; lane < count; ++lane) {
    if (values[lane] < best.value) continue;
    best = merge(use, best, {values[lane], indices[lane] + lane % piece_length});
  }
  return best;
}

}  // namespace meshwave::detail::fused
