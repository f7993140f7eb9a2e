// The occupancy calculator.

#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include <meshwave/mesh/launch/device_description.hpp>
#include <meshwave/mesh/launch/kernel_resources.hpp>

namespace meshwave {

/// What keeps one more block off a multiprocessor.
enum class OccupancyLimit {
  warps,             ///< its places for warps
  registers,         ///< its registers, or the limit on a block's or a thread's
  shared_memory,     ///< its shared memory, or the limit on a block's
  blocks,            ///< its places for blocks
  barriers,          ///< its barriers
  scalar_registers,  ///< AMD's, before gfx10
  kernel_threads,    ///< KernelResources::max_threads, which the block exceeds
};

/// @private The enumerator's name, such as "shared_memory".
std::string to_string(OccupancyLimit limit);

/// How much of one multiprocessor a kernel can keep resident.
struct Occupancy {
  /// 0 if the kernel does not fit.
  int active_blocks = 0;
  int active_warps = 0;  ///< Those of the active blocks
  /// `active_warps` over the most that a multiprocessor holds.
  double fraction = 0;
  /// Of several limits that bind at once, the first in OccupancyLimit's order.
  OccupancyLimit limited_by = OccupancyLimit::warps;
};

/// The occupancy of `kernel` in blocks of `threads`. Shared memory counts as opted in, and a tile
/// as a row of `threads` points.
/// @throws LaunchError if `threads` is below 1 or beyond the device's limit.
Occupancy occupancy(const DeviceDescription& device, const KernelResources& kernel, int threads);

/// The block size with the most resident threads.
struct BestBlock {
  /// 0 if the kernel fits at no size.
  int threads = 0;
  /// The smallest grid that fills the device's multiprocessors, in blocks.
  std::int64_t min_grid = 0;
  Occupancy occupancy;  ///< At that size
};

/// The largest of the blocks that keep the most threads resident, up to `max_threads` (0 for no
/// cap). It tries whole warps and the cap itself, as cudaOccupancyMaxPotentialBlockSize does.
BestBlock best_block(const DeviceDescription& device, const KernelResources& kernel,
                     int max_threads = 0);

/// As above, with `shared_bytes(threads)` in place of the kernel's dynamic shared memory.
BestBlock best_block(const DeviceDescription& device, const KernelResources& kernel,
                     const std::function<std::int64_t(int)>& shared_bytes, int max_threads = 0);

namespace detail {

/// occupancy() for arguments already checked, and a known amount of dynamic shared memory.
Occupancy occupancy_with(const DeviceDescription& device, const KernelResources& kernel,
                         int threads, std::int64_t dynamic_bytes);

}  // namespace detail
}  // namespace meshwave
