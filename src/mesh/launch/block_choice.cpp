// Compares blocks, and searches for a tile.

#include <algorithm>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include <meshwave/mesh/launch/block_choice.hpp>
#include <meshwave/mesh/launch/launch_limits.hpp>

namespace meshwave::detail {
namespace {

// A flat block is halved only for a clear gain, as each block costs time to schedule.
constexpr double tolerated_extra_idle_share = 0.03;
constexpr double tolerated_share_of_best_occupancy = 0.8;

std::optional<BlockChoice> balanced_flat_block(const LaunchRequest& request, int most) {
  const int warp = request.device.warp_size;
  std::vector<BlockChoice> blocks;
  for (int warps = most / warp; warps >= 1; warps /= 2) {
    if (const auto block = block_of(request, warps * warp)) blocks.push_back(*block);
  }

  double least_idle = 1;
  for (const auto& block : blocks) least_idle = std::min(least_idle, request.idle_share(block));
  std::erase_if(blocks, [&](const BlockChoice& block) {
    return request.idle_share(block) > least_idle + tolerated_extra_idle_share;
  });

  int most_warps = 0;
  for (const auto& block : blocks) {
    most_warps = std::max(most_warps, request.occupancy(block).active_warps);
  }
  for (const auto& block : blocks) {
    const int warps = request.occupancy(block).active_warps;
    if (warps >= tolerated_share_of_best_occupancy * most_warps) return block;
  }
  return std::nullopt;
}

}  // namespace

LaunchRequest::LaunchRequest(const DeviceDescription& for_device, const KernelResources& of_kernel,
                             const Box& box, const LaunchOptions& options)
    : device(for_device),
      kernel(of_kernel),
      order(options.axis_order.value_or(AxisOrder::first_fastest)),
      extents(box.empty() ? Extents{} : fastest_first(box.extents, order)),
      config(KernelConfig{.items_per_thread = options.items_per_thread.value_or(0),
                          .size_limit = options.size_limit.value_or(0)}
                 .or_else(kernel.config)
                 .or_else(default_config({device.vendor, device.version}))),
      max_threads(device.max_threads_per_block) {
  validate(device);
  validate(kernel);
  validate(box);
  validate(options);
  if (order == AxisOrder::last_fastest) std::swap(kernel.halo.x, kernel.halo.z);
  if (kernel.max_threads != 0) max_threads = std::min(max_threads, kernel.max_threads);
}

std::int64_t LaunchRequest::shared_bytes(const BlockChoice& block) const {
  return dynamic_shared_bytes(kernel, block.threads, block.tile);
}

Occupancy LaunchRequest::occupancy(const BlockChoice& block) const {
  return occupancy_with(device, kernel, block.threads, shared_bytes(block));
}

double LaunchRequest::idle_share(const BlockChoice& block) const {
  const Extents covered = block.is_tiled ? extents : Extents{extents.count()};
  const auto blocks = static_cast<double>(tiles_covering(covered, block.tile).count());
  const auto lanes = static_cast<double>(round_up(block.threads, device.warp_size));
  return 1 - static_cast<double>(extents.count()) / (blocks * lanes * block.items);
}

bool LaunchRequest::within_size_limit(const BlockChoice& block) const {
  return std::min(block.tile.count(), extents.count()) <= config.size_limit;
}

bool LaunchRequest::fits(const BlockChoice& block) const {
  return within_size_limit(block) && occupancy(block).active_blocks > 0;
}

std::string LaunchRequest::misfit(const BlockChoice& block) const {
  const char* smaller_block_or = block.threads > 1 ? "a smaller block or " : "";
  if (!within_size_limit(block)) {
    return fmt::format("it takes {} points, but the size limit is {}. Use {}a larger size limit.",
                       block.tile.count(), config.size_limit, smaller_block_or);
  }
  const OccupancyLimit limit = occupancy(block).limited_by;
  if (limit == OccupancyLimit::kernel_threads) {
    return fmt::format("the kernel's limit is {} threads a block. Use a smaller block.",
                       kernel.max_threads);
  }
  if (limit == OccupancyLimit::shared_memory) {
    return fmt::format(
        "it needs {} bytes of shared memory, but the limit is {} a block. Use {}less shared "
        "memory.",
        saturated_sum(kernel.static_shared_bytes, shared_bytes(block)),
        std::max(device.shared_bytes_per_block, device.shared_bytes_per_block_optin),
        smaller_block_or);
  }
  if (limit != OccupancyLimit::registers) {
    return fmt::format("a multiprocessor has too few {} for it. Use {}a kernel that needs fewer.",
                       to_string(limit), smaller_block_or);
  }
  if (kernel.registers > device.max_registers_per_thread) {
    return fmt::format("the kernel has {} registers a thread, but the limit is {}. Use fewer.",
                       kernel.registers, device.max_registers_per_thread);
  }
  int allowed = block.threads / device.warp_size * device.warp_size;
  while (allowed > 0 && occupancy_with(device, kernel, allowed, 0).active_blocks == 0) {
    allowed -= device.warp_size;
  }
  return fmt::format(
      "at {} registers a thread, the limit of {} registers a block allows {} threads. Use {}fewer "
      "registers.",
      kernel.registers, device.max_registers_per_block, allowed, smaller_block_or);
}

std::optional<BlockChoice> block_of(const LaunchRequest& request, int threads) {
  if (request.kernel.is_tiled) return cheapest_tile(request, threads, threads);
  const auto block = BlockChoice::flat(threads, request.config.items_per_thread);
  return request.fits(block) ? std::optional(block) : std::nullopt;
}

std::optional<BlockChoice> largest_block_up_to(const LaunchRequest& request, int most) {
  const int warp = request.device.warp_size;
  for (int threads = std::min(most, request.max_threads); threads > 0;
       threads = threads > warp ? (threads - 1) / warp * warp : threads - 1) {
    const auto block = block_of(request, threads);
    if (!block) continue;
    // Shared memory may leave room for the threads, but not for a tile that employs them.
    const std::int64_t could_employ = std::min<std::int64_t>(threads, request.extents.count());
    if (2 * block->tile.count() > could_employ) return block;
  }
  return std::nullopt;
}

std::optional<BlockChoice> balanced_block(const LaunchRequest& request) {
  const int most = std::min(request.config.block_size, request.max_threads);
  const auto block = request.kernel.is_tiled
                         ? cheapest_tile(request, request.device.warp_size, most)
                         : balanced_flat_block(request, most);
  return block ? block : largest_block_up_to(request, most);
}

namespace {

constexpr double tolerated_idle_share = 0.12;
constexpr std::int64_t values_per_sector = 4;
/// A nominal price for scheduling a block. It makes the larger of two equally good tiles win.
constexpr double sectors_per_block = 8;

/// The sizes worth trying along one axis, ascending: those that cut it evenly, and those that keep
/// rows aligned. Large sizes are tried about 6% apart.
std::vector<std::int64_t> tile_sizes(std::int64_t extent, std::int64_t most) {
  most = std::min(most, extent);
  std::vector<std::int64_t> sizes{most};
  for (std::int64_t size = 1; size <= most; size += 1 + size / 16) {
    const std::int64_t even = ceil_div(extent, ceil_div(extent, size));
    sizes.insert(sizes.end(), {even, std::min(most, round_up(even, values_per_sector))});
  }
  for (std::int64_t power = 1; power <= most; power *= 2) sizes.push_back(power);
  std::ranges::sort(sizes);
  sizes.erase(std::ranges::unique(sizes).begin(), sizes.end());
  return sizes;
}

/// The sectors that a block reads, halo included, and writes, for each point of its tile.
double sectors_per_point(const LaunchRequest& request, Extents tile) {
  // A run of n values that starts anywhere touches (n + 3) / 4 sectors on average.
  const auto sectors_of_run = [](double values, bool aligned) {
    return (aligned ? values : values + values_per_sector - 1) / values_per_sector;
  };
  const auto size = [&](int axis) { return static_cast<double>(tile[axis]); };
  const auto with_halo = [&](int axis) {
    return size(axis) + 2 * static_cast<double>(request.kernel.halo[axis]);
  };
  const bool whole_rows = tile.x == request.extents.x;
  const bool aligned =
      whole_rows || (tile.x % values_per_sector == 0 && request.extents.x % values_per_sector == 0);
  const double read = sectors_of_run(with_halo(0), aligned && request.kernel.halo.x == 0) *
                      with_halo(1) * with_halo(2);
  const double written = sectors_of_run(size(0), aligned) * size(1) * size(2);
  return (read + written + sectors_per_block) / static_cast<double>(tile.count());
}

struct RatedTile {
  BlockChoice block;
  bool wasteful;
  double cost;

