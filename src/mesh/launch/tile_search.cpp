#include <algorithm>
#include <tuple>

#include <meshwave/mesh/launch/tile_search.hpp>

namespace meshwave::detail {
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
