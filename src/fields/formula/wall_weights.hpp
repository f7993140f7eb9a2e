#pragma once

#include <cstdint>
#include <vector>

namespace meshwave::detail {

/// What must be added to the weights of the points next to one wall, which are 1, to take the error
/// of that wall out of a sum over the centres of the cells. What is even about it has no such
/// error.
struct WallRule {
  int axis;
  bool is_upper;
  /// The rule for what is odd about the wall is spectral, and exact for a constant too. The other,
  /// for any smooth function, is of ninth order, or less on under 16 points.
  bool is_for_odd;

  /// As the parameter of Geometry::wall_weight.
  int packed() const { return 4 * axis + (is_upper ? 2 : 0) + (is_for_odd ? 1 : 0); }
  static WallRule unpacked(int packed) { return {packed / 4, (packed & 2) != 0, packed % 2 == 1}; }

  /// From the wall inwards, for an axis of this many points.
  std::vector<double> weights(std::int64_t points) const;
};

}  // namespace meshwave::detail
