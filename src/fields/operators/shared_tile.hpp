#pragma once

#include <cstdint>

#include <meshwave/fields/operators/ghost_view.hpp>

// How a GPU's block fills a stencil's tile and works through it. Block::phase would divide for each
// point and wait for each load, which takes several times as long as the memory does.

namespace meshwave::detail {

/// A small box, cut across its slowest axis. A thread takes a point of the first quarter, and with
/// it the same point of each other one.
class Quarters {
 public:
  static constexpr int count = 4;

  /// From the box's corner.
  struct Offset {
    std::uint32_t x, y, z;

    MESHWAVE_HOST_DEVICE Offset operator+(Offset by) const {
      return {x + by.x, y + by.y, z + by.z};
    }
    MESHWAVE_HOST_DEVICE Index from(Index corner) const {
      return {corner.x + x, corner.y + y, corner.z + z};
    }
  };

  MESHWAVE_HOST_DEVICE explicit Quarters(Extents n)
      : n_{static_cast<std::uint32_t>(n.x), static_cast<std::uint32_t>(n.y),
           static_cast<std::uint32_t>(n.z)},
        step_(n_.z > 1   ? Offset{0, 0, (n_.z + count - 1) / count}
              : n_.y > 1 ? Offset{0, (n_.y + count - 1) / count, 0}
                         : Offset{(n_.x + count - 1) / count, 0, 0}) {}

  /// From a point to its like in the next quarter, as an offset and in rank.
  MESHWAVE_HOST_DEVICE Offset step() const { return step_; }
  MESHWAVE_HOST_DEVICE std::uint32_t gap() const {
    return step_.x + n_.x * (step_.y + n_.y * step_.z);
  }
  MESHWAVE_HOST_DEVICE std::uint32_t points() const { return n_.x * n_.y * n_.z; }
  MESHWAVE_HOST_DEVICE Offset offset_of(std::uint32_t rank) const {
    return {rank % n_.x, rank / n_.x % n_.y, rank / n_.x / n_.y};
  }

 private:
  Offset n_;
  Offset step_;
};

/// The offsets within a tile at which a box lies.
class PartOfTile {
 public:
  MESHWAVE_HOST_DEVICE PartOfTile(const Box& tile, const Box& box) {
    const Box part = common_part(tile, box);
    if (part.empty()) return;
    for (int axis = 0; axis < 3; ++axis) {
      first_[axis] = static_cast<std::uint32_t>(part.first[axis] - tile.first[axis]);
      size_[axis] = static_cast<std::uint32_t>(part.extents[axis]);
    }
  }

  MESHWAVE_HOST_DEVICE bool contains(Quarters::Offset at) const {
    return at.x - first_[0] < size_[0] && at.y - first_[1] < size_[1] &&
           at.z - first_[2] < size_[2];
  }

 private:
  std::uint32_t first_[3]{};
  std::uint32_t size_[3]{};
};

/// Fills `tile`, which has no gaps, from `source`, and returns it.
template <class Block, class T>
MESHWAVE_HOST_DEVICE View<T> stage(Block& block, const GhostView<T>& source, const View<T>& tile) {
  const Index corner = tile.box().first;
  const Quarters quarters(tile.box().extents);
  const Quarters::Offset step = quarters.step();
  const PartOfTile stored(tile.box(), source.stored);
  const Span<T> slots(tile.data(), quarters.points());
  const View<const T>& values = source.values;
  const auto distance = [&](Index by) {
    return by.x + by.y * values.y_stride() + by.z * values.z_stride();
  };
  const std::int64_t start = distance(corner) - distance(values.box().first);
  const std::int64_t stride = distance(step.from({}));

  const auto fill = [&](std::uint32_t rank) {
    // All four loads are on their way before the first is waited for.
    T held[Quarters::count]{};
    unsigned lacking = 0;
    Quarters::Offset at = quarters.offset_of(rank);
    std::int64_t place = start + distance(at.from({}));
    for (int i = 0; i < Quarters::count; ++i, at = at + step, place += stride) {
      if (stored.contains(at)) {
        held[i] = watched(values.data() + place, at.from(corner), values.box());
      } else if (rank + i * quarters.gap() < quarters.points()) {
        lacking |= 1U << i;
      }
    }
    for (int i = 0; i < Quarters::count; ++i) {
      const std::uint32_t slot = rank + i * quarters.gap();
      if (slot < quarters.points()) slots[slot] = held[i];
    }
    for (; lacking != 0; lacking >>= 1, rank += quarters.gap()) {
      if ((lacking & 1) != 0) slots[rank] = source.beyond(quarters.offset_of(rank).from(corner));
    }
  };
  block.thread_phase([&](int thread) {
    for (std::uint32_t rank = thread; rank < quarters.gap(); rank += block.threads()) fill(rank);
  });
  return tile;
}

/// A phase that calls `work(Index)` for each point of `box`.
template <class Block, class Work>
MESHWAVE_HOST_DEVICE void over_tile(Block& block, const Box& box, const Work& work) {
  const Quarters quarters(box.extents);
  block.thread_phase([&](int thread) {
    for (std::uint32_t first = thread; first < quarters.gap(); first += block.threads()) {
      Index p = quarters.offset_of(first).from(box.first);
      for (std::uint32_t rank = first; rank < quarters.points(); rank += quarters.gap()) {
        work(p);
        p = quarters.step().from(p);
      }
    }
  });
}

}  // namespace meshwave::detail
