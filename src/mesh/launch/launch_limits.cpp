// Says which limit a launch breaks.

#include <algorithm>
#include <limits>
#include <string_view>

#include <fmt/core.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/launch/launch_limits.hpp>

namespace meshwave::detail {
namespace {

constexpr std::int64_t largest = std::numeric_limits<std::int64_t>::max();

void require_at_least(std::int64_t least, std::int64_t value, std::string_view name) {
  if (value < least) {
    throw LaunchError(fmt::format("{} is {}, but must be at least {}.", name, value, least));
  }
}

std::int64_t smallest_of(Extents size) { return std::min({size.x, size.y, size.z}); }

}  // namespace

std::int64_t saturated_sum(std::int64_t a, std::int64_t b) {
  return a > largest - b ? largest : a + b;
}

std::int64_t saturated_product(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? largest : product;
}

std::int64_t saturated_count(Extents extents) {
  return saturated_product(saturated_product(extents.x, extents.y), extents.z);
}

std::int64_t dynamic_shared_bytes(const KernelResources& kernel, int threads, Extents tile) {
  const auto with_halo = [&](int axis) {
    return saturated_sum(tile[axis], saturated_product(2, kernel.halo[axis]));
  };
  const std::int64_t points = saturated_count({with_halo(0), with_halo(1), with_halo(2)});
  const SharedMemory& need = kernel.dynamic_shared;
  return saturated_sum(saturated_sum(need.per_block, saturated_product(need.per_thread, threads)),
                       saturated_product(need.per_tile_point, points));
}

void validate(const DeviceDescription& device) {
  require_at_least(1, device.multiprocessors, "DeviceDescription::multiprocessors");
  require_at_least(1, device.warp_size, "DeviceDescription::warp_size");
  require_at_least(1, device.max_threads_per_block, "DeviceDescription::max_threads_per_block");
  require_at_least(1, smallest_of(device.max_block), "An axis of DeviceDescription::max_block");
  require_at_least(1, smallest_of(device.max_grid), "An axis of DeviceDescription::max_grid");
  require_at_least(device.warp_size, device.max_threads_per_sm,
                   "DeviceDescription::max_threads_per_sm");
  require_at_least(1, device.register_partitions, "DeviceDescription::register_partitions");
  require_at_least(1, device.register_unit, "DeviceDescription::register_unit");
  require_at_least(1, device.shared_unit, "DeviceDescription::shared_unit");
}

void validate(const KernelResources& kernel) {
  const SharedMemory& shared = kernel.dynamic_shared;
  require_at_least(0, kernel.registers, "The kernel's number of registers");
  require_at_least(0, kernel.scalar_registers, "The kernel's number of scalar registers");
  require_at_least(0, kernel.barriers, "The kernel's number of barriers");
  require_at_least(0, kernel.max_threads, "The kernel's limit on threads");
  require_at_least(0, kernel.static_shared_bytes, "The kernel's static shared memory");
  require_at_least(0, std::min({shared.per_block, shared.per_thread, shared.per_tile_point}),
                   "The kernel's dynamic shared memory");
  require_at_least(0, std::min({kernel.halo.x, kernel.halo.y, kernel.halo.z}), "The kernel's halo");
  require_at_least(0, kernel.config.block_size, "KernelConfig::block_size");
  require_at_least(0, kernel.config.items_per_thread, "KernelConfig::items_per_thread");
  require_at_least(0, kernel.config.size_limit, "KernelConfig::size_limit");
  if (kernel.shared_carveout_percent < 0 || kernel.shared_carveout_percent > 100) {
    throw LaunchError(fmt::format("The kernel's carve-out is {}%, but must be from 0 to 100.",
                                  kernel.shared_carveout_percent));
  }
}

void validate(const Box& box) {
  if (box.empty()) return;
  std::int64_t count = 1;
  for (int axis = 0; axis < 3; ++axis) {
    if (__builtin_mul_overflow(count, box.extents[axis], &count) ||
        box.first[axis] > largest - box.extents[axis]) {
      throw LaunchError(fmt::format(
          "A range of {} points from {} passes the limit of 64-bit indices, 2^63 - 1. Launch a "
          "smaller one.",
          to_string(box.extents), to_string(box.first)));
    }
  }
}

void validate(const BlockSize& block) {
  if (block.shape().empty()) {
    throw LaunchError(
        fmt::format("Block {} has no threads. Each size must be at least 1.", to_string(block)));
  }
}

void validate(const LaunchOptions& options) {
  if (options.block) validate(*options.block);
  require_at_least(1, options.items_per_thread.value_or(1), "LaunchOptions::items_per_thread");
  require_at_least(1, options.size_limit.value_or(1), "LaunchOptions::size_limit");
}

}  // namespace meshwave::detail