  /// Of equal tiles, the one with the longest rows comes first.
  auto key() const {
    return std::tuple(wasteful, cost, -block.tile.x, -block.tile.y, block.tile.z);
  }
};

std::vector<RatedTile> rate_tiles(const LaunchRequest& request, int least_threads,
                                  int most_threads) {
  const int items = request.config.items_per_thread;
  const std::int64_t most_points = std::int64_t{most_threads} * items;
  std::vector<RatedTile> tiles;
  const auto rate = [&](Extents tile) {
    const std::int64_t needed = ceil_div(tile.count(), items);
    const std::int64_t threads =
        needed <= least_threads ? least_threads : round_up(needed, request.device.warp_size);
    const BlockChoice block{static_cast<int>(threads), items, true, tile};
    if (threads > most_threads || !request.within_size_limit(block)) return;
    const double resident = request.occupancy(block).fraction;
    if (resident == 0) return;
    const double idle = request.idle_share(block);
    tiles.push_back({block, idle > tolerated_idle_share,
                     sectors_per_point(request, tile) / ((1 - idle) * resident)});
  };

  const auto sizes_y = tile_sizes(request.extents.y, most_points);
  const auto sizes_z = tile_sizes(request.extents.z, most_points);
  for (const std::int64_t x : tile_sizes(request.extents.x, most_points)) {
    for (const std::int64_t y : sizes_y) {
      if (y > most_points / x) break;
      for (const std::int64_t z : sizes_z) {
        if (z > most_points / (x * y)) break;
        rate({x, y, z});
      }
    }
  }
  return tiles;
}

}  // namespace

std::vector<BlockChoice> ranked_tiles(const LaunchRequest& request, int least_threads,
                                      int most_threads) {
  auto tiles = rate_tiles(request, least_threads, most_threads);
  std::ranges::sort(tiles, {}, &RatedTile::key);
  std::vector<BlockChoice> blocks(tiles.size());
  std::ranges::transform(tiles, blocks.begin(), &RatedTile::block);
  return blocks;
}

std::optional<BlockChoice> cheapest_tile(const LaunchRequest& request, int least_threads,
                                         int most_threads) {
  const auto tiles = rate_tiles(request, least_threads, most_threads);
  if (tiles.empty()) return std::nullopt;
  return std::ranges::min(tiles, {}, &RatedTile::key).block;
}

}  // namespace meshwave::detail
