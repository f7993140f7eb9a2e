#pragma once

#include <cstdint>

#include <meshwave/mesh/box.hpp>

namespace meshwave {

/// The dynamic shared memory of one block, in bytes, as a function of its size.
struct SharedMemory {
  std::int64_t per_block = 0;
  std::int64_t per_thread = 0;
  /// For each point of the block's tile, halo included.
  std::int64_t per_tile_point = 0;

  friend bool operator==(const SharedMemory&, const SharedMemory&) = default;
};

/// What one kernel asks of a device.
struct KernelResources {
  /// For each thread; on AMD, vector registers.
  int registers = 32;
  std::int64_t static_shared_bytes = 0;
  SharedMemory dynamic_shared{};
  /// The kernel's own limit on threads a block, or 0 for none.
  int max_threads = 0;
  /// Whether each block needs its points to form a box, as a stencil does.
  bool tiled = false;
  /// The layers of points that a block reads around its tile, along each axis.
  Index halo{};

  friend bool operator==(const KernelResources&, const KernelResources&) = default;
};

}  // namespace meshwave
