#pragma once

#include <cstdint>
#include <vector>

namespace meshwave::detail {

/// The power in each mode of a function that was sampled along some lines across a box.
class LineSpectrum {
 public:
  /// How it is continued. Mirrored, mode m has m half waves.
  enum class Ends : std::uint8_t { periodic, even, odd };

  /// The first line must have the fewest samples. With `is_tapered`, the function fades towards
  /// both ends, so that they do not count. That blurs the first few modes.
  LineSpectrum(const std::vector<std::vector<double>>& lines, Ends ends, bool is_tapered);

  /// To rounding, or because it is not finite; and exactly.
  bool is_flat() const { return !(beyond_.front() > rounding); }
  bool is_constant() const { return is_constant_; }
  /// Whether the power falls to nothing well within the samples, as that of a smooth function does.
  bool has_converged() const;
  /// In root mean square, of all but the mean.
  double share_beyond(std::int64_t mode) const;
  /// The first mode beyond which there is no more than that share.
  std::int64_t reach(double share) const;
  /// The largest amplitude from a little below this mode on, over the largest but for the mean.
  double tail(std::int64_t mode) const;

 private:
  /// A power, over the square of the largest value.
  static constexpr double rounding = 1e-27;

  std::vector<double> powers_;
  /// For each mode, the sum of the powers of higher ones.
  std::vector<double> beyond_;
  std::int64_t blurred_modes_;
  bool is_constant_ = true;
};

}  // namespace meshwave::detail
