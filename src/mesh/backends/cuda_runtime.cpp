// Turns CUDA's errors into exceptions.

#include <dlfcn.h>
#include <fmt/core.h>

#include <meshwave/mesh/backends/cuda_runtime.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {
namespace {

/// From the driver that the runtime has loaded; linking to it would make it needed to start.
template <class Function>
Function* driver_function(const char* name) {
  void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  return driver != nullptr ? reinterpret_cast<Function*>(dlsym(driver, name)) : nullptr;
}

/// Whether the build has no machine code for the GPU, and the driver can make none.
bool lacks_code(cudaError_t status) {
  return status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction ||
         status == cudaErrorUnsupportedPtxVersion || status == cudaErrorJitCompilerNotFound ||
         status == cudaErrorJitCompilationDisabled;
}

}  // namespace

void check_cuda(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  // Left unread, the error would turn up again in the user's own next check.
  static_cast<void>(cudaGetLastError());
  throw DeviceError(fmt::format(
      "cuda: {} failed: {} ({}).{}", call, cudaGetErrorString(status), cudaGetErrorName(status),
      lacks_code(status) ? " Build for this GPU, with -DCMAKE_CUDA_ARCHITECTURES=native." : ""));
}

CurrentDevice::CurrentDevice(int device) : device_(device) {
  check_cuda(cudaGetDevice(&previous_), "cudaGetDevice");
  if (previous_ != device_) {
    static const auto get_context = driver_function<int(void**)>("cuCtxGetCurrent");
    void* context = nullptr;
    had_context_ = get_context == nullptr || get_context(&context) != 0 || context != nullptr;
  }
  // Even if it is current: a new thread has no context until this call, and cuFFT needs one.
  check_cuda(cudaSetDevice(device_), "cudaSetDevice");
}

// A destructor cannot report; a device that fails here fails the next call too.
CurrentDevice::~CurrentDevice() {
  if (previous_ == device_) return;
  // A thread that has used no GPU reports device 0. Setting that would take memory on it, or in
  // exclusive mode the whole card.
  static const auto set_context = driver_function<int(void*)>("cuCtxSetCurrent");
  if (!had_context_ && set_context != nullptr) {
    set_context(nullptr);
  } else if (cudaSetDevice(previous_) != cudaSuccess) {
    static_cast<void>(cudaGetLastError());
  }
}

}  // namespace meshwave::detail
