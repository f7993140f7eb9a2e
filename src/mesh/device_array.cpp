// Allocating and copying the memory of a DeviceArray.

#include <limits>

#include <fmt/core.h>

#include <meshwave/mesh/backends/backend.hpp>
#include <meshwave/mesh/device_array.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {
namespace {

/// Saturates, so that an absurd size is refused and does not wrap round to a small one.
std::size_t byte_count(std::int64_t count, std::size_t value_size) {
  constexpr std::size_t most = std::numeric_limits<std::size_t>::max();
  const auto values = static_cast<std::size_t>(count);
  return values > most / value_size ? most : values * value_size;
}

}  // namespace

DeviceMemory::DeviceMemory(MeshExecutor executor, std::int64_t count, std::size_t value_size,
                           std::string name)
    : executor_(std::move(executor)),
      name_(std::move(name)),
      value_size_(value_size),
      bytes_(byte_count(count, value_size)),
      data_(backend_of(executor_).allocate(bytes_, name_)) {}

DeviceMemory::DeviceMemory(DeviceMemory&& other) noexcept
    : executor_(std::move(other.executor_)),
      name_(std::move(other.name_)),
      value_size_(other.value_size_),
      bytes_(std::exchange(other.bytes_, 0)),
      data_(std::exchange(other.data_, nullptr)) {}

DeviceMemory& DeviceMemory::operator=(DeviceMemory&& other) noexcept {
  std::swap(executor_, other.executor_);
  std::swap(name_, other.name_);
  std::swap(value_size_, other.value_size_);
  std::swap(bytes_, other.bytes_);
  std::swap(data_, other.data_);
  return *this;
}

DeviceMemory::~DeviceMemory() {
  if (data_ != nullptr) backend_of(executor_).release(data_);
}

void DeviceMemory::require_size(const char* operation, std::size_t bytes) const {
  if (bytes == bytes_) return;
  throw InputError(fmt::format("DeviceArray::{}: \"{}\" has {} values, but {} were given.",
                               operation, name_, bytes_ / value_size_, bytes / value_size_));
}

void DeviceMemory::upload(const void* host, std::size_t bytes) {
  require_size("assign", bytes);
  backend_of(executor_).copy(data_, host, bytes_, CopyDirection::to_device);
  executor_.wait();
}

void DeviceMemory::download(void* host) const {
  backend_of(executor_).copy(host, data_, bytes_, CopyDirection::to_host);
  executor_.wait();
}

void DeviceMemory::copy_from(const DeviceMemory& other) {
  require_size("copy_from", other.bytes_);
  if (data_ == other.data_) return;
  if (&backend_of(executor_) == &backend_of(other.executor_)) {
    return backend_of(executor_).copy(data_, other.data_, bytes_, CopyDirection::within_device);
  }
  std::vector<std::byte> staged(bytes_);
  other.download(staged.data());
  upload(staged.data(), bytes_);
}

void require_on_host(const MeshExecutor& executor, const std::string& name) {
  if (runs_on_cpu(executor)) return;
  throw DeviceError(fmt::format(
      "\"{}\" is in the memory of {}, which host code cannot reach. Copy it with to_host(), or use "
      "its view() in a kernel.",
      name, executor.device().name));
}

}  // namespace meshwave::detail
