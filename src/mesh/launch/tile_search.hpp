#pragma once

#include <optional>
#include <vector>

#include <meshwave/mesh/launch/block_choice.hpp>

namespace meshwave::detail {

/// The tiles that fit, cheapest first. Each gets the fewest whole warps that cover it, but no fewer
/// than `least_threads`; tiles that need more than `most_threads` are left out.
///
/// The cost is the memory traffic for each point, halo included, over the shares of threads that
/// work and of warps that are resident. Tiles that leave over 12% of the threads idle go last.
std::vector<BlockChoice> ranked_tiles(const LaunchRequest& request, int least_threads,
                                      int most_threads);

/// The first of ranked_tiles, if there is any.
std::optional<BlockChoice> cheapest_tile(const LaunchRequest& request, int least_threads,
                                         int most_threads);

}  // namespace meshwave::detail
