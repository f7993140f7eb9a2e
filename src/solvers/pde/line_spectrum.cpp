#include <algorithm>
#include <cmath>
#include <memory>
#include <numbers>
#include <numeric>

#include <meshwave/fields/formula/graph.hpp>
#include <meshwave/fields/transform/fftw.hpp>
#include <meshwave/solvers/pde/line_spectrum.hpp>

namespace meshwave::detail {
namespace {

std::vector<double> powers_of(const std::vector<double>& values) {
  struct alignas(64) Aligned {
    double values[8];
  };
  const std::int64_t count = std::ssize(values);
  std::vector<Aligned> points(count / 8 + 1);
  std::vector<Aligned> modes(count / 8 + 1);
  auto* const in = reinterpret_cast<double*>(points.data());
  auto* const out = reinterpret_cast<double*>(modes.data());
  std::ranges::copy(values, in);
  FftwArray<double>(Extents{count}).forward(in, out);

  std::vector<double> powers(count / 2 + 1);
  for (std::size_t m = 0; m < powers.size(); ++m) {
    powers[m] = (out[2 * m] * out[2 * m] + out[2 * m + 1] * out[2 * m + 1]) /
                static_cast<double>(count * count);
  }
  return powers;
}

}  // namespace

LineSpectrum::LineSpectrum(const std::vector<std::vector<double>>& lines, Ends ends,
                           bool is_tapered)
    : blurred_modes_(!is_tapered              ? 0
                     : ends == Ends::periodic ? 16
                                              : 32) {
  double largest = 0;
  for (const std::vector<double>& line : lines) {
    for (const double value : line) {
      largest = std::max(largest, std::abs(value));
      is_constant_ &= value == lines[0][0];
    }
  }

  for (std::vector<double> line : lines) {
    const auto count = static_cast<double>(line.size());
    const double mean = ends == Ends::odd ? 0 : std::reduce(line.begin(), line.end()) / count;
    for (std::size_t i = 0; i < line.size(); ++i) {
      const double angle = std::numbers::pi * (static_cast<double>(i) + 0.5) / count;
      line[i] = (line[i] - mean) / largest * (is_tapered ? whole_power(std::sin(angle), 8) : 1);
    }
    for (std::size_t i = line.size(); ends != Ends::periodic && i > 0; --i)
      line.push_back(ends == Ends::odd ? -line[i - 1] : line[i - 1]);
    const std::vector<double> own = powers_of(line);
    if (powers_.empty()) powers_.resize(own.size());
    for (std::size_t m = 1; m < own.size(); ++m) powers_[std::min(m, powers_.size() - 1)] += own[m];
  }
  beyond_.resize(powers_.size());
  std::exclusive_scan(powers_.rbegin(), powers_.rend(), beyond_.rbegin(), 0.0);
}

bool LineSpectrum::has_converged() const {
  return share_beyond(std::ssize(powers_) * 3 / 4) < 1e-9;
}

double LineSpectrum::share_beyond(std::int64_t mode) const {
  const double power = beyond_[std::clamp(mode, blurred_modes_, std::ssize(beyond_) - 1)];
  return power > rounding ? std::sqrt(power / beyond_.front()) : 0;
}

std::int64_t LineSpectrum::reach(double share) const {
  std::int64_t mode = 0;
  while (share_beyond(mode) > share) ++mode;
  return mode;
}

double LineSpectrum::tail(std::int64_t mode) const {
  const auto first =
      powers_.begin() + std::clamp<std::int64_t>(mode * 3 / 4, 1, std::ssize(powers_) - 1);
  return std::sqrt(*std::max_element(first, powers_.end()) / std::ranges::max(powers_));
}

}  // namespace meshwave::detail
