// Turns the nodes of one pass into bytecode.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <optional>
#include <unordered_map>

#include <meshwave/fields/formula/assembler.hpp>

namespace meshwave::detail {
namespace {

using Space = Location::Space;
using NodeCounts = std::unordered_map<NodeId, int>;

/// An instruction, and what it loads or stores.
struct Access : PendingInstruction {
  std::optional<Location> location{};
};

/// The indices of the `steps` in order, and of the `outputs` counted on from those. Each output is
/// at the first place where it overwrites nothing that was loaded and is still in use.
std::vector<int> interleave(const std::vector<Access>& steps, const std::vector<Access>& outputs) {
  std::map<Location, int> busy_until;
  for (int i = 0; i < std::ssize(steps); ++i) {
    for (const int operand : steps[i].operands) {
      if (operand >= 0 && steps[operand].location) busy_until[*steps[operand].location] = i;
    }
  }
  std::multimap<int, int> after;
  for (int i = 0; i < std::ssize(steps); ++i) after.emplace(i, i);
  for (const Access& output : outputs)
    after.emplace(std::max(output.operands[0], busy_until[*output.location]), after.size());
  std::vector<int> order;
  order.reserve(after.size());
  for (const auto& [step, index] : after) order.push_back(index);
  return order;
}

class Assembler {
 public:
  Assembler(const Graph& graph, const PassTask& task) : graph_(graph), task_(task) {}

  /// Empty if it is to reorder the work, but finds no other order.
  std::optional<Program> assemble(bool reorders) && {
    std::vector<Access> outputs;
    std::vector<NodeId> roots;
    for (const auto& [location, value] : task_.stores) {
      outputs.push_back(access(Code::store, Code::store_channel, location));
      roots.push_back(resolve(value));
    }
    for (int i = 0; i < std::ssize(task_.reductions); ++i) {
      const Node& reduction = graph_[task_.reductions[i]];
      outputs.push_back(access(Code::reduce, Code::reduce, {Space::partials, i}));
      outputs.back().instruction.op = reduction.op;
      roots.push_back(resolve(reduction.args[0]));
    }
    count_uses(roots);
    std::vector<std::size_t> order(roots.size());
    std::iota(order.begin(), order.end(), 0);
    if (reorders && !keep_few_values(roots, order)) return std::nullopt;
    for (const std::size_t i : order) {
      // A copy frees the location of a load, and gives a scalar a register.
      const int value = emit(roots[i]);
      outputs[i].operands = {value < 0 || steps_[value].location ? copy_of(value) : value};
    }
    std::vector<PendingInstruction> all(steps_.begin(), steps_.end());
    all.insert(all.end(), outputs.begin(), outputs.end());
    static_cast<Bytecode&>(program_) = allocate_registers(all, interleave(steps_, outputs));
    return std::move(program_);
  }

 private:
  /// The operation of a node and its operands, perhaps with multiplications folded in.
  struct Fused {
    Op op;
    std::vector<NodeId> operands;
  };

  std::optional<Location> location_of(NodeId id) const {
    if (const auto found = task_.loads.find(id); found != task_.loads.end()) return found->second;
    if (graph_[id].kind == Kind::array && !is_scalar(id)) return Location::of(graph_[id]);
    return std::nullopt;
  }

  NodeId resolve(NodeId id) const {
    while (graph_[id].kind == Kind::store && !location_of(id)) id = graph_[id].args[0];
    return id;
  }
  NodeId argument(NodeId id, int which) const { return resolve(graph_[id].args.at(which)); }

  bool is_scalar(NodeId id) const { return graph_[id].domain == Domain::uniform; }
  bool is_computed(NodeId id) const { return graph_[id].kind == Kind::operation && !is_scalar(id); }
  bool is_lone_product(NodeId id) const {
    return is_computed(id) && graph_[id].op == Op::multiply && uses_.at(id) == 1;
  }

