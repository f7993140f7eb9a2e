// A plain array in a device's memory.

#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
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
  void upload(const void* host, std::size_t bytes);
  void download(void* host) const;
  void copy_from(const DeviceMemory& other);

 private:
  void require_size(const char* operation, std::size_t bytes) const;

  MeshExecutor executor_;
  std::string name_;
  std::size_t value_size_;
  std::size_t bytes_;
  void* data_;
};

}  // namespace detail

/// Owns a plain array on a device, for tables and indices that belong to no mesh. Move-only.
///
/// As with a std::unique_ptr, `const` protects the array's ownership, and not its values.
template <class T>
class DeviceArray {
 public:
  /// The values are not set. `name` appears in messages.
  /// @throws OutOfMemory
  DeviceArray(MeshExecutor executor, std::int64_t size, std::string name = "array")
      : memory_(std::move(executor), size, sizeof(T), std::move(name)) {}
  /// A copy of these values from the host.
  DeviceArray(MeshExecutor executor, const std::vector<T>& values, std::string name = "array")
      : DeviceArray(std::move(executor), std::ssize(values), std::move(name)) {
    assign(values);
  }
  /// The same for a list in braces.
  DeviceArray(MeshExecutor executor, std::initializer_list<T> values, std::string name = "array")
      : DeviceArray(std::move(executor), std::vector<T>(values), std::move(name)) {}

  /// What messages call it.
  const std::string& name() const { return memory_.name(); }
  /// The first value, in the device's memory.
  T* data() const { return static_cast<T*>(memory_.data()); }
  /// The number of values.
  std::int64_t size() const { return static_cast<std::int64_t>(memory_.bytes() / sizeof(T)); }
  /// For kernels.
  Span<T> span() const { return {data(), size()}; }

  /// A copy. Waits for the device.
  std::vector<T> to_host() const {
    std::vector<T> values(size());
    memory_.download(values.data());
    return values;
  }
  /// Sets the values. Waits for the device.
  /// @throws InputError unless there are size() of them.
  void assign(std::span<const T> values) { memory_.upload(values.data(), values.size_bytes()); }
  /// Takes the values of an array on any device.
  /// @throws InputError unless it has the same size.
  void copy_from(const DeviceArray& other) { memory_.copy_from(other.memory_); }

 private:
  detail::DeviceMemory memory_;
};

}  // namespace meshwave
