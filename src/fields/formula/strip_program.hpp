// The bytecode of a pass as a CPU runs it.

#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <meshwave/fields/formula/native_loops.hpp>

namespace meshwave::detail {

/// A program whose stretches of plain arithmetic are native loops, where the machine has those.
///
/// Each operation is rounded the same way wherever it stands, so joining programs changes no bits.
struct StripProgram {
  /// A register holds a run of so many bytes.
  static constexpr int run_bytes = 2048;
  /// From one to the next. The extra line keeps equal places of all out of one cache set.
  static constexpr int register_bytes = run_bytes + 64;

  /// Instructions to interpret, and then the loop of the stage's own index, if there is one. That
  /// loop's pointers are the registers.
  struct Stage {
    std::vector<Instruction> code{};
    /// The registers whose own memory the loop fills.
    std::vector<int> results{};
    /// Reductions for which it leaves one vector of sums in the register b.
    std::vector<Instruction> sums{};
  };

  /// The address of each array that is sure to stay there in the order of the pass, and else 0.
  using Addresses = std::vector<std::intptr_t>;

  StripProgram() = default;
  StripProgram(const Bytecode& bytecode, const Addresses& addresses, Simd simd,
               std::size_t real_size);

  std::vector<Stage> stages;
  NativeLoops loops;
  int registers = 0;
  /// If not, they only point at arrays and channels, and a run may have any length.
  bool fills_registers = true;
};

}  // namespace meshwave::detail
