// The bytecode of a pass as a CPU runs it.

#pragma once

#include <cstddef>
#include <vector>

#include <meshwave/fields/formula/native_loops.hpp>

namespace meshwave::detail {

/// A program whose stretches of plain arithmetic are native loops, where the machine has those.
///
/// Each operation is rounded the same way wherever it stands, so joining programs changes no bits.
struct StripProgram {
  /// Instructions to interpret, and then the loop of the stage's own index, if there is one. That
  /// loop's streams are the registers.
  struct Stage {
    std::vector<Instruction> code{};
    /// The registers whose own memory the loop fills.
    std::vector<int> results{};
  };

  StripProgram() = default;
  /// `is_dense` says of each array whether it is sure to be in the order of the pass.
  StripProgram(const Bytecode& bytecode, const std::vector<bool>& is_dense, Simd simd,
               std::size_t real_size);

  std::vector<Stage> stages;
  NativeLoops loops;
  int registers = 0;
  /// If not, they only point at arrays and channels, and a run may have any length.
  bool fills_registers = true;
};

}  // namespace meshwave::detail
