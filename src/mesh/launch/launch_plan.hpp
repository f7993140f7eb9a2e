// How one launch covers its box.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include <meshwave/mesh/box.hpp>
#include <meshwave/mesh/launch/launch_map.hpp>

namespace meshwave {

/// The shape of a block or of a grid. It converts to CUDA's and HIP's `dim3`.
struct Dim3 {
  std::uint32_t x = 1;  ///< Along the fastest axis
  std::uint32_t y = 1;  ///< Along the second
  std::uint32_t z = 1;  ///< Along the slowest

  /// The threads of a block, or the blocks of a grid.
  constexpr std::int64_t count() const { return std::int64_t{x} * y * z; }

  /// To CUDA's dim3, or any type like it.
  template <class Other>
    requires std::is_same_v<decltype(Other::z), std::uint32_t>
  constexpr operator Other() const {
    return Other{x, y, z};
  }

  friend bool operator==(const Dim3&, const Dim3&) = default;
};

/// One of the launches of a plan. The block of linear index r in `grid` is block `first_block + r`
/// of the plan, and has nothing to do if r >= block_count.
struct LaunchPart {
  Dim3 grid;                     ///< CUDA's gridDim for this launch
  std::int64_t first_block = 0;  ///< The index in the plan of its first block
  std::int64_t block_count = 0;  ///< How many of its blocks have work
};

namespace detail {

/// What a planner decides. The grids follow from it.
struct PlanDecision {
  LaunchMap map;
  AxisOrder order = AxisOrder::first_fastest;
  Dim3 block;
  /// The largest grid of such blocks that the device launches.
  Extents max_grid;
  std::int64_t size_limit = 1;
  std::int64_t shared_bytes = 0;
  int warp_size = 1;
  double occupancy = 0;
  std::string reason;
  std::vector<std::string> warnings;
};

/// `extents` with the fastest axis first. Applied twice, it changes nothing.
constexpr Extents fastest_first(Extents extents, AxisOrder order) {
  return order == AxisOrder::first_fastest ? extents : Extents{extents.z, extents.y, extents.x};
}

}  // namespace detail

/// How one kernel is launched over one box, and why. An immutable value that is cheap to copy.
class LaunchPlan {
 public:
  /// The type of map(), for the parameters of a hand-written kernel.
  using Map = detail::LaunchMap;

  /// The plan that launches nothing.
  LaunchPlan();
  /// @private
  explicit LaunchPlan(detail::PlanDecision decision);
  // Without move operations, a plan stays valid after std::move.
  LaunchPlan(const LaunchPlan&) = default;
  LaunchPlan& operator=(const LaunchPlan&) = default;

  /// Whether the box has no points, so that nothing may be launched.
  bool empty() const { return part_count() == 0; }
  /// CUDA's blockDim.
  Dim3 block() const { return data_->block; }
  /// CUDA's gridDim, for the first part; all 0 for an empty plan.
  Dim3 grid() const { return empty() ? Dim3{0, 0, 0} : data_->full_grid; }
  /// The threads of one block.
  int threads() const { return map().threads(); }
  /// The most points that one thread takes.
  int items_per_thread() const { return map().items_per_thread(); }
  /// Dynamic shared memory for each block. Beyond DeviceDescription::shared_bytes_per_block, static
  /// memory included, a kernel must opt in with cudaFuncAttributeMaxDynamicSharedMemorySize.
  std::int64_t shared_bytes() const { return data_->shared_bytes; }
  /// Whether each block takes a box of points, and not a run of the flattened mesh.
  bool is_tiled() const { return map().is_tiled(); }
  /// The points of one block along each axis of the mesh, if the plan is tiled.
  Extents tile() const { return map().tile(); }
  /// Which points each thread takes. Pass it to a kernel by value, and call
  /// `map.for_points(block, thread, visit)` with the linear indices of both.
  const Map& map() const { return data_->map; }

  /// How many launches cover the box: more than 1 beyond the size limit or the largest grid.
  std::int64_t part_count() const { return data_->part_count; }
  /// Needs 0 <= i < part_count().
  LaunchPart part(std::int64_t i) const {
    return i + 1 < part_count()
               ? LaunchPart{data_->full_grid, i * data_->blocks_per_part, data_->blocks_per_part}
               : data_->last_part;
  }

  /// Whether one launch of `blockIdx * blockDim + threadIdx`, with a test against the extents,
  /// reaches each point. That gives the index in the flattened box along x for a flat plan, and the
  /// offset along each axis, fastest first, for a tiled one. If not, use map().
  bool has_direct_indexing() const;
  /// Whether some thread gets fewer points than items_per_thread(), so that kernels must test.
  bool has_unused_threads() const;
  /// 1 - points / (threads launched, each block rounded up to whole warps, x items per thread).
  double idle_share() const;
  /// The 32-byte sectors that warps touch in a dense array of 8-byte values, over the fewest
  /// possible. Exact, and costs as much as walking at most 125 blocks.
  double sector_ratio() const;
  /// The share of a multiprocessor's warps that this kernel can keep resident; 1 on a CPU.
  double occupancy() const { return data_->occupancy; }

  /// Why the block was chosen, in a sentence or two.
  std::string reason() const { return data_->reason; }
  /// What is legal but poor about an override, or uncertain about the device.
  const std::vector<std::string>& warnings() const { return data_->warnings; }

 private:
  struct Data : detail::PlanDecision {
    std::int64_t part_count = 0;
    std::int64_t blocks_per_part = 0;
    Dim3 full_grid;
    LaunchPart last_part;
  };

  std::shared_ptr<const Data> data_;
};

}  // namespace meshwave