  void count_uses(std::vector<NodeId> pending) {
    while (!pending.empty()) {
      const NodeId id = pending.back();
      pending.pop_back();
      if (++uses_[id] > 1 || !is_computed(id)) continue;
      for (const NodeId used : graph_[id].arguments()) pending.push_back(resolve(used));
    }
  }

  /// The uses of values that working out `root` adds to those in `used`.
  NodeCounts uses_by(NodeId root, const NodeCounts& used) const {
    NodeCounts more;
    for (std::vector<NodeId> pending{root}; !pending.empty();) {
      const NodeId id = pending.back();
      pending.pop_back();
      if (is_scalar(id) || ++more[id] > 1 || used.contains(id) || !is_computed(id)) continue;
      for (const NodeId operand : graph_[id].arguments()) pending.push_back(resolve(operand));
    }
    return more;
  }

  /// Of the next few roots, always takes the one after which the fewest values wait for others.
  /// False if that changes nothing.
  bool keep_few_values(const std::vector<NodeId>& roots, std::vector<std::size_t>& order) const {
    constexpr std::ptrdiff_t window = 16;
    // Where all roots share most of their work, as in the tables of coupled fields, looking at each
    // is slow and gains nothing.
    std::ptrdiff_t budget = 50'000 + 2 * std::ssize(uses_);
    NodeCounts used;
    const auto growth = [&](std::size_t root) {
      int waiting = 0;
      const NodeCounts uses = budget > 0 ? uses_by(roots[root], used) : NodeCounts();
      budget -= std::ssize(uses);
      for (const auto& [id, more] : uses) {
        const int before = used.contains(id) ? used.at(id) : 0;
        waiting += (before + more < uses_.at(id) ? 1 : 0) - (before > 0 ? 1 : 0);
      }
      return waiting;
    };
    for (auto next = order.begin(); next != order.end(); ++next) {
      std::vector<int> growths(std::min(window, order.end() - next));
      std::transform(next, next + std::ssize(growths), growths.begin(), growth);
      if (budget <= 0) break;
      const auto best = next + (std::ranges::min_element(growths) - growths.begin());
      std::rotate(next, best, best + 1);
      for (const auto& [id, more] : uses_by(roots[*next], used)) used[id] += more;
    }
    return !std::ranges::is_sorted(order);
  }

  /// For an addition, subtraction or multiplication whose operand on this side is a lone product.
  std::optional<Fused> absorb_product(NodeId id, int side) const {
    const Op op = graph_[id].op;
    const NodeId product = argument(id, side);
    const NodeId other = argument(id, 1 - side);
    if (!is_lone_product(product)) return std::nullopt;
    const NodeId a = argument(product, 0);
    const NodeId b = argument(product, 1);
    if (op == Op::multiply) {
      return is_scalar(other) ? std::nullopt
                              : std::optional<Fused>({Op::multiply_twice, {a, b, other}});
    }
    if (is_lone_product(other) && (op == Op::add || side == 0) && !is_scalar(argument(other, 0)) &&
        !is_scalar(argument(other, 1))) {
      return Fused{op == Op::add ? Op::sum_of_products : Op::difference_of_products,
                   {a, b, argument(other, 0), argument(other, 1)}};
    }
    const Op fused = op == Op::add ? Op::multiply_add
                     : side == 0   ? Op::multiply_subtract
                                   : Op::negated_multiply_add;
    return Fused{fused, {a, b, other}};
  }

  /// The a and b of (a - b)^2, if nothing else uses the difference or its square.
  std::vector<NodeId> ends_of_square(NodeId id) const {
    if (!is_lone_product(id)) return {};
    const NodeId base = argument(id, 0);
    if (base != argument(id, 1) || !is_computed(base) || graph_[base].op != Op::subtract ||
        uses_.at(base) != 2)
      return {};
    return {argument(base, 0), argument(base, 1)};
  }

