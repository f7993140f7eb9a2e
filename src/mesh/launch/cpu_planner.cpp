// Cuts a box into tiles for threads.

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/launch/cpu_planner.hpp>
#include <meshwave/mesh/launch/launch_limits.hpp>

namespace meshwave::detail {
namespace {

/// 64 KiB of doubles: a few fields of it stay in L2, and the work outweighs handing it out.
constexpr std::int64_t usual_tile_points = 8192;
/// A stencil's rows are cut to this, which leaves room for enough of them to share their halos.
constexpr std::int64_t usual_stencil_row = 256;
constexpr std::int64_t largest_tile_points = std::int64_t{1} << 30;

/// The size, at most `most`, that cuts `extent` into the fewest and most even pieces.
std::int64_t even_cut(std::int64_t extent, std::int64_t most) {
  return ceil_div(extent, ceil_div(extent, std::max<std::int64_t>(most, 1)));
}

/// A tile of at most `points`, with rows of at most `longest_row`; both are multiples of the lanes.
Extents shape_tile(Extents box, Index halo, std::int64_t points, std::int64_t longest_row) {
  // Where there are too few rows to fill the tile, longer ones do.
  const std::int64_t row_limit = std::clamp(
      points / (box.y * box.z) / cpu_block_threads * cpu_block_threads, longest_row, points);
  // Cuts fall on whole vectors, so that only the end of a row has a remainder.
  const std::int64_t x = std::min(box.x, round_up(even_cut(box.x, row_limit), cpu_block_threads));
  const std::int64_t rows = points / x;
  // A square cross-section has the least halo.
  const std::int64_t planes =
      halo.z == 0 ? 1
      : halo.y == 0
          ? std::min(box.z, rows)
          : even_cut(box.z, static_cast<std::int64_t>(std::sqrt(static_cast<double>(rows))));
  const std::int64_t y = even_cut(box.y, rows / planes);
  return {x, y, even_cut(box.z, rows / y)};
}

bool reads_other_rows(const KernelResources& kernel) {
  return kernel.halo.y > 0 || kernel.halo.z > 0;
}

/// A stencil that keeps no copy of its tile needs only a few of its planes in cache at a time. So
/// its tiles may be deep, as long as there are enough of them to share out.
Extents deep_tile(Extents box) {
  constexpr std::int64_t rows = 16;
  constexpr std::int64_t fewest_tiles = 64;
  const std::int64_t points = std::min(box.count() / fewest_tiles, 64 * rows * usual_stencil_row);
  const std::int64_t x =
      std::min(box.x, round_up(even_cut(box.x, usual_stencil_row), cpu_block_threads));
  const std::int64_t y = even_cut(box.y, rows);
  return {x, y, even_cut(box.z, points / (x * y))};
}

Extents automatic_tile(const KernelResources& kernel, Extents box) {
  if (kernel.halo.z > 0 && kernel.dynamic_shared.per_tile_point == 0) {
    const Extents deep = deep_tile(box);
    if (deep.count() > usual_tile_points) return deep;
  }
  return shape_tile(box, kernel.halo, usual_tile_points,
                    reads_other_rows(kernel) ? usual_stencil_row : usual_tile_points);
}

Extents asked_tile(const BlockSize& block, Extents box) {
  const Extents tile = block.shape();
  if (saturated_count(tile) <= largest_tile_points) return tile;
  const Extents clipped{std::min(tile.x, box.x), std::min(tile.y, box.y), std::min(tile.z, box.z)};
  if (clipped.count() <= largest_tile_points) return clipped;
  throw LaunchError(fmt::format(
      "Block {} cannot run on the cpu: the limit is {} points a tile. Use a smaller block.",
      to_string(block), largest_tile_points));
}

}  // namespace

LaunchPlan plan_cpu_launch(const KernelResources& kernel, const Box& box,
                           const LaunchOptions& options) {
  validate(kernel);
  validate(box);
  validate(options);
  const Box range = box.empty() ? Box(box.first, {0, 0, 0}) : box;
  const Extents extents = box.empty() ? Extents{} : box.extents;
  const Extents tile =
      options.block ? asked_tile(*options.block, extents) : automatic_tile(kernel, extents);
  const char* why = options.block              ? "as asked"
                    : reads_other_rows(kernel) ? "shaped so that their halos stay in cache"
                                               : "with rows as long as the cache allows";

  PlanDecision plan;
  plan.order = options.axis_order.value_or(AxisOrder::first_fastest);
  plan.map = LaunchMap::tiled(range, tile, cpu_block_threads, plan.order);
  plan.block = {cpu_block_threads, 1, 1};
  plan.max_grid = {FastDivisor::limit, FastDivisor::limit, FastDivisor::limit};
  plan.size_limit = no_size_limit;
  plan.shared_bytes = dynamic_shared_bytes(kernel, cpu_block_threads, tile);
  plan.warp_size = cpu_block_threads;
  plan.occupancy = 1;
  plan.reason = fmt::format("CPU threads take tiles of {} points, {}.", to_string(tile), why);
  return LaunchPlan(std::move(plan));
}

std::vector<BlockSize> candidate_blocks(const KernelResources& kernel, const Box& box) {
  validate(kernel);
  validate(box);
  std::vector<BlockSize> candidates;
  if (box.empty()) return candidates;
  const auto offer = [&](Extents tile) {
    const BlockSize block(tile.x, tile.y, tile.z);
    if (std::ranges::find(candidates, block) == candidates.end()) candidates.push_back(block);
  };
  offer(automatic_tile(kernel, box.extents));
  for (const std::int64_t points : {2048, 8192, 32768, 131072}) {
    offer(shape_tile(box.extents, kernel.halo, points, points));
    if (reads_other_rows(kernel)) offer(shape_tile(box.extents, kernel.halo, points, 128));
  }
  return candidates;
}

}  // namespace meshwave::detail
