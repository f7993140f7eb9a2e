// NVIDIA GPUs, without CUDA's headers.

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <meshwave/mesh/backends/backend.hpp>

// The cuda back end as the rest of the library sees it, whether or not it was built.

namespace meshwave::detail {

/// Each GPU, or one unusable entry that says why there is none.
std::vector<DeviceInfo> list_cuda_devices();
/// 0 without a driver.
int cuda_device_count();
int cuda_device_of(CUstream_st* stream);

/// On the user's stream, or on one of its own.
/// @throws DeviceError if the device is not usable.
std::unique_ptr<Backend> make_cuda_backend(int device, std::optional<CUstream_st*> stream);

/// The same in all processes that use the GPU of a `cuda` back end, whatever its index in each.
const std::string& gpu_identity(const Backend& backend);
/// Runs calls into another library with that GPU current.
void with_gpu_current(const Backend& backend, const std::function<void()>& calls);

}  // namespace meshwave::detail
