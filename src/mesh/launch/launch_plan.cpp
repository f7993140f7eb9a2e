// A plan's grids, and its description in words.

#include <algorithm>
#include <utility>

#include <meshwave/mesh/launch/launch_limits.hpp>
#include <meshwave/mesh/launch/launch_plan.hpp>

namespace meshwave {
namespace {

using detail::ceil_div;

/// A plan as tiles of a box, fastest axis first. A flat plan is a line cut into runs.
struct Tiling {
  Extents box;
  Extents tile;

  explicit Tiling(const detail::PlanDecision& plan) {
    const detail::LaunchMap& map = plan.map;
    if (map.is_tiled()) {
      box = detail::fastest_first(map.box().extents, plan.order);
      tile = detail::fastest_first(map.tile(), plan.order);
    } else {
      box.x = map.box().count();
      tile.x = std::int64_t{map.threads()} * map.items_per_thread();
    }
  }

  std::int64_t points_per_tile() const { return tile.x * tile.y * tile.z; }
  Extents tiles() const { return detail::tiles_covering(box, tile); }
};

/// The least grid, in as few axes as possible, that holds `blocks`. Less than a row is to spare.
Dim3 fold(std::int64_t blocks, Extents max_grid) {
  const std::int64_t planes = ceil_div(blocks, max_grid.x * max_grid.y);
  const std::int64_t per_plane = ceil_div(blocks, planes);
  const std::int64_t rows = ceil_div(per_plane, max_grid.x);
  return detail::to_dim3({ceil_div(per_plane, rows), rows, planes});
}

constexpr std::int64_t values_per_sector = 4;

/// Tiles along one axis that touch sectors alike.
struct TileClass {
  std::int64_t start;  ///< of one of them, modulo a sector
  std::int64_t size;
  std::int64_t count;
};

/// Alignment repeats every four tiles, and only the last tile can be cut short.
std::vector<TileClass> tile_classes(std::int64_t extent, std::int64_t tile) {
  std::vector<TileClass> classes;
  classes.reserve(values_per_sector + 1);
  const std::int64_t whole = extent / tile;
  for (std::int64_t i = 0; i < std::min(whole, values_per_sector); ++i) {
    classes.push_back({i * tile % values_per_sector, tile, ceil_div(whole - i, values_per_sector)});
  }
  if (extent % tile != 0) classes.push_back({whole * tile % values_per_sector, extent % tile, 1});
  return classes;
}

/// Sums, over each warp and item of one block, the sectors that the access touches.
std::int64_t sectors_of_block(const Tiling& tiling, const Box& points, int threads, int warp_size) {
  const std::int64_t warps = ceil_div(threads, warp_size);
  std::int64_t sectors = 0;
  // Addresses rise with the index, so it is enough to count the changes.
  std::pair<std::int64_t, std::int64_t> previous{-1, -1};
  for (std::int64_t z = 0; z < points.extents.z; ++z) {
    for (std::int64_t y = 0; y < points.extents.y; ++y) {
      const std::int64_t row = (points.first.z + z) * tiling.box.y + points.first.y + y;
      for (std::int64_t x = 0; x < points.extents.x; ++x) {
        const std::int64_t index = (z * tiling.tile.y + y) * tiling.tile.x + x;
        const std::int64_t access = index / threads * warps + index % threads / warp_size;
        const std::int64_t sector = (row * tiling.box.x + points.first.x + x) / values_per_sector;
        const std::pair current{access, sector};
        if (std::exchange(previous, current) != current) ++sectors;
      }
    }
  }
  return sectors;
}

/// As a double, since it can pass 2^63 where the points do not.
double blocks_launched(const LaunchPlan& plan) {
  const std::int64_t full_parts = plan.part_count() - 1;
  return static_cast<double>(full_parts) * static_cast<double>(plan.grid().count()) +
         static_cast<double>(plan.part(full_parts).grid.count());
}

}  // namespace

LaunchPlan::LaunchPlan() {
  static const LaunchPlan nothing = [] {
    detail::PlanDecision decision;
    decision.reason = "There is nothing to launch.";
    return LaunchPlan(std::move(decision));
  }();
  data_ = nothing.data_;
}

LaunchPlan::LaunchPlan(detail::PlanDecision decision) {
  auto data = std::make_shared<Data>();
  static_cast<detail::PlanDecision&>(*data) = std::move(decision);
  data_ = data;
  const std::int64_t blocks = map().block_count();
  if (blocks == 0) return;

  const Tiling tiling(*data);
  const std::int64_t within_size_limit =
      map().box().count() > data->size_limit ? data->size_limit / tiling.points_per_tile() : blocks;
  data->blocks_per_part =
      std::min({blocks, within_size_limit, detail::saturated_count(data->max_grid)});
  data->part_count = ceil_div(blocks, data->blocks_per_part);

  const bool grid_mirrors_tiles =
      data->part_count == 1 && detail::fits_within(tiling.tiles(), data->max_grid);
  const auto grid_for = [&](std::int64_t count) {
    return grid_mirrors_tiles ? detail::to_dim3(tiling.tiles()) : fold(count, data->max_grid);
  };
  const std::int64_t last_start = (data->part_count - 1) * data->blocks_per_part;
  data->full_grid = grid_for(data->blocks_per_part);
  data->last_part = {grid_for(blocks - last_start), last_start, blocks - last_start};
}

bool LaunchPlan::has_direct_indexing() const {
  if (part_count() != 1) return false;
  const Tiling tiling(*data_);
  const auto extents_of = [](Dim3 size) { return Extents{size.x, size.y, size.z}; };
  return items_per_thread() == 1 && extents_of(block()) == tiling.tile &&
         extents_of(grid()) == tiling.tiles();
}

bool LaunchPlan::has_unused_threads() const {
  if (empty()) return false;
  const std::int64_t points = map().box().count();
  const std::int64_t per_block = std::int64_t{threads()} * items_per_thread();
  const LaunchPart last = data_->last_part;
  return points % per_block != 0 || points / per_block != map().block_count() ||
         grid().count() != data_->blocks_per_part || last.grid.count() != last.block_count;
}

double LaunchPlan::idle_share() const {
  if (empty()) return 0;
  const auto lanes = static_cast<double>(detail::round_up(threads(), data_->warp_size));
  const double places = blocks_launched(*this) * lanes * items_per_thread();
  return 1 - static_cast<double>(map().box().count()) / places;
}

double LaunchPlan::sector_ratio() const {
  if (empty()) return 1;
  const Tiling tiling(*data_);
  double sectors = 0;
  for (const TileClass& z : tile_classes(tiling.box.z, tiling.tile.z)) {
    for (const TileClass& y : tile_classes(tiling.box.y, tiling.tile.y)) {
      for (const TileClass& x : tile_classes(tiling.box.x, tiling.tile.x)) {
        const Box points({x.start, y.start, z.start}, {x.size, y.size, z.size});
        const std::int64_t each = sectors_of_block(tiling, points, threads(), data_->warp_size);
        sectors += static_cast<double>(each * x.count * y.count * z.count);
      }
    }
  }
  return sectors / static_cast<double>(ceil_div(tiling.box.count(), values_per_sector));
}

}  // namespace meshwave
