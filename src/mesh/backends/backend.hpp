// What a kind of device must do.

#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include <meshwave/mesh/executor.hpp>

namespace meshwave::detail {

enum class CopyDirection { to_device, to_host, within_device };

/// One device and one stream. Everything that is the same on all devices is in MeshExecutor.
class Backend {
 public:
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  const DeviceInfo& info() const { return info_; }
  /// Null on `cpu`.
  virtual const DeviceDescription* description() const { return nullptr; }
  virtual CUstream_st* stream() const { return nullptr; }
  virtual int threads() const { return 1; }
  virtual Simd simd() const { return Simd::baseline; }

  /// Aligned for any vector. `name` appears in messages.
  /// @throws OutOfMemory
  void* allocate(std::size_t bytes, const std::string& name);
  /// Queued work that uses the memory finishes first.
  virtual void release(void* memory) noexcept = 0;
  /// Whether kernels can use these bytes, as far as the device can tell.
  virtual bool reaches(const void* /*memory*/, std::size_t /*bytes*/) const { return true; }
  /// Queued: host memory must stay as it is, and is not filled, until wait().
  void copy(void* to, const void* from, std::size_t bytes, CopyDirection direction);
  void wait();

  /// What the kernel declares, and what its compiled code needs.
  virtual KernelResources resources_of(const KernelCall& call) const { return call.resources; }
  void launch(const KernelCall& call, const LaunchPlan& plan);

  /// For work that reaches the device without launch().
  void count_transforms(int count) { transforms_.fetch_add(count, std::memory_order_relaxed); }
  ExecutorCounts counts() const { return {launches_, transforms_, copies_, waits_, allocations_}; }

 protected:
  explicit Backend(DeviceInfo info) : info_(std::move(info)) {}

 private:
  /// Null if there is too little memory.
  virtual void* do_allocate(std::size_t bytes, const std::string& name) = 0;
  virtual void do_copy(void* to, const void* from, std::size_t bytes, CopyDirection direction) = 0;
  virtual void do_wait() = 0;
  virtual void do_launch(const KernelCall& call, const LaunchPlan& plan) = 0;

  DeviceInfo info_;
  std::atomic<std::int64_t> launches_{0};
  std::atomic<std::int64_t> transforms_{0};
  std::atomic<std::int64_t> copies_{0};
  std::atomic<std::int64_t> waits_{0};
  std::atomic<std::int64_t> allocations_{0};
};

/// "1.5 GiB"
std::string describe_bytes(std::size_t bytes);
std::size_t host_memory_bytes();

}  // namespace meshwave::detail
