// Gathers the devices of all back ends.

#include <meshwave/mesh/backends/check_backend.hpp>
#include <meshwave/mesh/backends/cpu_backend.hpp>
#include <meshwave/mesh/backends/cuda_devices.hpp>
#include <meshwave/mesh/devices.hpp>

namespace meshwave {

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> devices = detail::list_cuda_devices();
  devices.insert(devices.begin(), detail::CpuBackend(0).info());
  devices.push_back(detail::CheckBackend().info());
  return devices;
}

const DeviceDescription& describe_device_of(CUstream_st* stream) {
  return describe_device(detail::cuda_device_of(stream));
}

}  // namespace meshwave
