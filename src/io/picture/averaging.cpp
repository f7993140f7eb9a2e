#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <meshwave/io/picture/averaging.hpp>

namespace meshwave::detail {

PointShares::PointShares(const SectionAxis& points, int pixels) : samples(points) {
  of_point.reserve(points.samples);
  if (points.samples <= pixels) {
    for (std::int64_t i = 0; i < points.samples; ++i) of_point.push_back({i, 1, 0});
    return;
  }
  samples.samples = pixels;
  samples.step = 1.0 / pixels;
  samples.first = samples.step / 2;
  std::vector<double> totals(pixels);
  for (std::int64_t i = 0; i < points.samples; ++i) {
    const double share = points.first + static_cast<double>(i) * points.step;
    const double place = std::clamp(share * pixels - 0.5, 0.0, pixels - 1.0);
    const int sample = std::min(static_cast<int>(place), pixels - 2);
    of_point.push_back({sample, sample + 1 - place, place - sample});
    totals[sample] += of_point.back().own;
    totals[sample + 1] += of_point.back().next;
  }
  for (Share& share : of_point) {
    share.own /= totals[share.sample];
    share.next /= totals[share.sample + 1];
  }
}

Box PointShares::reach_of(std::int64_t first, std::int64_t count) const {
  const std::int64_t lowest = of_point[first].sample;
  const std::int64_t end = std::min(of_point[first + count - 1].sample + 2, samples.samples);
  return {Index{lowest}, Extents{end - lowest}};
}

PlaneAverage::PlaneAverage(const PointShares& across, const PointShares& up, const Box& points)
    : across_(across),
      up_(up),
      points_(points),
      reach_(reach_of(across, up, points)),
      lower_(points.extents.x),
      upper_(points.extents.x),
      sums_(reach_.count()) {}

Box PlaneAverage::reach_of(const PointShares& across, const PointShares& up, const Box& points) {
  const Box columns = across.reach_of(points.first.x, points.extents.x);
  const Box rows = up.reach_of(points.first.y, points.extents.y);
  return {Index{columns.first.x, rows.first.x}, Extents{columns.extents.x, rows.extents.x}};
}

void PlaneAverage::add_row(std::span<const double> values) {
  const PointShares::Share share = up_.of_point[points_.first.y + rows_added_++];
  while (reach_.first.y + rows_finished_ < share.sample) finish_row_of_samples();
  const auto add = [&](std::vector<double>& sums, double weight) {
    // A value that is not finite must not spread where it has no weight.
    if (weight == 0) return;
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += weight * values[i];
  };
  add(lower_, share.own);
  add(upper_, share.next);
}

void PlaneAverage::finish_row_of_samples() {
  const std::int64_t start = rows_finished_++ * reach_.extents.x - reach_.first.x;
  for (std::int64_t i = 0; i < points_.extents.x; ++i) {
    const PointShares::Share& share = across_.of_point[points_.first.x + i];
    if (share.own != 0) sums_[start + share.sample] += share.own * lower_[i];
    if (share.next != 0) sums_[start + share.sample + 1] += share.next * lower_[i];
  }
  std::swap(lower_, upper_);
  std::ranges::fill(upper_, 0);
}

std::vector<double> PlaneAverage::take_sums() {
  while (rows_finished_ < reach_.extents.y) finish_row_of_samples();
  return std::move(sums_);
}

std::vector<double> extremes_of(std::span<const double> values, std::int64_t stretches) {
  std::vector<double> extremes;
  for (std::int64_t i = 0; i < stretches; ++i) {
    const auto first = values.begin() + i * std::ssize(values) / stretches;
    const auto end = values.begin() + (i + 1) * std::ssize(values) / stretches;
    if (std::all_of(first, end, [](double value) { return std::isfinite(value); })) {
      const auto [least, greatest] = std::minmax_element(first, end);
      extremes.insert(extremes.end(), {*std::min(least, greatest), *std::max(least, greatest)});
    } else {
      extremes.insert(extremes.end(), 2, std::numeric_limits<double>::quiet_NaN());
    }
  }
  return extremes;
}

}  // namespace meshwave::detail
