// Series and polynomials through given values, and estimates of their errors.
#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <numeric>

#include <meshwave/io/hdf5/interpolation.hpp>

namespace meshwave::detail {
namespace {

using Amplitudes = std::vector<std::complex<double>>;

/// The points of a polynomial through neighbours.
constexpr std::int64_t neighbours = 10;
/// With these, the shortest wave errs by 2e-11, and one of twice its length by rounding.
constexpr std::int64_t refinement = 4;
constexpr std::int64_t fine_neighbours = 24;

std::int64_t period_of(EvenSeries series, std::int64_t points) {
  return series.cells(points) * (series.boundary == Boundary::periodic ? 1 : 2);
}

/// The values and their mirror images, from the first point on.
Amplitudes one_period(std::span<const double> values, EvenSeries series) {
  const std::int64_t period = period_of(series, std::ssize(values));
  Amplitudes all(values.begin(), values.end());
  all.resize(period);
  if (series.boundary == Boundary::periodic) return all;
  const double sign = series.boundary == Boundary::dirichlet ? -1 : 1;
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    const std::int64_t image = period - i - std::lround(2 * series.offset());
    if (image >= std::ssize(values) && image < period) all[image] = sign * values[i];
  }
  return all;
}

Amplitudes transformed(const FftwLine<double>& transform, const Amplitudes& values) {
  const auto padded = static_cast<std::size_t>(FftwLine<double>::padded_size(std::ssize(values)));
  std::vector<double> room(2 * padded + 8);
  void* start = room.data();
  std::size_t bytes = sizeof(double) * room.size();
  auto* const in = static_cast<double*>(std::align(64, 2 * padded * sizeof(double), start, bytes));
  std::ranges::copy(values, reinterpret_cast<std::complex<double>*>(in));
  transform.forward(in, in + padded);
  const auto* const out = reinterpret_cast<const std::complex<double>*>(in + padded);
  return {out, out + values.size()};
}

/// The largest is 1 in size. Products of distances would overflow, so logarithms are summed.
std::vector<double> barycentric_weights(std::span<const double> points) {
  std::vector<double> weights(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const double term = std::log((points[i] - points[j]) / (points.back() - points.front()));
      weights[i] -= term;
      weights[j] -= term;
    }
  }
  const double largest = std::ranges::max(weights);
  for (double sign = 1; double& weight : weights) {
    weight = sign * std::exp(weight - largest);
    sign = -sign;
  }
  return weights;
}

/// The polynomial through `points`, whose values are numbered from `first`.
WeightedSum polynomial_at(double position, std::span<const double> points,
                          std::span<const double> barycentric, std::int64_t first) {
  WeightedSum sum;
  sum.reserve(points.size());
  double total = 0;
  for (std::int64_t i = 0; i < std::ssize(points); ++i) {
    const double weight = barycentric[i] / (position - points[i]);
    if (!(std::abs(weight) < 1e100)) return {{first + i, 1}};
    sum.push_back({first + i, weight});
    total += weight;
  }
  for (Summand& summand : sum) summand.weight /= total;
  return sum;
}

}  // namespace

std::int64_t EvenSeries::cells(std::int64_t points) const {
  return points + (ends == Ends::included ? -1 : ends == Ends::left_out ? 1 : 0);
}

double EvenSeries::offset() const {
  if (boundary == Boundary::periodic || ends == Ends::included) return 0;
  return ends == Ends::left_out ? 1 : 0.5;
}

double error_of_series(std::span<const double> values, EvenSeries series) {
  const std::int64_t period = period_of(series, std::ssize(values));
  const Amplitudes amplitudes = transformed(FftwLine<double>(period), one_period(values, series));
  double power = 0;  // in the shortest quarter of the waves
  for (std::int64_t k = 3 * period / 8; k <= period - 3 * period / 8; ++k)
    power += std::norm(amplitudes[k] / static_cast<double>(period));
  if (series == EvenSeries{Boundary::periodic, EvenSeries::Ends::included})
    power += std::pow(values.back() - values.front(), 2) / static_cast<double>(period);
  return std::sqrt(power);
}

