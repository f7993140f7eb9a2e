// The rates at which formulas change along the fields' own rates.

#include <algorithm>
#include <map>

#include <meshwave/fields/formula/slopes.hpp>
#include <meshwave/solvers/pde/forcing.hpp>
#include <meshwave/solvers/pde/model.hpp>

namespace meshwave::detail {
namespace {

/// A modulus passes, since norms use it away from its corner.
bool is_smooth(Op op, Expr rate_of_first) {
  if (op == Op::where) return rate_of_first.is(0);
  return op == Op::abs || (!has_branches(op) && op != Op::equal);
}

Expr rate_of_reduction(Expr value, Expr rate) {
  Graph& graph = *value.graph;
  if (value.node().op == Op::add) return graph.reduce(Op::add, rate);
  // The rate where the extreme is. A later pass may round the same values in another way.
  const Expr gap = apply(Op::abs, graph.at(value.node().args[0]) - value);
  const Expr is_there = apply(Op::less_equal, gap, 1e-6 * apply(Op::abs, value));
  return graph.reduce(Op::add, is_there * rate) / graph.reduce(Op::add, is_there);
}

}  // namespace

std::optional<std::vector<Lowering::Series>> tangents_of(std::vector<Lowering::Series> formulas) {
  Graph& graph = *formulas.front().formula.graph;
  std::map<NodeId, Expr> rates{{-1, graph.constant(0)}};
  for (const NodeId id : graph.ancestors(formulas_of(formulas))) {
    const Node& node = graph[id];
    const std::array of_arguments{rates.at(node.args[0]), rates.at(node.args[1]),
                                  rates.at(node.args[2])};
    std::optional<Expr> rate;
    if (node.kind == Kind::field) {
      if (node.tag < first_solved_tag)
        rate = graph.field(node.tag + static_cast<int>(formulas.size()), node.parity(),
                           node.domain == Domain::uniform);
    } else if (std::ranges::all_of(of_arguments, [](Expr each) { return each.is(0); })) {
      if (node.kind != Kind::input) rate = graph.constant(0);
    } else if (node.kind == Kind::operation) {
      if (is_smooth(node.op, of_arguments[0])) rate = rate_of_change(graph.at(id), of_arguments);
    } else if (node.kind == Kind::reduction) {
      rate = rate_of_reduction(graph.at(id), of_arguments[0]);
    } else if (node.kind != Kind::cardinal) {  // all others are linear
      rate = graph.rebuild(id, std::span(of_arguments).first(node.arguments().size()));
    }
    if (!rate) return std::nullopt;
    rates[id] = *rate;
  }
  for (Lowering::Series& each : formulas) each.formula = rates.at(each.formula.id);
  return formulas;
}

}  // namespace meshwave::detail
