// Gathers a program's arithmetic into loops, and allots its registers afresh.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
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

/// Whether it loads or stores an array whose address is known.
bool is_direct(const Instruction& i, const StripProgram::Addresses& addresses) {
  return (i.code == Code::load || i.code == Code::store) && addresses[i.a] != 0;
}

/// Loads go before the loop that they would interrupt, and searches for extremes after it. A sum is
/// always in a loop, so that its terms are added in one order in any program.
std::vector<StageDraft> draft_stages(const std::vector<PendingInstruction>& values,
                                     const StripProgram::Addresses& addresses) {
  // More would push each other's lines out of the first cache, or fall out of that of instructions.
  constexpr int most_streams = 64;
  constexpr std::size_t most_operations = 256;
  std::vector<StageDraft> drafts(1);
  std::vector<int> extremes;
  int streams = 0;
  int sums = 0;
  const auto end_loop = [&] {
    if (!drafts.back().in_loop.empty()) drafts.push_back({std::exchange(extremes, {})});
    streams = sums = 0;
  };
  for (int index = 0; index < std::ssize(values); ++index) {
    const Instruction& i = values[index].instruction;
    const bool has_loop = !drafts.back().in_loop.empty();
    const bool is_sum = i.code == Code::reduce && i.op == Op::add;
    const bool is_dense_store =
        i.code == Code::store_channel || (i.code == Code::store && is_direct(i, addresses));
    if (i.code == Code::compute ? NativeLoops::can_do(i.op)
                                : is_sum || (is_dense_store && has_loop)) {
      drafts.back().in_loop.push_back(index);
    } else if (i.code == Code::reduce && has_loop) {
      extremes.push_back(index);
    } else {
      if (!values[index].operands.empty()) end_loop();
      drafts.back().interpreted.push_back(index);
    }
    streams += i.code == Code::compute ? 0 : 1;
    sums += is_sum ? 1 : 0;
    if (streams >= most_streams || sums == NativeLoops::most_sums ||
        drafts.back().in_loop.size() == most_operations)
      end_loop();
  }
  end_loop();
  return drafts;
}

/// Only the values that enter or leave a loop take registers, and not those that it loads directly.
class StageWriter {
 public:
  StageWriter(const std::vector<PendingInstruction>& values,
              const StripProgram::Addresses& addresses)
      : values_(values),
        addresses_(addresses),
        uses_left_(values.size()),
        register_of_(values.size()) {
    const std::vector<StageDraft> drafts = draft_stages(values, addresses);
    const auto count_uses = [&](const std::vector<int>& indices, bool are_in_loop) {
      for (const int index : indices) {
        for (const int value : values[index].operands) {
          if (value >= 0 && !(are_in_loop && is_direct_load(value))) ++uses_left_[value];
        }
      }
    };
    for (const StageDraft& draft : drafts) {
      count_uses(draft.interpreted, false);
      count_uses(draft.in_loop, true);
    }
    for (const StageDraft& draft : drafts) {
      stages.emplace_back();
      for (const int index : draft.interpreted) {
        if (uses_left_[index] > 0 || !is_direct_load(index)) interpret(index);
      }
      if (!draft.in_loop.empty()) add_loop(draft.in_loop);
    }
  }

  std::vector<StripProgram::Stage> stages;
  std::vector<NativeLoops::Body> bodies;
  int registers = 0;

 private:
  bool is_direct_load(int value) const {
    const Instruction& i = values_[value].instruction;
    return i.code == Code::load && is_direct(i, addresses_);
  }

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

  /// A register that points at an array or a channel while this stage's loop runs.
  std::uint16_t point_at(Instruction i, Code load) {
    i.code = load;
    i.result = done_with_.emplace_back(take_register());
    stages.back().code.push_back(i);
    return i.result;
  }

