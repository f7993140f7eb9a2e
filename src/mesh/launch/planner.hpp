// Launch plans for a GPU, as a pure function.

#pragma once

#include <vector>

#include <meshwave/mesh/box.hpp>
#include <meshwave/mesh/launch/device_description.hpp>
#include <meshwave/mesh/launch/kernel_resources.hpp>
#include <meshwave/mesh/launch/launch_options.hpp>
#include <meshwave/mesh/launch/launch_plan.hpp>

namespace meshwave {

/// Plans the launch of `kernel` over `box`. A pure function: it needs no GPU and keeps no state.
///
/// The plan is flat unless the kernel is tiled or the override is a shape. An override is honoured
/// exactly, with a warning if it is poor. A tile search is far dearer than a launch: keep the plan.
/// @throws LaunchError, naming the limit, if the override or the kernel cannot run on the device.
LaunchPlan plan_launch(const DeviceDescription& device, const KernelResources& kernel,
                       const Box& box, const LaunchOptions& options = {});

/// @throws LaunchError, naming the limit, if `device` can run no kernel in such a block.
void check_block(const DeviceDescription& device, const BlockSize& block);

namespace detail {

/// At most a dozen overrides that are worth timing, each of which plan_launch accepts in place of
/// `options.block`. The automatic plan is not among them unless an override happens to equal it.
std::vector<BlockSize> candidate_blocks(const DeviceDescription& device,
                                        const KernelResources& kernel, const Box& box,
                                        const LaunchOptions& options = {});

}  // namespace detail
}  // namespace meshwave
