// Whether a launch is legal on a GPU.

#pragma once

#include <cstdint>

#include <meshwave/mesh/launch/device_description.hpp>
#include <meshwave/mesh/launch/kernel_resources.hpp>
#include <meshwave/mesh/launch/launch_options.hpp>
#include <meshwave/mesh/launch/launch_plan.hpp>

// The checks and the arithmetic that the planners share. Users' numbers can be anything, so sums
// and products stop at the largest int64, which then fails whatever limit it is held against.
namespace meshwave::detail {

/// For operands that are not negative.
std::int64_t saturated_sum(std::int64_t a, std::int64_t b);
std::int64_t saturated_product(std::int64_t a, std::int64_t b);
std::int64_t saturated_count(Extents extents);

constexpr bool fits_within(Extents size, Extents limit) {
  return size.x <= limit.x && size.y <= limit.y && size.z <= limit.z;
}

/// How many tiles cover `box` along each axis.
constexpr Extents tiles_covering(Extents box, Extents tile) {
  return {ceil_div(box.x, tile.x), ceil_div(box.y, tile.y), ceil_div(box.z, tile.z)};
}

/// Needs sizes below 2^32.
constexpr Dim3 to_dim3(Extents size) {
  return {static_cast<std::uint32_t>(size.x), static_cast<std::uint32_t>(size.y),
          static_cast<std::uint32_t>(size.z)};
}

/// The dynamic shared memory of a block of `threads` that takes `tile`.
std::int64_t dynamic_shared_bytes(const KernelResources& kernel, int threads, Extents tile);

/// Each throws LaunchError for a value that has no meaning on any device.
void validate(const DeviceDescription& device);
void validate(const KernelResources& kernel);
void validate(const Box& box);
void validate(const BlockSize& block);
void validate(const LaunchOptions& options);

}  // namespace meshwave::detail
