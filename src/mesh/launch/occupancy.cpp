// Counts the blocks that fit on a multiprocessor.

#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/launch/launch_limits.hpp>
#include <meshwave/mesh/launch/occupancy.hpp>
#include <meshwave/mesh/launch/planner.hpp>

namespace meshwave {
namespace {

using detail::round_up;

// Each function below gives the blocks that one resource allows, were it the only one.
constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();

bool is_nvidia(const DeviceDescription& device) { return device.vendor == GpuVendor::nvidia; }

std::int64_t blocks_by_registers(const DeviceDescription& device, int registers,
                                 std::int64_t warps) {
  // From Volta on NVIDIA's calculator allows 256, one more than its compiler hands out.
  const int spare = is_nvidia(device) && device.version >= 70 ? 1 : 0;
  if (registers > device.max_registers_per_thread + spare) return 0;
  if (registers == 0) return unlimited;

  const std::int64_t per_warp =
      round_up(std::int64_t{registers} * device.warp_size, device.register_unit);
  // A block is admitted as if it took equally from each partition. sm_60 has two, but admits only
  // what the rest of its family, with four, can run.
  const int admitted_as =
      is_nvidia(device) && device.version == 60 ? 4 : device.register_partitions;
  if (per_warp * round_up(warps, admitted_as) > device.max_registers_per_block) return 0;

  const std::int64_t per_partition = device.registers_per_sm / device.register_partitions;
  return per_partition / per_warp * device.register_partitions / warps;
}

std::int64_t blocks_by_scalar_registers(const DeviceDescription& device, int registers,
                                        std::int64_t warps) {
  if (device.scalar_registers_per_partition == 0 || registers == 0) return unlimited;
  const std::int64_t per_partition = device.scalar_registers_per_partition / registers;
  return per_partition * device.register_partitions / warps;
}

/// The smallest carve-out that meets the kernel's wish and holds one block.
std::int64_t shared_bytes_offered(const DeviceDescription& device, int percent,
                                  std::int64_t per_block) {
  const std::int64_t wanted = std::max(device.shared_bytes_per_sm * percent / 100, per_block);
  for (const std::int64_t size_kib : device.shared_carveouts_kib) {
    if (size_kib * 1024 >= wanted) return size_kib * 1024;
  }
  return device.shared_bytes_per_sm;
}

std::int64_t blocks_by_shared_memory(const DeviceDescription& device, const KernelResources& kernel,
                                     std::int64_t dynamic_bytes) {
  const std::int64_t used = detail::saturated_sum(kernel.static_shared_bytes, dynamic_bytes);
  if (used > std::max(device.shared_bytes_per_block, device.shared_bytes_per_block_optin)) return 0;
  const std::int64_t taken =
      round_up(used + device.shared_bytes_reserved_per_block, device.shared_unit);
  if (taken == 0) return unlimited;
  return shared_bytes_offered(device, kernel.shared_carveout_percent, taken) / taken;
}

std::int64_t blocks_by_barriers(const DeviceDescription& device, int barriers, std::int64_t warps) {
  // AMD gives one barrier to each block of several waves, whether it is used or not.
  const int taken = is_nvidia(device) ? barriers : static_cast<int>(warps > 1);
  return device.barriers_per_sm == 0 || taken == 0 ? unlimited : device.barriers_per_sm / taken;
}

}  // namespace

Occupancy detail::occupancy_with(const DeviceDescription& device, const KernelResources& kernel,
                                 int threads, std::int64_t dynamic_bytes) {
  using enum OccupancyLimit;
  using Allowance = std::pair<std::int64_t, OccupancyLimit>;
  const std::int64_t block_warps = ceil_div(threads, device.warp_size);
  const bool too_many_threads = kernel.max_threads != 0 && threads > kernel.max_threads;
  const auto [count, limit] = std::min<Allowance>({
      {device.max_warps_per_sm() / block_warps, warps},
      {blocks_by_registers(device, kernel.registers, block_warps), registers},
      {blocks_by_shared_memory(device, kernel, dynamic_bytes), shared_memory},
      {device.max_blocks_per_sm, blocks},
      {blocks_by_barriers(device, kernel.barriers, block_warps), barriers},
      {blocks_by_scalar_registers(device, kernel.scalar_registers, block_warps), scalar_registers},
      {too_many_threads ? 0 : unlimited, kernel_threads},
  });
  const auto active_warps = static_cast<int>(count * block_warps);
  return {.active_blocks = static_cast<int>(count),
          .active_warps = active_warps,
          .fraction = static_cast<double>(active_warps) / device.max_warps_per_sm(),
          .limited_by = limit};
}

std::string to_string(OccupancyLimit limit) {
  switch (limit) {
    case OccupancyLimit::warps: return "warps";
    case OccupancyLimit::registers: return "registers";
    case OccupancyLimit::shared_memory: return "shared_memory";
    case OccupancyLimit::blocks: return "blocks";
    case OccupancyLimit::barriers: return "barriers";
    case OccupancyLimit::scalar_registers: return "scalar_registers";
    case OccupancyLimit::kernel_threads: break;
  }
  return "kernel_threads";
}

Occupancy occupancy(const DeviceDescription& device, const KernelResources& kernel, int threads) {
  detail::validate(device);
  detail::validate(kernel);
  check_block(device, threads);
  return detail::occupancy_with(device, kernel, threads,
                                detail::dynamic_shared_bytes(kernel, threads, {threads}));
}

BestBlock best_block(const DeviceDescription& device, const KernelResources& kernel,
                     int max_threads) {
  const auto shared_bytes = [&](int threads) {
    return detail::dynamic_shared_bytes(kernel, threads, {threads});
  };
  return best_block(device, kernel, shared_bytes, max_threads);
}

BestBlock best_block(const DeviceDescription& device, const KernelResources& kernel,
                     const std::function<std::int64_t(int)>& shared_bytes, int max_threads) {
  detail::validate(device);
  detail::validate(kernel);
  if (max_threads < 0) {
    throw LaunchError(fmt::format(
        "best_block: the cap on threads is {}. Give a positive one, or 0 for none.", max_threads));
  }
  int cap = device.max_threads_per_block;
  for (const int limit : {max_threads, kernel.max_threads}) {
    if (limit != 0) cap = std::min(cap, limit);
  }

  BestBlock best;
  for (int threads = cap; threads > 0;
       threads = (threads - 1) / device.warp_size * device.warp_size) {
    const std::int64_t bytes = shared_bytes(threads);
    if (bytes < 0) {
      throw LaunchError(fmt::format("best_block: shared_bytes({}) is {}, but must be at least 0.",
                                    threads, bytes));
    }
    const Occupancy found = detail::occupancy_with(device, kernel, threads, bytes);
    if (threads * found.active_blocks > best.threads * best.occupancy.active_blocks) {
      best = {threads, std::int64_t{found.active_blocks} * device.multiprocessors, found};
    }
  }
  return best;
}

}  // namespace meshwave
