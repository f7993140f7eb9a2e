// A kernel's preferred launch on each architecture.

#pragma once

#include <cstdint>
#include <limits>

#include <meshwave/mesh/launch/device_description.hpp>

namespace meshwave {

/// How a kernel prefers to be launched on a GPU. A member left at 0 falls to the architecture's
/// default, and a user's LaunchOptions override them all.
struct KernelConfig {
  /// Threads a block. Unlike a user's override, it is reduced if the kernel would not fit.
  int block_size = 0;
  int items_per_thread = 0;  ///< The points that one thread takes
  /// A range of more points than this is split into several launches.
  std::int64_t size_limit = 0;

  /// @private This configuration, with the members left at 0 taken from `fallback`.
  MESHWAVE_HOST_DEVICE constexpr KernelConfig or_else(const KernelConfig& fallback) const {
    return {block_size != 0 ? block_size : fallback.block_size,
            items_per_thread != 0 ? items_per_thread : fallback.items_per_thread,
            size_limit != 0 ? size_limit : fallback.size_limit};
  }

  friend bool operator==(const KernelConfig&, const KernelConfig&) = default;
};

/// The size limit that never splits a launch.
inline constexpr std::int64_t no_size_limit = std::numeric_limits<std::int64_t>::max();

/// What a kernel without preferences gets.
MESHWAVE_HOST_DEVICE constexpr KernelConfig default_config(Architecture architecture) {
  // Eight blocks of 192 fill a Fermi multiprocessor, and divide its few registers more finely.
  const bool fermi = architecture.vendor == GpuVendor::nvidia && architecture.version / 10 == 2;
  return {fermi ? 192 : 256, 1, no_size_limit};
}

/// The architecture for which device code is being compiled. Its version is 0 in host code.
#ifdef __CUDA_ARCH__
constexpr Architecture compiled_architecture{GpuVendor::nvidia, __CUDA_ARCH__ / 10};
#else
constexpr Architecture compiled_architecture{};
#endif

/// The whole configuration of a kernel, at compile time. A kernel states its preferences as
/// `static constexpr KernelConfig config(Architecture)`.
template <class Kernel>
MESHWAVE_HOST_DEVICE constexpr KernelConfig kernel_config(Architecture architecture) {
  if constexpr (requires { Kernel::config(architecture); }) {
    return Kernel::config(architecture).or_else(default_config(architecture));
  } else {
    return default_config(architecture);
  }
}

/// A kernel's own preferences on a device, for KernelResources::config. They come from
/// `static KernelConfig config(const DeviceDescription&)`, or else from `config(Architecture)`.
template <class Kernel>
KernelConfig preferred_config([[maybe_unused]] const DeviceDescription& device) {
  if constexpr (requires { Kernel::config(device); }) {
    return Kernel::config(device);
  } else if constexpr (requires { Kernel::config(Architecture{}); }) {
    return Kernel::config(Architecture{device.vendor, device.version});
  } else {
    return {};
  }
}

}  // namespace meshwave
