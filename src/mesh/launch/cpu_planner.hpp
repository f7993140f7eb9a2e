// Launch plans for the cpu device.

#pragma once

#include <vector>

#include <meshwave/mesh/box.hpp>
#include <meshwave/mesh/launch/kernel_resources.hpp>
#include <meshwave/mesh/launch/launch_options.hpp>
#include <meshwave/mesh/launch/launch_plan.hpp>

namespace meshwave::detail {

/// The nominal SIMD lanes of a block on a CPU, which a block kernel sees as its threads.
inline constexpr int cpu_block_threads = 64;

/// Cuts `box` into the tiles that CPU threads take one at a time. The tile depends on these
/// arguments alone, so results do not depend on the number of threads.
///
/// An override is the tile: a count is that many points along x. Only a tile of over 2^30 points is
/// clipped to the box. Items per thread, size limits and policies concern GPUs, and are ignored.
/// @throws LaunchError for sizes below 1, and for a tile of over 2^30 points within the box.
LaunchPlan plan_cpu_launch(const KernelResources& kernel, const Box& box,
                           const LaunchOptions& options = {});

/// At most a dozen distinct tiles that are worth timing. The first is the automatic one.
std::vector<BlockSize> candidate_blocks(const KernelResources& kernel, const Box& box);

}  // namespace meshwave::detail
