#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <optional>

#include <meshwave/fields/formula/assembler.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {
namespace {

using Space = Location::Space;

/// An instruction whose operands are still the indices of the steps that make them, or ~scalar.
struct Step {
  Instruction instruction;
  std::optional<Location> loads_from{};
  /// The last step that uses this one's result.
  int last_use = 0;
};

/// Pointers to the members of an instruction that are operands.
std::vector<std::int32_t*> operands_of(Instruction& i) {
  if (i.code == Code::compute && arity(i.op) == 3) return {&i.a, &i.b, &i.c};
  if (i.code == Code::compute && arity(i.op) == 2) return {&i.a, &i.b};
  const bool takes_b = i.code == Code::compute || i.code == Code::store ||
                       i.code == Code::store_channel || i.code == Code::reduce;
  return takes_b ? std::vector{&i.b} : std::vector<std::int32_t*>{};
}

bool has_result(const Instruction& i) {
  return i.code != Code::store && i.code != Code::store_channel && i.code != Code::reduce;
}

template <class T>
int index_in(std::vector<T>& list, const T& item) {
  const auto index = std::ranges::find(list, item) - list.begin();
  if (index == std::ssize(list)) list.push_back(item);
  return static_cast<int>(index);
}

class Assembler {
 public:
  Assembler(const Graph& graph, const PassTask& task) : graph_(graph), task_(task) {}

  Program assemble() && {
    std::vector<NodeId> roots;
    for (const auto& [location, value] : task_.stores) roots.push_back(resolve(value));
    for (const NodeId reduction : task_.reductions)
      roots.push_back(resolve(graph_[reduction].args[0]));
    count_uses(roots);

    std::vector<std::pair<Instruction, Location>> outputs;
    for (std::size_t i = 0; i < roots.size(); ++i) {
      // A copy frees the location of a load, and gives a scalar a register.
      std::int32_t value = emit(roots[i]);
      if (value < 0 || steps_[value].loads_from) value = add_step({.op = Op::copy, .b = value});
      if (i < task_.stores.size()) {
        const Location to = task_.stores[i].first;
        outputs.emplace_back(access(Code::store, Code::store_channel, to), to);
      } else {
        const auto index = static_cast<int>(i - task_.stores.size());
        const Location to{Space::partials, index};
        outputs.emplace_back(Instruction{.code = Code::reduce,
                                         .op = graph_[task_.reductions[index]].op,
                                         .a = index_in(program_.arrays, to)},
                             to);
      }
      outputs.back().first.b = value;
    }
    place(outputs);
    return std::move(program_);
  }

 private:
  /// The operation of a node and its operands, perhaps with a multiplication folded in.
  struct Fused {
    Op op;
    std::vector<NodeId> operands;
  };

  std::optional<Location> location_of(NodeId id) const {
    if (const auto found = task_.loads.find(id); found != task_.loads.end()) return found->second;
    if (graph_[id].kind == Kind::array) return Location{Space::array, graph_[id].tag};
    return std::nullopt;
  }

  NodeId resolve(NodeId id) const {
    while (graph_[id].kind == Kind::keep && !location_of(id)) id = graph_[id].args[0];
    return id;
  }

  bool is_computed(NodeId id) const {
    return graph_[id].kind == Kind::operation && graph_[id].domain != Domain::uniform;
  }

  void count_uses(std::vector<NodeId> pending) {
    while (!pending.empty()) {
      const NodeId id = pending.back();
      pending.pop_back();
      if (++uses_[id] > 1 || !is_computed(id)) continue;
      for (const NodeId argument : graph_[id].arguments()) pending.push_back(resolve(argument));
    }
  }

  Fused fuse(NodeId id) const {
    const Node& node = graph_[id];
    Fused fused{node.op, {}};
    for (const NodeId argument : node.arguments()) fused.operands.push_back(resolve(argument));
    if (node.op != Op::add && node.op != Op::subtract) return fused;
    for (const int side : {1, 0}) {
      const NodeId product = fused.operands[side];
      if (!is_computed(product) || graph_[product].op != Op::multiply || uses_.at(product) > 1)
        continue;
      const Op op = node.op == Op::add ? Op::multiply_add
                    : side == 0        ? Op::multiply_subtract
                                       : Op::negated_multiply_add;
      return {op,
              {resolve(graph_[product].args[0]), resolve(graph_[product].args[1]),
               fused.operands[1 - side]}};
    }
    return fused;
  }

  /// Emits the steps that `root` needs, depth first, with a stack of its own for long formulas.
  std::int32_t emit(NodeId root) {
    std::vector<NodeId> stack{root};
    while (!stack.empty()) {
      const NodeId id = stack.back();
      if (operand_of_.contains(id)) {
        stack.pop_back();
      } else if (!is_computed(id)) {
        operand_of_[id] = emit_leaf(id);
      } else {
        const Fused fused = fuse(id);
        // The deepest operand first, so that few others wait in registers.
        std::optional<NodeId> next;
        for (const NodeId operand : fused.operands) {
          if (operand_of_.contains(operand)) continue;
          if (!next || graph_[operand].depth > graph_[*next].depth) next = operand;
        }
        if (next) {
          stack.push_back(*next);
        } else {
          operand_of_[id] = emit_operation(fused);
        }
      }
    }
    return operand_of_.at(root);
  }