double error_of_polynomials(std::span<const double> values) {
  std::vector<double> differences(values.begin(), values.end());
  const std::int64_t order = std::min(neighbours, std::ssize(values) - 2);
  for (std::int64_t i = 0; i < order; ++i) {
    std::adjacent_difference(differences.begin(), differences.end(), differences.begin());
    differences.erase(differences.begin());
  }
  // Near the ends all neighbours lie on one side, which costs far more.
  double power = 1e3 * (std::pow(differences.front(), 2) + std::pow(differences.back(), 2));
  for (const double difference : differences) power += difference * difference;
  // So scaled that the shortest waves, and noise, count for more than they do in a series.
  return 3 * std::ldexp(std::sqrt(power / static_cast<double>(values.size())),
                        -static_cast<int>(order));
}

Polynomials::Polynomials(std::span<const double> points) : points_(points) {
  if (points.size() > 4097) return;
  // The weights of Chebyshev's and Legendre's points differ by n^1.5, and of even ones by 2^n.
  std::vector<double> weights = barycentric_weights(points);
  const double least = std::pow(static_cast<double>(points.size()), -2);
  if (std::ranges::all_of(weights, [&](double weight) { return std::abs(weight) >= least; }))
    barycentric_ = std::move(weights);
}

WeightedSum Polynomials::at(double position) const {
  if (!barycentric_.empty()) return polynomial_at(position, points_, barycentric_, 0);
  const std::int64_t next = std::ranges::lower_bound(points_, position) - points_.begin();
  for (std::int64_t count = std::min(neighbours, std::ssize(points_));; --count) {
    const std::int64_t first =
        std::clamp<std::int64_t>(next - count / 2, 0, std::ssize(points_) - count);
    const std::span<const double> near = points_.subspan(first, count);
    WeightedSum sum = polynomial_at(position, near, barycentric_weights(near), first);
    // Beyond the ends, and among irregular points, a high degree would magnify any roughness.
    double gain = 0;
    for (const Summand& summand : sum) gain += std::abs(summand.weight);
    if (gain < 100 || count <= 2) return sum;
  }
}

FineSeries::FineSeries(EvenSeries series, std::int64_t points, double least_wavelength)
    : series_(series),
      period_(period_of(series, points)),
      most_waves_(static_cast<double>(period_) / std::max(least_wavelength, 2.0) + 1e-6),
      coarse_transform_(period_),
      fine_transform_(refinement * period_),
      fine_(refinement * period_) {}

std::span<const double> FineSeries::refine(std::span<const double> values) {
  const Amplitudes coarse = transformed(coarse_transform_, one_period(values, series_));
  // A forward transform of the conjugates is the inverse. Only its real part is kept, so each wave
  // also stands for its opposite.
  Amplitudes padded(fine_.size());
  for (std::int64_t k = 0; static_cast<double>(k) <= most_waves_; ++k) {
    const double waves = k == 0 || 2 * k == period_ ? 1 : 2;
    padded[k] = waves / static_cast<double>(period_) * std::conj(coarse[k]);
  }
  std::ranges::transform(transformed(fine_transform_, padded), fine_.begin(),
                         [](std::complex<double> value) { return value.real(); });
  return fine_;
}

WeightedSum FineSeries::at(double place) const {
  static const auto points = [] {
    std::array<double, fine_neighbours> all{};
    std::iota(all.begin(), all.end(), 0.0);
    return all;
  }();
  static const std::vector<double> barycentric = barycentric_weights(points);
  const double fine_place = refinement * place;
  const std::int64_t first = std::llround(std::floor(fine_place)) + 1 - fine_neighbours / 2;
  WeightedSum sum =
      polynomial_at(fine_place - static_cast<double>(first), points, barycentric, first);
  const std::int64_t size = std::ssize(fine_);
  for (Summand& summand : sum) summand.source = (summand.source % size + size) % size;
  return sum;
}

}  // namespace meshwave::detail
