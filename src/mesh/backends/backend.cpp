// The counting and checking that all back ends share.

#include <array>

#include <fmt/core.h>

#include <meshwave/mesh/backends/backend.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {

void* Backend::allocate(std::size_t bytes, const std::string& name) {
  if (bytes == 0) return nullptr;
  // An operating system may promise more than it has, and kill the program later.
  void* memory = bytes <= info_.memory_bytes ? do_allocate(bytes, name) : nullptr;
  if (memory == nullptr) {
    throw OutOfMemory(fmt::format(
        "{} cannot give {} for \"{}\"; it has {} in all. Use a smaller mesh or single precision.",
        info_.name, describe_bytes(bytes), name, describe_bytes(info_.memory_bytes)));
  }
  ++allocations_;
  return memory;
}

void Backend::copy(void* to, const void* from, std::size_t bytes, CopyDirection direction) {
  if (bytes == 0) return;
  ++copies_;
  do_copy(to, from, bytes, direction);
}

void Backend::wait() {
  ++waits_;
  do_wait();
}

void Backend::launch(const KernelCall& call, const LaunchPlan& plan) {
  if (plan.empty()) return;
  do_launch(call, plan);
  launches_.fetch_add(plan.part_count(), std::memory_order_relaxed);
}

std::string describe_bytes(std::size_t bytes) {
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  if (bytes < 1024) return fmt::format("{} bytes", bytes);
  double amount = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; amount >= 1024; ++unit) amount /= 1024;
  return fmt::format("{:.1f} {}", amount, units.at(unit));
}

void refuse_shared_memory(std::int64_t wanted, std::int64_t declared) {
  throw LaunchError(
      fmt::format("A block takes {} bytes of shared memory, but its kernel declared {}. Raise its "
                  "shared_memory() or static_shared_bytes.",
                  wanted, declared));
}

void refuse_flat_box() {
  throw LaunchError(
      "A block asks for its box, but its kernel declares no halo(), so on a GPU its points need "
      "not form one. Give the kernel a halo(), even one of no layers.");
}

}  // namespace meshwave::detail
