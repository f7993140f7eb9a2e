#include <fmt/core.h>

#include <meshwave/mesh/backends/cuda_runtime.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {

void check_cuda(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  // Left unread, the error would turn up again in the user's own next check.
  static_cast<void>(cudaGetLastError());
  const bool lacks_code =
      status == cudaErrorNoKernelImageForDevice || status == cudaErrorUnsupportedPtxVersion;
  throw DeviceError(fmt::format(
      "cuda: {} failed: {} ({}).{}", call, cudaGetErrorString(status), cudaGetErrorName(status),
      lacks_code ? " Build for this GPU, with -DCMAKE_CUDA_ARCHITECTURES=native." : ""));
}

CurrentDevice::CurrentDevice(int device) : device_(device) {
  check_cuda(cudaGetDevice(&previous_), "cudaGetDevice");
  // Even if it is current: a new thread has no context until this call, and cuFFT needs one.
  check_cuda(cudaSetDevice(device_), "cudaSetDevice");
}

CurrentDevice::~CurrentDevice() {
  // A destructor cannot report; a device that fails here fails the next call too.
  if (previous_ != device_) static_cast<void>(cudaSetDevice(previous_));
}

}  // namespace meshwave::detail
