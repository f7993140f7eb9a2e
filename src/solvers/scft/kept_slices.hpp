#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace meshwave::detail {

/// Which slices of a propagator are stored. They are the same from either end, and include the
/// middle, so that the gaps of two opposite propagators coincide.
class KeptSlices {
 public:
  KeptSlices(int steps, bool keeps_all) : slot_(steps + 1, -1) {
    const int stride = keeps_all ? 1 : static_cast<int>(std::ceil(std::sqrt(steps)));
    for (int slice = 0; slice <= steps; ++slice) {
      const int from_end = std::min(slice, steps - slice);
      if (from_end % stride == 0 || from_end == steps / 2) slot_[slice] = count_++;
    }
    longest_gap_ = stride - 1;
  }

  int count() const { return count_; }
  /// The most slices that are missing in a row.
  int longest_gap() const { return longest_gap_; }
  /// Where a slice is stored, or -1.
  int slot(int slice) const { return slot_[slice]; }

  /// The nearest kept slice at or before this one, and the nearest after it.
  int at_or_before(int slice) const {
    while (slot_[slice] < 0) --slice;
    return slice;
  }
  int after(int slice) const {
    do ++slice;
    while (slot_[slice] < 0);
    return slice;
  }

 private:
  std::vector<int> slot_;
  int count_ = 0;
  int longest_gap_;
};

}  // namespace meshwave::detail
