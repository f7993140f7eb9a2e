// Choosing the block and tile of a GPU's launch.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <meshwave/mesh/launch/device_description.hpp>
#include <meshwave/mesh/launch/kernel_resources.hpp>
#include <meshwave/mesh/launch/launch_options.hpp>
#include <meshwave/mesh/launch/occupancy.hpp>

namespace meshwave::detail {

/// One block that the planner considers.
struct BlockChoice {
  int threads = 1;
  int items = 1;
  bool is_tiled = false;
  /// Fastest axis first. A flat block takes a row of `threads * items` points.
  Extents tile;

  static BlockChoice flat(int threads, int items) {
    return {threads, items, false, {std::int64_t{threads} * items}};
  }
};

/// The arguments of plan_launch, checked, with defaults filled in and the fastest axis first.
struct LaunchRequest {
  LaunchRequest(const DeviceDescription& for_device, const KernelResources& of_kernel,
                const Box& box, const LaunchOptions& options);

  std::int64_t shared_bytes(const BlockChoice& block) const;
  Occupancy occupancy(const BlockChoice& block) const;
  /// As LaunchPlan::idle_share, but blind to the few spare blocks of a folded grid.
  double idle_share(const BlockChoice& block) const;
  bool within_size_limit(const BlockChoice& block) const;
  bool fits(const BlockChoice& block) const;
  /// For a block that does not fit: the limit that it passes, and what to do.
  std::string misfit(const BlockChoice& block) const;

  const DeviceDescription& device;
  KernelResources kernel;
  AxisOrder order;
  /// An empty box is planned as one point, so that a bad override is refused for it too.
  Extents extents;
  KernelConfig config;
  /// The lesser of the device's and the kernel's limits.
  int max_threads;
};

/// The cheapest block of exactly `threads`, if any fits.
std::optional<BlockChoice> block_of(const LaunchRequest& request, int threads);

/// The largest block of at most `most` threads that fits: `most` itself, then whole warps, then
/// parts of one warp.
std::optional<BlockChoice> largest_block_up_to(const LaunchRequest& request, int most);

/// A block of the configured size, or a smaller one that wastes clearly less.
std::optional<BlockChoice> balanced_block(const LaunchRequest& request);

/// The tiles that fit, cheapest first. Each gets the fewest whole warps that cover it, but no fewer
/// than `least_threads`; tiles that need more than `most_threads` are left out.
///
/// The cost is the memory traffic for each point, halo included, over the shares of threads that
/// work and of warps that are resident. Tiles that leave over 12% of the threads idle go last.
std::vector<BlockChoice> ranked_tiles(const LaunchRequest& request, int least_threads,
                                      int most_threads);

/// The first of ranked_tiles, if there is any.
std::optional<BlockChoice> cheapest_tile(const LaunchRequest& request, int least_threads,
                                         int most_threads);

}  // namespace meshwave::detail
