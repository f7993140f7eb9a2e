#pragma once

#include <optional>
#include <vector>

#include <meshwave/fields/formula/location.hpp>

namespace meshwave::detail {

/// An instruction that has no registers yet.
struct Step {
  Instruction instruction;
  /// Each is the index of the step that makes it, or ~scalar.
  std::vector<int> operands{};
  /// What it loads or stores.
  std::optional<Location> location{};
};

/// Writes a program's code: the `steps` in order, with each of the `outputs` at the first place
/// where it overwrites nothing that was loaded and is still in use.
/// @throws InputError if that needs more registers than an Instruction can name.
void allocate_registers(const std::vector<Step>& steps, const std::vector<Step>& outputs,
                        Program& program);

}  // namespace meshwave::detail
