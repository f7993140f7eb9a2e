// Makes a plan from a box, a kernel's resources and the overrides.

#include <algorithm>
#include <iterator>
#include <utility>

#include <fmt/core.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/launch/block_choice.hpp>
#include <meshwave/mesh/launch/launch_limits.hpp>
#include <meshwave/mesh/launch/planner.hpp>

namespace meshwave {
namespace {

using detail::BlockChoice;
using detail::LaunchRequest;

/// A block, and the words that say why it has its number of threads.
struct Verdict {
  BlockChoice block;
  std::string why;
};

[[noreturn]] void refuse(const DeviceDescription& device, const BlockSize& block,
                         const std::string& why) {
  throw LaunchError(
      fmt::format("Block {} cannot run on {}: {}", to_string(block), device.architecture, why));
}

/// The block of `threads` that needs least, whose failure explains that of all the others.
BlockChoice leanest_block(const LaunchRequest& request, int threads) {
  const int items = request.config.items_per_thread;
  return request.kernel.is_tiled ? BlockChoice{threads, items, true, {}}
                                 : BlockChoice::flat(threads, items);
}

Verdict obey(const LaunchRequest& request, const BlockSize& asked) {
  check_block(request.device, asked);
  const auto threads = static_cast<int>(asked.shape().count());
  if (asked.is_shape()) {
    const BlockChoice block{threads, 1, true, asked.shape()};
    if (!request.fits(block)) refuse(request.device, asked, request.misfit(block));
    return {block, "the shape that was asked for"};
  }
  const auto block = block_of(request, threads);
  if (!block) refuse(request.device, asked, request.misfit(leanest_block(request, threads)));
  return {*block, "as asked"};
}

/// Why `block` has fewer threads than the configuration's.
std::string why_smaller(const LaunchRequest& request, const BlockChoice& block) {
  const int wanted = request.config.block_size;
  if (wanted > request.max_threads) {
    return fmt::format("since {} would pass the limit of {}", wanted, request.max_threads);
  }
  const auto usual = block_of(request, wanted);
  if (!usual || request.kernel.config.block_size != 0) {
    return fmt::format("since {} do not fit", wanted);
  }
  const Occupancy resident = request.occupancy(*usual);
  if (resident.fraction < request.occupancy(block).fraction) {
    return fmt::format("since with {}, {} would hold occupancy to {:.0f}%", wanted,
                       to_string(resident.limited_by), 100 * resident.fraction);
  }
  return fmt::format("since {} would leave {:.1f}% of the threads idle", wanted,
                     100 * request.idle_share(*usual));
}

Verdict choose(const LaunchRequest& request, BlockPolicy policy) {
  const bool largest = policy == BlockPolicy::largest;
  const bool preferred = request.kernel.config.block_size != 0;
  const auto block = largest     ? largest_block_up_to(request, request.max_threads)
                     : preferred ? largest_block_up_to(request, request.config.block_size)
                                 : balanced_block(request);
  if (!block) {
    throw LaunchError(fmt::format("The kernel cannot run on {}, even in a block of one thread: {}",
                                  request.device.architecture,
                                  request.misfit(leanest_block(request, 1))));
  }
  if (largest) return {*block, "the most that the kernel and the device allow"};
  if (block->threads == request.config.block_size) {
    return {*block, preferred ? "as the kernel prefers" : "the architecture's default"};
  }
  if (block->is_tiled && !preferred) return {*block, "as many as the cheapest tile needs"};
  return {*block, why_smaller(request, *block)};
}

std::string reason_for(const LaunchRequest& request, const Verdict& verdict, bool tile_was_asked) {
  const BlockChoice& block = verdict.block;
  std::string text = fmt::format("{} launch with {} threads a block, {}.",
                                 block.is_tiled ? "Tiled" : "Flat", block.threads, verdict.why);
  if (block.is_tiled && !tile_was_asked) {
    text += fmt::format(
        " A tile of {} points best balances memory traffic, idle threads and occupancy.",
        to_string(detail::fastest_first(block.tile, request.order)));
  }
  return text;
}

/// What is poor about a block that the user, and not the planner, decided on.
std::vector<std::string> warnings_about_override(const LaunchRequest& request,
                                                 const BlockChoice& block) {
  const DeviceDescription& device = request.device;
  const auto warps = static_cast<int>(detail::ceil_div(block.threads, device.warp_size));
  const Occupancy resident = request.occupancy(block);
  std::vector<std::string> warnings;

  if (const int spare = warps * device.warp_size - block.threads; spare != 0) {
    warnings.push_back(fmt::format(
        "A block of {} threads ends in a partial warp, so {} lanes idle. Use a multiple of {}.",
        block.threads, spare, device.warp_size));
  }
  if (const int spare = device.max_warps_per_sm() % warps; spare != 0) {
    warnings.push_back(fmt::format(
        "Blocks of {} threads do not divide the {} of a multiprocessor on {}, so at least {} of "
        "its {} warps stay unused.",
        block.threads, device.max_threads_per_sm, device.architecture, spare,
        device.max_warps_per_sm()));
  }
  const auto automatic = balanced_block(request);
  if (!automatic) return warnings;
  if (const double usual = request.occupancy(*automatic).fraction;
      resident.fraction < 0.75 * usual) {
    warnings.push_back(fmt::format(
        "Blocks of {} threads reach an occupancy of {:.0f}%, limited by {}. Blocks of {} reach "
        "{:.0f}%.",
        block.threads, 100 * resident.fraction, to_string(resident.limited_by), automatic->threads,
        100 * usual));
  }
  // A mesh within one block is too small for its idle threads to cost anything.
  if (block.is_tiled && !detail::fits_within(request.extents, block.tile) &&
      request.idle_share(block) >= std::max(0.5, 2 * request.idle_share(*automatic))) {
    warnings.push_back(fmt::format(
        "Tiles of {} points leave {:.0f}% of the threads idle. Use a shape that fits the mesh.",
        to_string(detail::fastest_first(block.tile, request.order)),
        100 * request.idle_share(block)));
  }
  return warnings;
}

/// The tile itself where the device allows that, so that plain CUDA indexing works; else a line.
Dim3 block_shape(const DeviceDescription& device, const BlockChoice& block) {
  const bool mirrors_tile = block.items == 1 && block.tile.count() == block.threads &&
                            detail::fits_within(block.tile, device.max_block);
  return detail::to_dim3(mirrors_tile ? block.tile : Extents{block.threads});
}

Extents largest_grid(const DeviceDescription& device, Dim3 block) {
  const auto along = [&](std::int64_t blocks, std::int64_t threads) {
    const std::int64_t limit = device.max_threads_per_grid_axis;
    return limit == 0 ? blocks : std::clamp<std::int64_t>(limit / threads, 1, blocks);
  };
  return {along(device.max_grid.x, block.x), along(device.max_grid.y, block.y),
          along(device.max_grid.z, block.z)};
}

detail::LaunchMap map_for(const Box& box, const BlockChoice& block, AxisOrder order) {
  const Box range = box.empty() ? Box(box.first, {0, 0, 0}) : box;
  if (!block.is_tiled) return detail::LaunchMap::flat(range, block.threads, block.items, order);
  return detail::LaunchMap::tiled(range, detail::fastest_first(block.tile, order), block.threads,
                                  order, block.items);
}

}  // namespace

void check_block(const DeviceDescription& device, const BlockSize& block) {
  detail::validate(block);
  if (detail::saturated_count(block.shape()) > device.max_threads_per_block) {
    refuse(device, block,
           fmt::format("the limit is {} threads a block. Use a smaller block.",
                       device.max_threads_per_block));
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (block.shape()[axis] > device.max_block[axis]) {
      refuse(device, block,
             fmt::format("the limit along {} is {} threads. Use another shape.", "xyz"[axis],
                         device.max_block[axis]));
    }
  }
}

LaunchPlan plan_launch(const DeviceDescription& device, const KernelResources& kernel,
                       const Box& box, const LaunchOptions& options) {
  const LaunchRequest request(device, kernel, box, options);
  const BlockPolicy policy = options.policy.value_or(BlockPolicy::balanced);
  const Verdict verdict = options.block ? obey(request, *options.block) : choose(request, policy);
  const BlockChoice& block = verdict.block;

  detail::PlanDecision plan;
  plan.map = map_for(box, block, request.order);
  plan.order = request.order;
  plan.block = block_shape(device, block);
  plan.max_grid = largest_grid(device, plan.block);
  plan.size_limit = request.config.size_limit;
  plan.shared_bytes = request.shared_bytes(block);
  plan.warp_size = device.warp_size;
  plan.occupancy = request.occupancy(block).fraction;
  plan.reason = box.empty()
                    ? "The range is empty, so nothing is launched."
                    : reason_for(request, verdict, options.block && options.block->is_shape());
  plan.warnings = detail::warnings_about(device);
  if (!box.empty() && (options.block || policy == BlockPolicy::largest)) {
    std::ranges::move(warnings_about_override(request, block), std::back_inserter(plan.warnings));
  }
  return LaunchPlan(std::move(plan));
}

std::vector<BlockSize> detail::candidate_blocks(const DeviceDescription& device,
                                                const KernelResources& kernel, const Box& box,
                                                const LaunchOptions& options) {
  constexpr std::size_t shapes_per_size = 2;
  const LaunchRequest request(device, kernel, box, options);
  std::vector<BlockSize> candidates;
  if (box.empty()) return candidates;

  for (const int threads : {64, 128, 256, 512, 1024}) {
    if (threads > request.max_threads || !block_of(request, threads)) continue;
    candidates.emplace_back(threads);
    // The model behind a tile cannot know what long rows are worth, so offer some for timing.
    if (!kernel.is_tiled || threads < 128 || threads > 512) continue;
    const std::size_t enough = candidates.size() + shapes_per_size;
    std::int64_t shortest_row = device.warp_size;
    for (const BlockChoice& block : ranked_tiles(request, threads, threads)) {
      const Extents tile = block.tile;
      if (tile.x < shortest_row || tile.count() != threads) continue;
      if (!fits_within(tile, device.max_block)) continue;
      candidates.emplace_back(tile.x, tile.y, tile.z);
      shortest_row = 2 * tile.x;
      if (candidates.size() == enough) break;
    }
  }
  return candidates;
}

}  // namespace meshwave
