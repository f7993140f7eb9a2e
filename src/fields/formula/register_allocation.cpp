#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>

#include <meshwave/fields/formula/register_allocation.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {
namespace {

constexpr int no_result = -1;

/// A step, and the index by which others name its result.
struct Placed {
  const Step* step;
  int result;
};

std::vector<Placed> interleave(const std::vector<Step>& steps, const std::vector<Step>& outputs) {
  std::map<Location, int> busy_until;
  for (int i = 0; i < std::ssize(steps); ++i) {
    for (const int operand : steps[i].operands) {
      if (operand >= 0 && steps[operand].location) busy_until[*steps[operand].location] = i;
    }
  }
  std::multimap<int, const Step*> outputs_after;
  for (const Step& output : outputs) {
    outputs_after.emplace(std::max(output.operands[0], busy_until[*output.location]), &output);
  }

  std::vector<Placed> order;
  for (int i = 0; i < std::ssize(steps); ++i) {
    order.push_back({&steps[i], i});
    const auto [first, end] = outputs_after.equal_range(i);
    for (auto output = first; output != end; ++output) order.push_back({output->second, no_result});
  }
  return order;
}

/// A lone operand is b.
void set_operand(Instruction& instruction, std::size_t which, std::size_t count, int value) {
  if (count == 1 || which == 1) {
    instruction.b = value;
  } else if (which == 0) {
    instruction.a = value;
  } else {
    (which == 2 ? instruction.c : instruction.d) = static_cast<std::uint16_t>(value);
  }
}

}  // namespace

void allocate_registers(const std::vector<Step>& steps, const std::vector<Step>& outputs,
                        Program& program) {
  const std::vector<Placed> order = interleave(steps, outputs);
  std::vector<int> uses_left(steps.size());
  for (const auto [step, result] : order) {
    for (const int operand : step->operands) {
      if (operand >= 0) ++uses_left[operand];
    }
  }

  std::vector<std::uint16_t> register_of(steps.size());
  std::vector<std::uint16_t> free;
  for (const auto [step, result] : order) {
    Instruction& instruction = program.code.emplace_back(step->instruction);
    for (std::size_t i = 0; i < step->operands.size(); ++i) {
      const int operand = step->operands[i];
      set_operand(instruction, i, step->operands.size(),
                  operand < 0 ? operand : register_of[operand]);
      if (operand >= 0 && --uses_left[operand] == 0) free.push_back(register_of[operand]);
    }
    if (result == no_result) continue;
    if (free.empty()) {
      if (program.registers > std::numeric_limits<std::uint16_t>::max()) {
        throw InputError("The formulas keep over 65536 values at once. Shorten them.");
      }
      free.push_back(static_cast<std::uint16_t>(program.registers++));
    }
    instruction.result = register_of[result] = free.back();
    free.pop_back();
  }
}

}  // namespace meshwave::detail
