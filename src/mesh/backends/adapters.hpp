#pragma once

#include <meshwave/mesh/backends/kernel_entry.hpp>

// for_each and reduce are block kernels too, so a back end has one kind of launch.

namespace meshwave::detail {

template <class Kernel>
struct EachPoint {
  static constexpr const char* name = name_of<Kernel>();
  static constexpr bool precompiled = is_precompiled<Kernel>;
  static constexpr bool gpu_only = is_gpu_only<Kernel>;
  static constexpr bool scalar = is_scalar<Kernel>;
  static constexpr bool tunable = true;
  Kernel kernel;

  static KernelConfig config(const DeviceDescription& device) {
    return preferred_config<Kernel>(device);
  }

  template <class Block>
  MESHWAVE_HOST_DEVICE void operator()(Block& block) const {
    block.last_phase(kernel);
  }
};

/// Leaves one partial result for each block, by a tree that depends only on the plan.
template <class Operation, class Kernel>
struct Reduce {
  using Value = typename Operation::Value;
  static constexpr const char* name = name_of<Kernel>();
  static constexpr bool precompiled = is_precompiled<Kernel>;
  Operation combine;
  Kernel kernel;
  /// In rounds after the first, these are reduced in place of the kernel's values.
  Span<const Value> earlier{};
  Span<Value> partials{};

  static KernelConfig config(const DeviceDescription& device) {
    KernelConfig config = preferred_config<Kernel>(device);
    // Enough points for each thread that the tree's barriers cost little beside the reading.
    if (config.items_per_thread < 2) config.items_per_thread = 16;
    return config;
  }
  SharedMemory shared_memory() const { return {.per_thread = sizeof(Value)}; }

  template <class Block>
  MESHWAVE_HOST_DEVICE void operator()(Block& block) const {
    const Span<Value> slots = block.template shared_array<Value>(block.threads());
    block.thread_phase([&](int t) { slots[t] = combine.identity; });
    if (earlier.size() == 0) {
      block.point_phase([&](Index p, int t) { slots[t] = combine(slots[t], kernel(p)); });
    } else {
      block.point_phase([&](Index p, int t) { slots[t] = combine(slots[t], earlier[p.x]); });
    }
    for (int live = block.threads(); live > 1; live = (live + 1) / 2) {
      const int half = (live + 1) / 2;
      block.thread_phase([&](int t) {
        if (t < live - half) slots[t] = combine(slots[t], slots[t + half]);
      });
    }
    block.thread_phase([&](int t) {
      if (t == 0) partials[block.index()] = slots[0];
    });
  }
};

}  // namespace meshwave::detail
