// What the planner must know of a GPU.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <meshwave/mesh/box.hpp>

namespace meshwave {

/// Who makes a GPU. meshwave plans for both, and runs on NVIDIA's.
enum class GpuVendor {
  nvidia,  ///< Architectures named "sm_"
  amd,     ///< Architectures named "gfx"
};

/// Names an architecture in constant expressions.
struct Architecture {
  /// Decides the rules of occupancy.
  GpuVendor vendor = GpuVendor::nvidia;
  /// 90 for sm_90. AMD's are hexadecimal: 0x90a for gfx90a. 0 if there is none.
  int version = 0;
};

/// The limits of a GPU: all that planning knows about it. "sm" is NVIDIA's multiprocessor, and
/// AMD's compute unit or, from gfx10, work-group processor. A "warp" is AMD's wave.
///
/// The defaults are safe for an NVIDIA GPU of which nothing else is known.
struct DeviceDescription {
  /// "sm_90" or "gfx90a", without suffixes.
  std::string architecture = "unknown";
  GpuVendor vendor = GpuVendor::nvidia;  ///< Decides the rules of occupancy
  /// As Architecture::version.
  int version = 0;
  /// False if the architecture is not in meshwave's table. Plans then carry a warning.
  bool is_known = false;
  /// Cards of one architecture differ in this, so it is 1 unless a device has been asked.
  int multiprocessors = 1;

  int warp_size = 32;                     ///< The threads that run in lockstep
  int max_threads_per_block = 1024;       ///< Over all three axes
  Extents max_block{1024, 1024, 64};      ///< In threads along each axis
  Extents max_grid{65535, 65535, 65535};  ///< In blocks along each axis
  /// The limit on grid times block along each axis, or 0 for none.
  std::int64_t max_threads_per_grid_axis = 0;

  /// The most threads that one multiprocessor holds at once.
  int max_threads_per_sm = 1024;
  int max_blocks_per_sm = 16;  ///< The same for blocks
  /// 0 where barriers set no limit, as before sm_90.
  int barriers_per_sm = 16;

  /// In registers of 32 bits.
  int registers_per_sm = 65536;
  int max_registers_per_block = 32768;  ///< For all its threads together
  int max_registers_per_thread = 255;   ///< On AMD, vector registers
  /// A warp takes all its registers from one of these equal parts; on AMD, the SIMDs.
  int register_partitions = 4;
  /// A warp's registers are rounded up to a multiple of this.
  int register_unit = 256;
  /// 0 where scalar registers set no limit: on NVIDIA, and from gfx10.
  int scalar_registers_per_partition = 0;

  /// Shared by all the blocks on it.
  std::int64_t shared_bytes_per_sm = 49152;
  /// What a block may use without opting in.
  std::int64_t shared_bytes_per_block = 49152;
  /// What a block may use at most.
  std::int64_t shared_bytes_per_block_optin = 49152;
  /// What the driver takes for each block, on top of the kernel's.
  std::int64_t shared_bytes_reserved_per_block = 0;
  /// A block's shared memory is rounded up to a multiple of this.
  std::int64_t shared_unit = 256;
  /// The sizes, ascending, to which shared memory can be set at the cost of the L1 cache.
  std::vector<int> shared_carveouts_kib{};

  /// @private Whole warps only.
  int max_warps_per_sm() const { return max_threads_per_sm / warp_size; }

  friend bool operator==(const DeviceDescription&, const DeviceDescription&) = default;
};

/// The built-in description of "sm_90", "sm_90a", "compute_90", "gfx90a:sramecc+:xnack-" and the
/// like. Any other name gets safe limits, with `is_known` false.
DeviceDescription describe_architecture(std::string_view name);

/// The names of all built-in descriptions, NVIDIA's first and oldest first.
std::vector<std::string> known_architectures();

namespace detail {

/// Says so if the architecture is unknown.
std::vector<std::string> warnings_about(const DeviceDescription& device);

}  // namespace detail
}  // namespace meshwave
