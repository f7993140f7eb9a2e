#include <map>

#include <meshwave/fields/formula/reflection.hpp>

namespace meshwave::detail {
namespace {

using enum Reflection;

Reflection of_operation(Op op, Reflection a, Reflection b, Reflection c) {
  if (a == unknown || b == unknown || c == unknown) return unknown;
  if (op == Op::multiply || op == Op::divide) return a == b ? even : odd;
  if (op == Op::add || op == Op::subtract) return a == b ? a : unknown;
  if (op == Op::where) return b == c ? b : unknown;
  if (is_odd_function(op)) return a;
  if (op == Op::abs || op == Op::cos || op == Op::cosh || op == Op::hypot) return even;
  return a == even && b == even ? even : unknown;
}

}  // namespace

Reflection under_reflection(Expr value, int axes) {
  const Graph& graph = *value.graph;
  std::map<NodeId, Reflection> known{{-1, even}};
  for (const NodeId id : graph.ancestors({&value, 1})) {
    const Node& node = graph[id];
    if (node.domain == Domain::uniform) {
      known[id] = even;
    } else if (node.kind == Kind::geometry) {
      const GeometryTag tag(node.tag);
      const bool is_k = tag.what == Geometry::wavenumber || tag.what == Geometry::odd_wavenumber;
      known[id] = is_k && (axes >> tag.parameter & 1) != 0 ? odd : even;
    } else if (node.kind == Kind::operation) {
      // A zero in one branch of a choice is as odd as the other needs.
      const bool ignores_last = node.op == Op::where && graph.is_zero(node.args[2]);
      const bool ignores_middle = node.op == Op::where && graph.is_zero(node.args[1]);
      known[id] =
          of_operation(node.op, known[node.args[0]], known[node.args[ignores_middle ? 2 : 1]],
                       known[node.args[ignores_last ? 1 : 2]]);
    } else {
      known[id] = unknown;
    }
  }
  return known[value.id];
}

}  // namespace meshwave::detail