  std::int32_t emit_leaf(NodeId id) {
    const Node& node = graph_[id];
    if (node.domain == Domain::uniform) {
      program_.scalars.push_back(id);
      return ~static_cast<std::int32_t>(program_.scalars.size() - 1);
    }
    if (const std::optional<Location> from = location_of(id)) {
      return add_step(access(Code::load, Code::load_channel, *from), from);
    }
    if (node.kind == Kind::geometry) {
      return add_step({.code = Code::load_separable,
                       .a = index_in(program_.arrays, Location{Space::geometry, node.tag})});
    }
    const auto stream = static_cast<std::uint64_t>(node.value);
    return add_step({.code = node.tag == 1 ? Code::random_normal : Code::random_uniform,
                     .a = std::bit_cast<std::int32_t>(static_cast<std::uint32_t>(stream >> 20)),
                     .c = static_cast<std::int32_t>(stream & 0xfffff)});
  }

  std::int32_t emit_operation(const Fused& fused) {
    std::array<std::int32_t, 3> operands{};
    std::ranges::transform(fused.operands, operands.begin(),
                           [&](NodeId id) { return operand_of_.at(id); });
    auto [a, b, c] = operands;
    if (arity(fused.op) == 1 || (a < 0 && commutes(fused.op))) std::swap(a, b);
    for (std::int32_t* const operand : {&a, &c}) {
      if (*operand < 0) *operand = add_step({.op = Op::copy, .b = *operand});
    }
    return add_step({.op = fused.op, .a = a, .b = b, .c = c});
  }

  Instruction access(Code of_array, Code of_channel, const Location& location) {
    if (location.space == Space::channel) {
      return {.code = of_channel, .a = location.index, .c = location.part};
    }
    return {.code = of_array, .a = index_in(program_.arrays, location)};
  }

  std::int32_t add_step(Instruction instruction, std::optional<Location> loads_from = {}) {
    const auto index = static_cast<std::int32_t>(steps_.size());
    for (const std::int32_t* const operand : operands_of(instruction)) {
      if (*operand >= 0) steps_[*operand].last_use = index;
    }
    steps_.push_back({instruction, loads_from, index});
    return index;
  }

  /// Puts each output at the first place where it harms no load, and allots the registers.
  void place(const std::vector<std::pair<Instruction, Location>>& outputs) {
    std::map<Location, int> busy_until;
    for (const Step& step : steps_) {
      if (step.loads_from) busy_until[*step.loads_from] = step.last_use;
    }
    std::multimap<int, Instruction> outputs_after;
    for (const auto& [output, location] : outputs) {
      outputs_after.emplace(std::max(output.b, busy_until[location]), output);
    }

    std::vector<std::pair<Instruction, int>> ordered;
    std::vector<std::size_t> last_use(steps_.size());
    const auto append = [&](Instruction instruction, int step) {
      for (const std::int32_t* const operand : operands_of(instruction)) {
        if (*operand >= 0) last_use[*operand] = ordered.size();
      }
      ordered.emplace_back(instruction, step);
    };
    for (int step = 0; step < std::ssize(steps_); ++step) {
      append(steps_[step].instruction, step);
      const auto [first, end] = outputs_after.equal_range(step);
      for (auto output = first; output != end; ++output) append(output->second, -1);
    }

    std::vector<int> register_of(steps_.size());
    std::vector<int> free;
    for (auto [instruction, step] : ordered) {
      for (std::int32_t* const operand : operands_of(instruction)) {
        if (*operand < 0) continue;
        const bool dies = last_use[*operand] == program_.code.size();
        *operand = register_of[*operand];
        if (dies && std::ranges::find(free, *operand) == free.end()) free.push_back(*operand);
      }
      if (has_result(instruction)) {
        if (free.empty()) free.push_back(new_register());
        instruction.result = register_of[step] = free.back();
        free.pop_back();
      }
      program_.code.push_back(instruction);
    }
  }

  int new_register() {
    if (program_.registers > std::numeric_limits<std::uint16_t>::max()) {
      throw InputError("The formulas keep over 65536 values at once. Shorten them.");
    }
    return program_.registers++;
  }

  const Graph& graph_;
  const PassTask& task_;
  std::map<NodeId, int> uses_;
  std::map<NodeId, std::int32_t> operand_of_;
  std::vector<Step> steps_;
  Program program_;
};

}  // namespace

Program assemble(const Graph& graph, const PassTask& task) {
  return Assembler(graph, task).assemble();
}

}  // namespace meshwave::detail