  Fused fuse(NodeId id) const {
    const Node& node = graph_[id];
    Fused best{node.op, {}};
    for (const NodeId used : node.arguments()) best.operands.push_back(resolve(used));
    const NodeId first = best.operands[0];
    if (node.op == Op::negate && is_lone_product(first))
      return {Op::negated_multiply, {argument(first, 0), argument(first, 1)}};
    if (node.op == Op::add) {
      std::vector<NodeId> ends = ends_of_square(first);
      std::ranges::copy(ends_of_square(best.operands[1]), std::back_inserter(ends));
      if (ends.size() == 4) return {Op::squared_distance, ends};
    }
    if (node.op != Op::add && node.op != Op::subtract && node.op != Op::multiply) return best;
    for (const int side : {1, 0}) {
      const std::optional<Fused> wider = absorb_product(id, side);
      if (wider && wider->operands.size() > best.operands.size()) best = *wider;
    }
    return best;
  }

  /// Emits the steps that `root` needs, depth first, with a stack of its own for long formulas.
  int emit(NodeId root) {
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

  int emit_leaf(NodeId id) {
    const Node& node = graph_[id];
    if (is_scalar(id)) {
      program_.scalars.push_back(id);
      return ~static_cast<int>(program_.scalars.size() - 1);
    }
    if (const auto from = location_of(id))
      return add(access(Code::load, Code::load_channel, *from));
    if (node.kind == Kind::geometry) {
      return add(access(Code::load_separable, Code::load_separable, {Space::geometry, node.tag}));
    }
    const auto stream = static_cast<std::uint64_t>(node.value);
    return add({{{.code = node.tag == 1 ? Code::random_normal : Code::random_uniform,
                  .a = std::bit_cast<std::int32_t>(static_cast<std::uint32_t>(stream >> 20)),
                  .b = static_cast<std::int32_t>(stream & 0xfffff),
                  .c = static_cast<std::uint16_t>(node.varies)}}});
  }

  int emit_operation(const Fused& fused) {
    std::vector<int> operands(fused.operands.size());
    std::ranges::transform(fused.operands, operands.begin(),
                           [&](NodeId id) { return operand_of_.at(id); });
    if (operands[0] < 0 && commutes(fused.op)) std::swap(operands[0], operands[1]);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (operands[i] < 0 && i != 1) operands[i] = copy_of(operands[i]);
    }
    return add({{{.op = fused.op}, operands}});
  }

  int copy_of(int operand) { return add({{{.op = Op::copy}, {operand}}}); }

  Access access(Code of_array, Code of_channel, const Location& location) {
    if (location.space == Space::channel) {
      const auto part = static_cast<std::uint16_t>(location.part);
      return {{{.code = of_channel, .a = location.index, .c = part}}, location};
    }
    const auto [entry, is_new] = index_of_array_.try_emplace(location, program_.arrays.size());
    if (is_new) program_.arrays.push_back(location);
    if (location.space == Space::even_table)
      of_array = of_array == Code::load ? Code::load_even : Code::store_even;
    return {{{.code = of_array, .a = entry->second}}, location};
  }

  int add(Access step) {
    steps_.push_back(std::move(step));
    return static_cast<int>(steps_.size() - 1);
  }

  const Graph& graph_;
  const PassTask& task_;
  NodeCounts uses_;
  std::unordered_map<NodeId, int> operand_of_;
  std::map<Location, std::int32_t> index_of_array_;
  std::vector<Access> steps_;
  Program program_;
};

}  // namespace

Program assemble(const Graph& graph, const PassTask& task) {
  // On a GPU, each register takes shared memory that could have held more threads.
  Program as_given = Assembler(graph, task).assemble(false).value_or(Program());
  std::optional<Program> reordered = Assembler(graph, task).assemble(true);
  return reordered && reordered->registers < as_given.registers ? std::move(*reordered)
                                                                : std::move(as_given);
}

}  // namespace meshwave::detail
