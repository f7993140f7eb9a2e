#include <algorithm>
#include <array>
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
  struct Value {
    Code code;
    Op op = Op::copy;
    /// For Code::compute, other values.
    std::array<int, 3> operands{};
    double literal = 0;
    int depth = 0;

    std::span<const int> inputs() const {
      return std::span(operands).first(code == Code::compute ? arity(op) : 0);
    }
  };

  Traced add(Value value) {
    const auto [entry, is_new] = known_.try_emplace(
        {value.code, value.op, value.operands, std::bit_cast<std::uint64_t>(value.literal)},
        values.size());
    for (const int input : value.inputs()) {
      value.depth = std::max(value.depth, values[input].depth + 1);
    }
    if (is_new) values.push_back(value);
    Traced traced;
    traced.tracer = this;
    traced.id = entry->second;
    return traced;
  }

  int id_of(const Traced& value) {
    return value.tracer != nullptr ? value.id
                                   : add({.code = Code::literal, .literal = value.literal}).id;
  }

  std::vector<Value> values;
  std::vector<int> outputs;
  std::vector<Use> uses;

 private:
  std::map<std::tuple<Code, Op, std::array<int, 3>, std::uint64_t>, int> known_;
};

namespace {

std::uint8_t narrow(int value) { return static_cast<std::uint8_t>(value); }

class ProgramWriter {
 public:
  ProgramWriter(const Tracer& tracer, int numbers)
      : tracer_(tracer),
        readers_(tracer.values.size()),
        operand_of_(tracer.values.size(), -1),
        numbers_(numbers) {}

  Program write() && {
    // An output counts as a reader that never comes, which keeps its register to the end.
    for (const int output : tracer_.outputs) count_reader(output);
    for (const int output : tracer_.outputs) {
      const int i = program_.output_count++;
      program_.outputs[i] = narrow(emit(output));
      program_.uses[i] = tracer_.uses[i];
    }
    return program_;
  }

 private:
  void count_reader(int id) {
    if (readers_[id]++ > 0) return;
    for (const int input : tracer_.values[id].inputs()) count_reader(input);
  }

  int emit(int id) {
    if (operand_of_[id] >= 0) return operand_of_[id];
    const Tracer::Value& value = tracer_.values[id];
    return operand_of_[id] = value.code == Code::number    ? first_number + value.operands[0]
                             : value.code == Code::literal ? add_literal(value.literal)
                                                           : add_instruction(value);
  }

  int add_literal(double literal) {
    if (numbers_ == most_numbers) refuse_statement("numbers", most_numbers);
    program_.numbers[numbers_] = literal;
    return first_number + numbers_++;
  }

  int add_instruction(const Tracer::Value& value) {
    // The deepest first, so that few others wait in registers.
    std::vector<int> inputs(value.inputs().begin(), value.inputs().end());
    std::ranges::sort(inputs, std::greater(), [&](int id) { return tracer_.values[id].depth; });
    for (const int input : inputs) emit(input);

    std::array<int, 3> operands = value.operands;
    for (std::size_t i = 0; i < inputs.size(); ++i) operands.at(i) = read(value.operands.at(i));
    if (program_.length == most_instructions) refuse_statement("operations", most_instructions);
    const int result = take_register();
    program_.code[program_.length++] = {value.code,          value.op,
                                        narrow(result),      narrow(operands[0]),
                                        narrow(operands[1]), narrow(operands[2])};
    return result;
  }

  int read(int id) {
    const int operand = operand_of_[id];
    if (--readers_[id] == 0 && operand < first_number) free_registers_.push_back(operand);
    return operand;
  }

  int take_register() {
    if (free_registers_.empty()) {
      if (program_.registers == first_number) refuse_statement("values at once", first_number);
      return program_.registers++;
    }
    const int taken = free_registers_.back();
    free_registers_.pop_back();
    return taken;
  }

  const Tracer& tracer_;
  std::vector<int> readers_;
  std::vector<int> operand_of_;
  std::vector<int> free_registers_;
  int numbers_;
  Program program_;
};

}  // namespace

Traced trace_leaf(Tracer& tracer, Code code, int a, int b, int c) {
  return tracer.add({.code = code, .operands = {a, b, c}});
}

Traced trace_operation(Op op, const Traced& a, const Traced& b, const Traced& c) {
  Tracer* const tracer = a.tracer != nullptr ? a.tracer : b.tracer != nullptr ? b.tracer : c.tracer;
  if (tracer == nullptr) return Traced(evaluate(op, a.literal, b.literal, c.literal));
  return tracer->add({Code::compute, op, {tracer->id_of(a), tracer->id_of(b), tracer->id_of(c)}});
}

void trace_output(Tracer& tracer, Use use, const Traced& value) {
  tracer.outputs.push_back(tracer.id_of(value));
  tracer.uses.push_back(use);
}

Program compile(void (*trace)(Tracer&), const Contents& contents) {
  if (contents.numbers > most_numbers) refuse_statement("numbers", most_numbers);
  if (contents.fields > most_mentions) refuse_statement("mentions of fields", most_mentions);
  Tracer tracer;
  trace(tracer);
  return ProgramWriter(tracer, contents.numbers).write();
}

void refuse_statement(const char* what, int limit) {
  throw InputError(fmt::format(
      "An expression of fields has more than {} {}, which is the limit of the GPU's interpreter. "
      "Split it into two statements.",
      limit, what));
}

}  // namespace meshwave::detail::fused
