// The registers and shared memory that a kernel takes.

#pragma once

#include <cstdint>

#include <meshwave/mesh/box.hpp>
#include <meshwave/mesh/launch/kernel_config.hpp>

namespace meshwave {

/// The dynamic shared memory of one block, in bytes, as a function of its size.
struct SharedMemory {
  std::int64_t per_block = 0;   ///< Whatever the block's size. The three parts add up.
  std::int64_t per_thread = 0;  ///< For each of its threads
  /// For each point of the block's tile, halo included.
  std::int64_t per_tile_point = 0;

  friend bool operator==(const SharedMemory&, const SharedMemory&) = default;
};

/// The most threads, in whole warps, whose shared memory fits in `budget` bytes, or 0 if one warp's
/// does not. Each thread counts as one tile point.
MESHWAVE_HOST_DEVICE constexpr int largest_block_within(std::int64_t budget, SharedMemory need,
                                                        int warp_size = 32,
                                                        int max_threads = 1024) {
  if (need.per_block > budget) return 0;
  const std::int64_t each = need.per_thread + need.per_tile_point;
  const std::int64_t room = each > 0 ? (budget - need.per_block) / each : max_threads;
  const int threads = room < max_threads ? static_cast<int>(room) : max_threads;
  return threads / warp_size * warp_size;
}

/// What one kernel asks of a device.
struct KernelResources {
  /// For each thread; on AMD, vector registers.
  int registers = 32;
  std::int64_t static_shared_bytes = 0;  ///< For each block, fixed at compile time
  SharedMemory dynamic_shared{};         ///< What is given at the launch
  /// The kernel's own limit on threads a block, or 0 for none.
  int max_threads = 0;
  /// Whether each block needs its points to form a box, as a stencil does.
  bool is_tiled = false;
  /// The layers of points that a block reads around its tile, along each axis.
  Index halo{};
  /// The kernel's own preferences: `preferred_config<Kernel>(device)`.
  KernelConfig config{};
  /// NVIDIA's named barriers in use; `__syncthreads` is one.
  int barriers = 1;
  /// AMD's scalar registers, for each wave.
  int scalar_registers = 0;
  /// The percentage of the most shared memory that the kernel asks a multiprocessor to offer; the
  /// rest serves as L1 cache. It has an effect from sm_70.
  int shared_carveout_percent = 100;

  friend bool operator==(const KernelResources&, const KernelResources&) = default;
};

}  // namespace meshwave
