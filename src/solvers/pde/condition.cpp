#include <algorithm>
#include <map>

#include <meshwave/solvers/pde/condition.hpp>

namespace meshwave::detail {

Condition::Condition(Expr test) {
  Graph& graph = *test.graph;
  std::map<NodeId, int> logic;
  const auto add = [&](const Part& part) {
    parts_.push_back(part);
    return static_cast<int>(parts_.size()) - 1;
  };
  const auto add_smooth = [&](Expr number) {
    if (const auto value = number.constant()) return add({.value = *value});
    margins_.push_back(number);
    return add({.margin = static_cast<int>(margins_.size()) - 1});
  };
  const auto is_logic = [&](NodeId id) { return logic.contains(id); };

  for (const NodeId id : graph.ancestors({&test, 1})) {
    const Node& node = graph[id];
    if (node.kind != Kind::operation || node.domain != Domain::uniform) continue;
    const bool has_logic = std::ranges::any_of(node.arguments(), is_logic);
    if (!has_logic && !has_branches(node.op) && node.op != Op::equal) continue;
    Part part{node.op};
    if (!has_logic && (node.op == Op::less || node.op == Op::less_equal || node.op == Op::equal)) {
      part.arguments[0] = add_smooth(graph.at(node.args[0]) - graph.at(node.args[1]));
    } else {
      for (int i = 0; const NodeId argument : node.arguments())
        part.arguments.at(i++) =
            is_logic(argument) ? logic[argument] : add_smooth(graph.at(argument));
    }
    logic[id] = add(part);
  }
  if (!is_logic(test.id)) add_smooth(test);
}

bool Condition::may_hold_between(std::span<const double> first,
                                 std::span<const double> last) const {
  std::vector<Interval> bounds;
  bounds.reserve(parts_.size());
  for (const auto& [op, arguments, margin, value] : parts_) {
    if (op) {
      const auto [a, b, c] = arguments;
      bounds.push_back(bounds_of(*op, bounds[a], bounds[b], bounds[c], a == b));
    } else if (margin >= 0) {
      bounds.push_back(
          {std::min(first[margin], last[margin]), std::max(first[margin], last[margin])});
    } else {
      bounds.push_back({value, value});
    }
  }
  return bounds.back().magnitude() > 0;
}

}  // namespace meshwave::detail
