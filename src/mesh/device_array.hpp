#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <meshwave/mesh/executor.hpp>
#include <meshwave/mesh/view.hpp>

namespace meshwave {
namespace detail {

/// @throws DeviceError, naming the memory, unless host code can reach that of this executor.
void require_on_host(const MeshExecutor& executor, const std::string& name);

/// Owns bytes on a device.
class DeviceMemory {
 public:
  /// @throws OutOfMemory
  DeviceMemory(MeshExecutor executor, std::int64_t count, std::size_t value_size, std::string name);
  DeviceMemory(DeviceMemory&& other) noexcept;
  DeviceMemory& operator=(DeviceMemory&& other) noexcept;
  ~DeviceMemory();

  void* data() const { return data_; }
  std::size_t bytes() const { return bytes_; }
  const std::string& name() const { return name_; }

  /// Both wait for the device.
  void upload(const void* host);
  void download(void* host) const;
  void copy_from(const DeviceMemory& other);

 private:
  MeshExecutor executor_;
  std::string name_;
  std::size_t bytes_;
  void* data_;
};

}  // namespace detail

/// Owns a plain array on a device, for tables and indices that belong to no mesh. Move-only.
///
/// `upload(host)` and `download(host)` copy all of it, and wait for the device.
template <class T>
class DeviceArray : public detail::DeviceMemory {
 public:
  /// The values are not set. `name` appears in messages.
  /// @throws OutOfMemory
  DeviceArray(MeshExecutor executor, std::int64_t size, std::string name)
      : DeviceMemory(std::move(executor), size, sizeof(T), std::move(name)) {}
  DeviceArray(MeshExecutor executor, const std::vector<T>& values, std::string name)
      : DeviceArray(std::move(executor), std::ssize(values), std::move(name)) {
    upload(values.data());
  }

  /// In the device's memory, and the number of values.
  T* data() const { return static_cast<T*>(DeviceMemory::data()); }
  std::int64_t size() const { return static_cast<std::int64_t>(bytes() / sizeof(T)); }
  /// For kernels.
  Span<T> span() const { return {data(), size()}; }

  /// A copy. Waits for the device.
  std::vector<T> to_host() const {
    std::vector<T> values(size());
    download(values.data());
    return values;
  }
};

}  // namespace meshwave
