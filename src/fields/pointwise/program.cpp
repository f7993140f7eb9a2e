// Turns a traced statement into bytecode.

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>
#include <vector>

#include <fmt/core.h>

#include <meshwave/fields/pointwise/program.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail::fused {

/// The values of a statement, each once. Nothing is simplified, so that infinities and NaN fare as
/// they do in compiled code.
class Tracer {
 public:
  explicit Tracer(int numbers) : numbers_(numbers) {}

  int add(const PendingInstruction& value) {
    const Instruction& i = value.instruction;
    const auto [entry, is_new] =
        known_.try_emplace({i.code, i.op, i.a, i.c, value.operands}, values_.size());
    if (!is_new) return entry->second;
    int depth = 0;
    for (const int operand : value.operands) depth = std::max(depth, depth_of(operand) + 1);
    depths_.push_back(depth);
    values_.push_back(value);
    return entry->second;
  }

  /// The literals that are used get their places in program().
  int add_literal(double value) {
    const auto bits = [](double each) { return std::bit_cast<std::uint64_t>(each); };
    const auto place = std::ranges::find(literals_, bits(value), bits) - literals_.begin();
    if (place == std::ssize(literals_)) literals_.push_back(value);
    return ~static_cast<int>(numbers_ + place);
  }

  void add_output(Use use, int operand) {
    program_.uses[program_.output_count] = use;
    outputs_.push_back(add({{.code = Code::store, .a = program_.output_count++}, {operand}}));
  }

  Program program() && {
    is_placed_.resize(values_.size());
    // A target may be an operand, so neither of its parts is stored until both are known.
    for (const int output : outputs_) {
      if (program_.uses[0] == Use::store) place(values_[output].operands[0]);
    }
    for (const int output : outputs_) place(output);
    if (std::ssize(order_) - program_.output_count > most_instructions)
      refuse_statement("operations", most_instructions);
    const Bytecode bytecode = allocate_registers(values_, order_);
    if (bytecode.registers > most_registers) refuse_statement("values at once", most_registers);
    program_.registers = bytecode.registers;
    const auto narrow = [](int operand) { return static_cast<std::int8_t>(operand); };
    for (const Instruction& i : bytecode.code) {
      program_.code[program_.length++] = {i.code,      i.op,        narrow(i.result),
                                          narrow(i.a), narrow(i.b), narrow(i.c)};
    }
    return program_;
  }

 private:
  int depth_of(int operand) const { return operand < 0 ? -1 : depths_[operand]; }

  void place(int index) {
    if (index < 0 || is_placed_[index]) return;
    is_placed_[index] = true;
    // The deepest first, so that few others wait in registers.
    std::vector<int> operands = values_[index].operands;
    std::ranges::sort(operands, std::greater(), [&](int each) { return depth_of(each); });
    for (const int operand : operands) place(operand);
    for (int& operand : values_[index].operands) {
      if (~operand >= numbers_) operand = ~place_of_literal(~operand - numbers_);
    }
    order_.push_back(index);
  }

  int place_of_literal(int literal) {
    const int place = places_.try_emplace(literal, numbers_ + places_.size()).first->second;
    if (place == most_numbers) refuse_statement("numbers", most_numbers);
    program_.numbers[place] = literals_[literal];
    return place;
  }

  int numbers_;
  std::vector<double> literals_;
  std::map<int, int> places_;
  std::vector<PendingInstruction> values_;
  std::vector<int> depths_;
  std::map<std::tuple<Code, Op, int, int, std::vector<int>>, int> known_;
  std::vector<int> outputs_;
  std::vector<bool> is_placed_;
  std::vector<int> order_;
  Program program_;
};

Traced trace_literal(Tracer& tracer, double value) { return {&tracer, tracer.add_literal(value)}; }

Traced trace(Tracer& tracer, const Instruction& instruction, std::initializer_list<int> operands) {
  return {&tracer, tracer.add({instruction, operands})};
}

void trace_output(Tracer& tracer, Use use, const Traced& value) {
  tracer.add_output(use, value.operand);
}

Program compile(void (*write_down)(Tracer&), const Contents& contents) {
  if (contents.numbers > most_numbers) refuse_statement("numbers", most_numbers);
  if (contents.fields > most_mentions) refuse_statement("mentions of fields", most_mentions);
  Tracer tracer(contents.numbers);
  write_down(tracer);
  return std::move(tracer).program();
}

void refuse_statement(const char* what, int limit) {
  throw InputError(fmt::format(
      "An expression of fields has more than {} {}, which is the limit of the GPU's interpreter. "
      "Split it into two statements.",
      limit, what));
}

}  // namespace meshwave::detail::fused
