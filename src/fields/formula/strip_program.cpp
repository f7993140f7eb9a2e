// Gathers a program's arithmetic into loops, and allots its registers afresh.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <utility>

#include <meshwave/fields/formula/strip_program.hpp>

namespace meshwave::detail {
namespace {

/// Calls `visit` with each member of an instruction that is an operand.
void each_operand(Instruction& i, const auto& visit) {
  const int count = i.code == Code::compute ? arity(i.op) : i.code >= Code::store ? 1 : 0;
  if (count > 1) visit(i.a);
  if (count > 0) visit(i.b);
  if (count > 2) visit(i.c);
  if (count > 3) visit(i.d);
}

/// The instructions as they were before they had registers.
std::vector<PendingInstruction> values_in(const Bytecode& bytecode) {
  std::vector<PendingInstruction> values;
  std::vector<int> held(bytecode.registers);
  for (const Instruction& i : bytecode.code) {
    PendingInstruction value{i};
    each_operand(value.instruction, [&](int r) { value.operands.push_back(r < 0 ? r : held[r]); });
    if (i.code < Code::store) held[i.result] = static_cast<int>(values.size());
    values.push_back(std::move(value));
  }
  return values;
}

/// The instructions of a stage, by their indices.
struct StageDraft {
  std::vector<int> interpreted{};
  std::vector<int> in_loop{};
};

/// Loads go before the loop that they would interrupt, and reductions after it.
std::vector<StageDraft> draft_stages(const std::vector<PendingInstruction>& values,
                                     const std::vector<bool>& is_dense) {
  // More would push each other's lines out of the first cache.
  constexpr int most_streams = 64;
  std::vector<StageDraft> drafts(1);
  std::vector<int> reductions;
  int streams = 0;
  const auto end_loop = [&] {
    if (!drafts.back().in_loop.empty()) drafts.push_back({std::exchange(reductions, {})});
    streams = 0;
  };
  for (int index = 0; index < std::ssize(values); ++index) {
    const Instruction& i = values[index].instruction;
    const bool has_loop = !drafts.back().in_loop.empty();
    const bool is_dense_store =
        i.code == Code::store_channel || (i.code == Code::store && is_dense[i.a]);
    if (i.code == Code::compute ? NativeLoops::can_do(i.op) : is_dense_store && has_loop) {
      drafts.back().in_loop.push_back(index);
    } else if (i.code == Code::reduce && has_loop) {
      reductions.push_back(index);
    } else {
      if (!values[index].operands.empty()) end_loop();
      drafts.back().interpreted.push_back(index);
    }
    streams += i.code == Code::compute ? 0 : 1;
    if (streams >= most_streams || drafts.back().in_loop.size() == NativeLoops::most_operations)
      end_loop();
  }
  end_loop();
  return drafts;
}

/// Only the values that enter or leave a loop take registers.
class StageWriter {
 public:
  StageWriter(const std::vector<PendingInstruction>& values, const std::vector<StageDraft>& drafts)
      : values_(values), uses_left_(values.size()), register_of_(values.size()) {
    for (const PendingInstruction& value : values) {
      for (const int operand : value.operands) {
        if (operand >= 0) ++uses_left_[operand];
      }
    }
    for (const StageDraft& draft : drafts) {
      stages.emplace_back();
      for (const int index : draft.interpreted) interpret(index);
      if (!draft.in_loop.empty()) add_loop(draft.in_loop);
    }
  }

  std::vector<StripProgram::Stage> stages;
  std::vector<NativeLoops::Body> bodies;
  int registers = 0;

 private:
  std::uint16_t take_register() {
    if (free_.empty()) return static_cast<std::uint16_t>(registers++);
    const std::uint16_t taken = free_.back();
    free_.pop_back();
    return taken;
  }

  void interpret(int index) {
    Instruction i = values_[index].instruction;
    auto next = values_[index].operands.begin();
    each_operand(i, [&](auto& operand) {
      const int value = *next++;
      if (value < 0) return;
      operand = register_of_[value];
      if (--uses_left_[value] == 0) free_.push_back(register_of_[value]);
    });
    if (i.code < Code::store) i.result = register_of_[index] = take_register();
    stages.back().code.push_back(i);
  }

  void add_loop(const std::vector<int>& indices) {
    NativeLoops::Body& body = bodies.emplace_back();
    std::map<int, int> step_of;
    std::vector<std::uint16_t> done_with;
    const auto add = [&](const Instruction& i, std::vector<int> operands) {
      body.push_back({i, std::move(operands)});
      return static_cast<int>(body.size()) - 1;
    };
    for (const int index : indices) {
      for (const int value : values_[index].operands) {
        if (value < 0) continue;
        const bool enters = !std::ranges::binary_search(indices, value);
        if (enters && !step_of.contains(value))
          step_of[value] = add({.code = Code::load, .a = register_of_[value]}, {});
        if (--uses_left_[value] == 0 && enters) done_with.push_back(register_of_[value]);
      }
    }
    for (const int index : indices) {
      auto [i, operands] = values_[index];
      for (int& operand : operands) operand = operand < 0 ? operand : step_of.at(operand);
      if (i.code == Code::compute) {
        step_of[index] = add(i, operands);
        if (uses_left_[index] == 0) continue;
        stages.back().results.push_back(register_of_[index] = take_register());
        add({.code = Code::store, .a = register_of_[index]}, {step_of[index]});
      } else {
        // A load points a register at the memory.
        i.code = i.code == Code::store ? Code::load : Code::load_channel;
        i.result = done_with.emplace_back(take_register());
        stages.back().code.push_back(i);
        add({.code = Code::store, .a = i.result}, operands);
      }
    }
    free_.insert(free_.end(), done_with.begin(), done_with.end());
  }

  const std::vector<PendingInstruction>& values_;
  std::vector<int> uses_left_;
  std::vector<std::uint16_t> register_of_;
  std::vector<std::uint16_t> free_;
};

}  // namespace

StripProgram::StripProgram(const Bytecode& bytecode, const std::vector<bool>& is_dense, Simd simd,
                           std::size_t real_size)
    : stages{{bytecode.code}}, registers(bytecode.registers) {
  if (!NativeLoops::suit(simd)) return;
  const std::vector<PendingInstruction> values = values_in(bytecode);
  StageWriter written(values, draft_stages(values, is_dense));
  if (written.registers > std::numeric_limits<std::uint16_t>::max()) return;
  loops = NativeLoops(written.bodies, real_size);
  if (loops.size() == 0) return;
  stages = std::move(written.stages);
  registers = written.registers;
  const auto only_points = [&](const Instruction& i) {
    return i.code == Code::load_channel || (i.code == Code::load && is_dense[i.a]);
  };
  fills_registers = std::ranges::any_of(stages, [&](const Stage& stage) {
    return !stage.results.empty() || !std::ranges::all_of(stage.code, only_points);
  });
}

}  // namespace meshwave::detail