  /// A loop's access of an array. Arrays that are near enough to each other share a pointer.
  Instruction access_array(const Instruction& i) {
    constexpr std::intptr_t reach = std::intptr_t{1} << 30;
    for (const auto& [pointer, address] : anchors_) {
      if (const std::intptr_t offset = addresses_[i.a] - address; std::abs(offset) < reach)
        return {.code = i.code, .a = pointer, .b = static_cast<std::int32_t>(offset)};
    }
    return {.code = i.code,
            .a = anchors_.emplace_back(point_at(i, Code::load), addresses_[i.a]).first};
  }

  /// A loop's access of a register's own memory. All of those share a pointer too.
  Instruction access_result(Code code, int own) {
    std::vector<int>& results = stages.back().results;
    results.push_back(own);
    return {.code = code, .a = results[0], .b = (own - results[0]) * StripProgram::register_bytes};
  }

  void add_loop(const std::vector<int>& indices) {
    NativeLoops::Body& body = bodies.emplace_back();
    std::map<int, int> step_of;
    const auto add = [&](const Instruction& i, std::vector<int> operands) {
      body.push_back({i, std::move(operands)});
      return static_cast<int>(body.size()) - 1;
    };
    for (const int index : indices) {
      for (const int value : values_[index].operands) {
        if (value < 0) continue;
        const bool enters = !std::ranges::binary_search(indices, value);
        if (enters && !step_of.contains(value)) {
          step_of[value] =
              add(is_direct_load(value) ? access_array(values_[value].instruction)
                                        : Instruction{.code = Code::load, .a = register_of_[value]},
                  {});
        }
        if (!is_direct_load(value) && --uses_left_[value] == 0 && enters)
          done_with_.push_back(register_of_[value]);
      }
    }
    for (const int index : indices) {
      auto [i, operands] = values_[index];
      for (int& operand : operands) operand = operand < 0 ? operand : step_of.at(operand);
      if (i.code == Code::compute) {
        step_of[index] = add(i, operands);
        if (uses_left_[index] == 0) continue;
        add(access_result(Code::store, register_of_[index] = take_register()), {step_of[index]});
      } else if (i.code == Code::reduce) {
        i.b = done_with_.emplace_back(take_register());
        stages.back().sums.push_back(i);
        add(access_result(Code::reduce, i.b), operands);
      } else if (i.code == Code::store) {
        add(access_array(i), operands);
      } else {
        add({.code = Code::store, .a = point_at(i, Code::load_channel)}, operands);
      }
    }
    free_.insert(free_.end(), done_with_.begin(), done_with_.end());
    done_with_.clear();
    anchors_.clear();
  }

  const std::vector<PendingInstruction>& values_;
  const StripProgram::Addresses& addresses_;
  std::vector<int> uses_left_;
  std::vector<std::uint16_t> register_of_;
  std::vector<std::uint16_t> free_;
  /// Of the loop in hand: the registers that are free after it, and those that point at arrays.
  std::vector<std::uint16_t> done_with_;
  std::vector<std::pair<int, std::intptr_t>> anchors_;
};

}  // namespace

StripProgram::StripProgram(const Bytecode& bytecode, const Addresses& addresses, Simd simd,
                           std::size_t real_size)
    : stages{{bytecode.code}}, registers(bytecode.registers) {
  if (!NativeLoops::suit(simd)) return;
  const std::vector<PendingInstruction> values = values_in(bytecode);
  StageWriter written(values, addresses);
  if (written.registers > std::numeric_limits<std::uint16_t>::max()) return;
  loops = NativeLoops(written.bodies, real_size);
  if (loops.size() == 0) return;
  stages = std::move(written.stages);
  registers = written.registers;
  const auto only_points = [&](const Instruction& i) {
    return i.code == Code::load_channel || (i.code == Code::load && is_direct(i, addresses));
  };
  fills_registers = std::ranges::any_of(stages, [&](const Stage& stage) {
    return !stage.results.empty() || !std::ranges::all_of(stage.code, only_points);
  });
}

}  // namespace meshwave::detail
