#pragma once

#include <cstdint>

#include <meshwave/fields/formula/thread_machine.hpp>
#include <meshwave/fields/formula/thread_setup.hpp>
#include <meshwave/mesh/backends/kernel_entry.hpp>

namespace meshwave::detail {

/// The share of a layout that the first of so many lanes takes, cut across its slowest axis.
constexpr Extents first_share(Extents n, int lanes) {
  std::int64_t& slowest = n.z > 1 ? n.z : n.y > 1 ? n.y : n.x;
  slowest = ceil_div(slowest, lanes);
  return n;
}

/// All the work between two transforms, as one kernel. Registers that a program picks by number
/// cannot be the hardware's, so they are in shared memory, which unlike a stack stays on the chip.
template <class Real, int Lanes>
struct RunProgram {
  using Machine = ThreadMachine<Real, Lanes>;
  static constexpr const char* name = "formula";
  static constexpr bool precompiled = true;
  static constexpr bool gpu_only = true;
  static constexpr bool tunable = true;
  ProgramRef<Real> program;
  Channels<Real> channels;
  ThreadSetup<Real> setup;
  Unflatten place_of{program.layout.extents};
  /// Launch over this.
  Extents share = first_share(program.layout.extents, Lanes);
  std::int64_t gap = share.count();

  SharedMemory shared_memory() const {
    const int seats = setup.seats;
    return {.per_block = seats * bytes_per_seat(), .per_thread = seats == 0 ? bytes_per_seat() : 0};
  }
  std::int64_t bytes_per_seat() const {
    return std::int64_t{sizeof(Real)} * Lanes * program.registers;
  }

  template <class Block>
  MESHWAVE_HOST_DEVICE void operator()(Block& block) const {
    const int group = setup.seats != 0 ? setup.seats : block.threads();
    auto* const file =
        block.template shared_array<LanePair<Real>>(group * Machine::pairs * program.registers)
            .data();
    for (int first = 0; first < block.threads(); first += group) {
      block.thread_phase([&](int thread) {
        if (thread < first || thread >= first + group) return;
        // A program wants ranks, and going by way of points would cost more than a short one does.
        for (std::int64_t rank = block.index() * block.threads() + thread; rank < gap;
             rank += block.count() * block.threads()) {
          Machine machine(program, channels, place_of, file + (thread - first), group, rank, gap);
          MESHWAVE_KEEP_DEVICE_LOOP
          for (int i = 0; i < setup.source_count; ++i) machine.prefetch(setup.sources[i]);
          if (setup.reads_even_tables) machine.find_even_ranks();
          machine.run();
        }
      });
    }
  }
};

/// Calls `use` with the kernel that the setup asks for.
template <class Real, class Use>
auto with_kernel(const ProgramRef<Real>& program, const Channels<Real>& channels,
                 const ThreadSetup<Real>& setup, const Use& use) {
  if (setup.is_quick) return use(RunProgram<Real, quick_lanes>{program, channels, setup});
  return use(RunProgram<Real, usual_lanes>{program, channels, setup});
}

}  // namespace meshwave::detail
