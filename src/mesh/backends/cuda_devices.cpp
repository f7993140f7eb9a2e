// Asks CUDA which GPUs there are, and whether they can be used.

#include <map>
#include <mutex>

#include <fmt/core.h>

#include <meshwave/mesh/backends/cuda_devices.hpp>
#include <meshwave/mesh/backends/cuda_runtime.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave {
namespace {

using detail::check_cuda;

/// How many GPUs there are, or why there is none.
struct Census {
  int count = 0;
  std::string reason;
};

std::string why_no_gpu(cudaError_t status) {
  if (status == cudaErrorStubLibrary)
    return "libcuda is the toolkit's stub; take the folder stubs out of LD_LIBRARY_PATH";
  // The runtime says the same of an old driver and of none.
  int driver = 0;
  if (status != cudaErrorInsufficientDriver || cudaDriverGetVersion(&driver) != cudaSuccess)
    return cudaGetErrorString(status);
  if (driver == 0) return "no NVIDIA driver is installed";
  return fmt::format("the NVIDIA driver is for CUDA {}.{}, but this build needs {}", driver / 1000,
                     driver % 1000 / 10, CUDART_VERSION / 1000);
}

/// Never throws, so that `auto` reaches the CPU whatever state the driver is in.
Census take_census() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) return {count, ""};
  Census none{0, why_no_gpu(status == cudaSuccess ? cudaErrorNoDevice : status)};
  static_cast<void>(cudaGetLastError());
  return none;
}

DeviceDescription description_from(const cudaDeviceProp& gpu) {
  // The table supplies what the driver does not tell: allocation units and partitions.
  DeviceDescription device = describe_architecture(fmt::format("sm_{}{}", gpu.major, gpu.minor));
  device.multiprocessors = gpu.multiProcessorCount;
  device.warp_size = gpu.warpSize;
  device.max_threads_per_block = gpu.maxThreadsPerBlock;
  device.max_block = {gpu.maxThreadsDim[0], gpu.maxThreadsDim[1], gpu.maxThreadsDim[2]};
  device.max_grid = {gpu.maxGridSize[0], gpu.maxGridSize[1], gpu.maxGridSize[2]};
  device.max_threads_per_sm = gpu.maxThreadsPerMultiProcessor;
  device.max_blocks_per_sm = gpu.maxBlocksPerMultiProcessor;
  device.registers_per_sm = gpu.regsPerMultiprocessor;
  device.max_registers_per_block = gpu.regsPerBlock;
  device.shared_bytes_per_sm = static_cast<std::int64_t>(gpu.sharedMemPerMultiprocessor);
  device.shared_bytes_per_block = static_cast<std::int64_t>(gpu.sharedMemPerBlock);
  device.shared_bytes_per_block_optin = static_cast<std::int64_t>(gpu.sharedMemPerBlockOptin);
  device.shared_bytes_reserved_per_block = static_cast<std::int64_t>(gpu.reservedSharedMemPerBlock);
  return device;
}

struct Gpu {
  DeviceInfo info;
  DeviceDescription description;
  std::string uuid;
};

const Gpu& gpu_at(int index) {
  static std::mutex mutex;
  static std::map<int, Gpu> known;
  const std::lock_guard lock(mutex);
  if (const auto found = known.find(index); found != known.end()) return found->second;

  const Census census = take_census();
  if (census.count == 0) {
    throw DeviceError(
        fmt::format("cuda is not usable: {}. Choose the device cpu or auto.", census.reason));
  }
  if (index < 0 || index >= census.count) {
    throw DeviceError(fmt::format("There is no cuda:{}; the GPUs here are cuda:0 to cuda:{}.",
                                  index, census.count - 1));
  }
  cudaDeviceProp properties{};
  check_cuda(cudaGetDeviceProperties(&properties, index), "cudaGetDeviceProperties");
  const DeviceDescription description = description_from(properties);
  const DeviceInfo info{
      .kind = BackendKind::cuda,
      .name = fmt::format("cuda:{}", index),
      .description = fmt::format("{}, {}, {} multiprocessors", properties.name,
                                 description.architecture, description.multiprocessors),
      .memory_bytes = properties.totalGlobalMem};
  const std::string uuid(properties.uuid.bytes, sizeof properties.uuid.bytes);
  return known.emplace(index, Gpu{info, description, uuid}).first->second;
}

}  // namespace

const DeviceDescription& describe_device(int index) { return gpu_at(index).description; }

namespace detail {

const DeviceInfo& cuda_device_info(int device) { return gpu_at(device).info; }

const std::string& gpu_identity(const Backend& backend) {
  return gpu_at(cuda_device_of(backend)).uuid;
}

std::vector<DeviceInfo> list_cuda_devices() {
  const Census census = take_census();
  if (census.count == 0) return {{BackendKind::cuda, "cuda", census.reason, false}};
  std::vector<DeviceInfo> devices;
  for (int index = 0; index < census.count; ++index) {
    devices.push_back({BackendKind::cuda, fmt::format("cuda:{}", index), "a GPU"});
    try {
      devices.back() = cuda_device_info(index);
      make_cuda_backend(index, std::nullopt);
    } catch (const DeviceError& error) {
      devices.back().is_usable = false;
      devices.back().description += fmt::format(": {}", error.what());
    }
  }
  return devices;
}

int cuda_device_count() { return take_census().count; }

int cuda_device_of([[maybe_unused]] CUstream_st* stream) {
  int device = 0;
#if CUDART_VERSION >= 12080
  const cudaError_t status = cudaStreamGetDevice(stream, &device);
  if (status != cudaErrorCallRequiresNewerDriver) {
    check_cuda(status, "cudaStreamGetDevice");
    return device;
  }
  static_cast<void>(cudaGetLastError());
#endif
  // Older runtimes and drivers cannot ask a stream, so it must belong to the current device.
  check_cuda(cudaGetDevice(&device), "cudaGetDevice");
  return device;
}

}  // namespace detail
}  // namespace meshwave
