// Reductions of some of the points, and how a block makes them.

#pragma once

#include <cmath>
#include <cstdint>

#include <meshwave/fields/pointwise/functions.hpp>
#include <meshwave/mesh/backends/kernel_entry.hpp>

namespace meshwave::detail {
namespace fused {

/// What becomes of one real output of a statement. All reductions are made of the last three.
enum class Use : std::uint8_t { store, sum, max, placed_max };

/// The most real outputs of a statement.
constexpr int most_outputs = 16;

/// A reduction of some of the points.
struct PartialReduction {
  double value;
  /// For placed_max, the point's index in the whole mesh, which a double holds exactly.
  double index;
};

MESHWAVE_HOST_DEVICE inline PartialReduction empty_reduction(Use use) {
  return {use == Use::sum ? 0 : -HUGE_VAL, HUGE_VAL};
}

/// NaN counts as the greatest value, and of equal values the first point's wins.
MESHWAVE_HOST_DEVICE inline PartialReduction merge(Use use, PartialReduction a,
                                                   PartialReduction b) {
  if (use == Use::sum) return {a.value + b.value, 0};
  if (use == Use::max) return {Maximum::real(a.value, b.value), 0};
  const bool is_tie = a.value == b.value || (math::is_nan(a.value) && math::is_nan(b.value));
  return (is_tie ? a.index < b.index : a.value > b.value || math::is_nan(a.value)) ? a : b;
}

/// Merges `count` partials, each `stride` after the last, in pairs.
PartialReduction merge_partials(Use use, const PartialReduction* partials, std::int64_t count,
                                std::int64_t stride);
/// The same for lanes, a power of two of them, whose indices are those of the first points of
/// pieces of `piece_length`. Spoils the values.
PartialReduction merge_lanes(Use use, double* values, const double* indices, int count,
                             int piece_length);

template <int Count>
struct PartialReductions {
  PartialReduction of[Count];
};

/// The operation for MeshExecutor::reduce, with a kernel that reduces whole blocks by itself. So it
/// only combines the results of ranks.
template <int Count>
struct ByBlocks {
  using Value = PartialReductions<Count>;
  Value identity{};
  Use uses[Count]{};

  /// `use_of(i)` is asked for the first `count` outputs.
  template <class UseOf>
  ByBlocks(int count, UseOf use_of) {
    for (int i = 0; i < count; ++i) {
      uses[i] = use_of(i);
      identity.of[i] = empty_reduction(uses[i]);
    }
  }

  Value operator()(Value a, const Value& b) const {
    for (int i = 0; i < Count; ++i) a.of[i] = merge(uses[i], a.of[i], b.of[i]);
    return a;
  }
};

/// Reduces a block as a GPU does. A Source has count(), use(i) and registers(), and its
/// `emit(p, registers, stride, sink)` calls `sink(i, use, value)` for each output at a point.
template <class Source>
struct ReduceOnThreads {
  static constexpr const char* name = "reduction";
  static constexpr bool precompiled = is_precompiled<Source>;
  static constexpr bool gpu_only = true;
  Source source;

  SharedMemory shared_memory() const {
    return {.per_thread = source.count() * std::int64_t{sizeof(PartialReduction)} +
                          source.registers() * std::int64_t{sizeof(double)}};
  }

  template <class Block, class Value>
  MESHWAVE_HOST_DEVICE void operator()(Block& block, Span<const Value> earlier,
                                       Span<Value> partials) const {
    const int threads = block.threads();
    const int count = source.count();
    const Span<PartialReduction> slots =
        block.template shared_array<PartialReduction>(count * threads);
    double* const file = block.template shared_array<double>(source.registers() * threads).data();
    const auto slot = [&](int i, int t) -> PartialReduction& { return slots[i * threads + t]; };
    const auto add = [&](int i, Use use, int t, PartialReduction more) {
      PartialReduction& partial = slot(i, t);
      partial = merge(use, partial, more);
    };

    block.thread_phase([&](int t) {
      for (int i = 0; i < count; ++i) slot(i, t) = empty_reduction(source.use(i));
    });
    block.point_phase([&](Index p, int t) {
      if (earlier.size() != 0) {
        for (int i = 0; i < count; ++i) add(i, source.use(i), t, earlier[p.x].of[i]);
        return;
      }
      const auto index = static_cast<double>(source.frame().linear_index(p));
      source.emit(p, file + t, threads,
                  [&](int i, Use use, double value) { add(i, use, t, {value, index}); });
    });
    for (int live = threads; live > 1; live = (live + 1) / 2) {
      const int half = (live + 1) / 2;
      block.thread_phase([&](int t) {
        for (int i = 0; i < count && t < live - half; ++i) {
          add(i, source.use(i), t, slot(i, t + half));
        }
      });
    }
    block.thread_phase([&](int t) {
      for (int i = 0; i < count && t == 0; ++i) partials[block.index()].of[i] = slot(i, 0);
    });
  }
};

}  // namespace fused

/// The executor runs the rounds and lends their memory, and the kernel does the rest.
template <int Count, class Kernel>
struct Reduce<fused::ByBlocks<Count>, Kernel> {
  using Value = fused::PartialReductions<Count>;
  static constexpr const char* name = name_of<Kernel>();
  static constexpr bool precompiled = is_precompiled<Kernel>;
  static constexpr bool gpu_only = is_gpu_only<Kernel>;
  Kernel kernel;
  Span<const Value> earlier{};
  Span<Value> partials{};

  Reduce(const fused::ByBlocks<Count>& /*operation*/, const Kernel& blocks) : kernel(blocks) {}

  static KernelConfig config(const DeviceDescription& /*device*/) {
    return {.items_per_thread = 16};
  }
  SharedMemory shared_memory() const { return kernel.shared_memory(); }
  Index halo() const
    requires requires(const Kernel& k) { k.halo(); }
  {
    return kernel.halo();
  }

  template <class Block>
  MESHWAVE_HOST_DEVICE void operator()(Block& block) const {
    kernel(block, earlier, partials);
  }
};

}  // namespace meshwave::detail
