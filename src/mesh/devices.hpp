// Which devices there are.

#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <meshwave/mesh/launch/device_description.hpp>

struct CUstream_st;  // NOLINT(readability-identifier-naming): what cudaStream_t points to

namespace meshwave {

/// The kinds of device; docs/reference/kernels.md describes them.
enum class BackendKind {
  cpu,    ///< The host's cores, by OpenMP
  cuda,   ///< An NVIDIA GPU
  check,  ///< A GPU emulated on the host, which finds races and wrong accesses
};

/// One device that this program could use, or the reason why it cannot.
struct DeviceInfo {
  /// What runs its kernels.
  BackendKind kind = BackendKind::cpu;
  /// What MeshExecutor takes: "cpu", "cuda:0" or "check".
  std::string name;
  /// The model, threads and instruction set, or why the device is not usable.
  std::string description;
  bool is_usable = true;         ///< Whether an executor can be made for it
  std::size_t memory_bytes = 0;  ///< All that it has, in use or not
};

/// The CPU, each GPU (or one unusable "cuda" entry that says why there is none), and `check`.
std::vector<DeviceInfo> list_devices();

/// The limits of the GPU of this index, as its driver gives them. Asked once; safe in any thread.
/// @throws DeviceError if there is no such GPU.
const DeviceDescription& describe_device(int index);
/// The same for the GPU that a cudaStream_t belongs to.
const DeviceDescription& describe_device_of(CUstream_st* stream);

}  // namespace meshwave
