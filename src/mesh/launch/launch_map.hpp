// From blocks and threads to points.

#pragma once

#include <cstdint>

#include <meshwave/mesh/box.hpp>
#include <meshwave/mesh/launch/launch_options.hpp>

namespace meshwave::detail {

/// Divides numbers below 2^31 by a multiplication and a shift, as GPUs have no integer division.
class FastDivisor {
 public:
  static constexpr std::int64_t limit = std::int64_t{1} << 31;

  FastDivisor() = default;
  /// Needs 1 <= divisor <= limit.
  MESHWAVE_HOST_DEVICE explicit constexpr FastDivisor(std::int64_t divisor) {
    while ((std::int64_t{1} << shift_) < divisor) ++shift_;
    const auto excess = static_cast<std::uint64_t>((std::int64_t{1} << shift_) - divisor);
    multiplier_ = static_cast<std::uint32_t>((excess << 32) / divisor + 1);
  }

  MESHWAVE_HOST_DEVICE constexpr std::uint32_t divide(std::uint32_t n) const {
    return (static_cast<std::uint32_t>((std::uint64_t{n} * multiplier_) >> 32) + n) >> shift_;
  }

 private:
  std::uint32_t multiplier_ = 1;
  std::uint32_t shift_ = 0;
};

/// Turns a linear index into an offset within some extents, in 32 bits where they fit.
class Unflatten {
 public:
  Unflatten() = default;
  MESHWAVE_HOST_DEVICE explicit constexpr Unflatten(Extents extents,
                                                    AxisOrder order = AxisOrder::first_fastest)
      : reversed_(order == AxisOrder::last_fastest),
        narrow_(!extents.empty() && extents.count() <= FastDivisor::limit),
        fast_(reversed_ ? extents.z : extents.x),
        middle_(extents.y),
        by_fast_(narrow_ ? fast_ : 1),
        by_middle_(narrow_ ? middle_ : 1) {}

  MESHWAVE_HOST_DEVICE constexpr Index operator()(std::int64_t linear_index) const {
    Index offset;
    if (narrow_) {
      const auto n = static_cast<std::uint32_t>(linear_index);
      const std::uint32_t row = by_fast_.divide(n);
      const std::uint32_t plane = by_middle_.divide(row);
      offset = {n - row * static_cast<std::uint32_t>(fast_),
                row - plane * static_cast<std::uint32_t>(middle_), plane};
    } else {
      const std::int64_t row = quotient(linear_index, fast_);
      const std::int64_t plane = quotient(row, middle_);
      offset = {linear_index - row * fast_, row - plane * middle_, plane};
    }
    return reversed_ ? Index{offset.z, offset.y, offset.x} : offset;
  }

 private:
  /// Unsigned, which takes a GPU fewer registers.
  MESHWAVE_HOST_DEVICE static constexpr std::int64_t quotient(std::uint64_t n, std::uint64_t d) {
    return static_cast<std::int64_t>(n / d);
  }

  bool reversed_ = false;
  bool narrow_ = true;
  std::int64_t fast_ = 1;
  std::int64_t middle_ = 1;
  FastDivisor by_fast_;
  FastDivisor by_middle_;
};

/// Which points each thread of each block takes. This is all the index code of a launch: the
/// `cuda` and `check` back ends both run it. Blocks and threads are named by their linear indices.
class LaunchMap {
 public:
  LaunchMap() = default;

  /// Each block takes `threads * items` consecutive points of the flattened box.
  static LaunchMap flat(const Box& box, int threads, int items, AxisOrder order) {
    LaunchMap map(box, threads, items);
    map.block_count_ = ceil_div(box.count(), std::int64_t{threads} * items);
    map.point_in_block_ = Unflatten(box.extents, order);
    return map;
  }

  /// Each block takes one tile, over which its threads are laid out linearly.
  static LaunchMap tiled(const Box& box, Extents tile, int threads, AxisOrder order,
                         int least_items = 1) {
    const auto needed_items = static_cast<int>(ceil_div(tile.count(), threads));
    LaunchMap map(box, threads, needed_items > least_items ? needed_items : least_items);
    const Extents tiles{ceil_div(box.extents.x, tile.x), ceil_div(box.extents.y, tile.y),
                        ceil_div(box.extents.z, tile.z)};
    map.tiled_ = true;
    map.tile_ = tile;
    map.block_count_ = tiles.count();
    map.point_in_block_ = Unflatten(tile, order);
    map.tile_in_box_ = Unflatten(tiles, order);
    return map;
  }

  MESHWAVE_HOST_DEVICE const Box& box() const { return box_; }
  MESHWAVE_HOST_DEVICE std::int64_t block_count() const { return block_count_; }
  MESHWAVE_HOST_DEVICE int threads() const { return threads_; }
  MESHWAVE_HOST_DEVICE int items_per_thread() const { return items_; }
  MESHWAVE_HOST_DEVICE bool is_tiled() const { return tiled_; }
  MESHWAVE_HOST_DEVICE Extents tile() const { return tile_; }

  /// The points of one block of a tiled map: a tile, cut off where the box ends.
  MESHWAVE_HOST_DEVICE Box tile_box(std::int64_t block) const {
    const Index tile = tile_in_box_(block);
    const Index offset{tile.x * tile_.x, tile.y * tile_.y, tile.z * tile_.z};
    const auto clipped = [&](int axis) {
      const std::int64_t left = box_.extents[axis] - offset[axis];
      return left < tile_[axis] ? left : tile_[axis];
    };
    return {from(box_.first, offset), {clipped(0), clipped(1), clipped(2)}};
  }

  /// Calls `visit(Index)` for each point of one thread.
  template <class Visit>
  MESHWAVE_HOST_DEVICE void for_points(std::int64_t block, int thread, const Visit& visit) const {
    // Hoisting the tile out of the loop would keep it in registers across `visit`, and cost even a
    // trivial kernel a quarter of its occupancy.
    for (int item = 0; item < items_; ++item) {
      const std::int64_t linear_index = std::int64_t{item} * threads_ + thread;
      Index point;
      if (tiled_) {
        if (linear_index >= tile_.count()) return;
        const Box tile = tile_box(block);
        const Index offset = point_in_block_(linear_index);
        if (!Box(tile.extents).contains(offset)) continue;
        point = from(tile.first, offset);
      } else {
        const std::int64_t start = block * threads_ * items_;
        // Counting what is left, and not where it ends, cannot overflow near the largest index.
        if (linear_index >= box_.count() - start) return;
        point = from(box_.first, point_in_block_(start + linear_index));
      }
      visit(point);
    }
  }

 private:
  LaunchMap(const Box& box, int threads, int items) : box_(box), threads_(threads), items_(items) {}

  MESHWAVE_HOST_DEVICE static Index from(Index corner, Index offset) {
    return {corner.x + offset.x, corner.y + offset.y, corner.z + offset.z};
  }

  Box box_;
  Extents tile_;
  std::int64_t block_count_ = 0;
  int threads_ = 1;
  int items_ = 1;
  bool tiled_ = false;
  Unflatten point_in_block_;
  Unflatten tile_in_box_;
};

}  // namespace meshwave::detail
