#include <algorithm>

#include <meshwave/fields/formula/contents.hpp>

namespace meshwave::detail {

void Contents::add(const Contents& other) {
  axes |= other.axes;
  sloping_axes |= other.sloping_axes;
  is_profile &= other.is_profile;
  has_unknown_numbers |= other.has_unknown_numbers;
  has_fields |= other.has_fields;
  sines |= other.sines;
  cosines |= other.cosines;
  has_derivatives |= other.has_derivatives;
  order = std::max(order, other.order);
  has_steps |= other.has_steps;
  has_edges |= other.has_edges;
  is_phase |= other.is_phase;
}

Contents Contents::of(const Graph& graph, NodeId id, std::span<const Contents> known) {
  const Node& node = graph[id];
  if (node.domain != Domain::points) return {.has_unknown_numbers = node.kind != Kind::constant};
  Contents all;
  for (const NodeId argument : node.arguments()) all.add(known[argument]);
  if (node.kind == Kind::operation) {
    // An equality holds at single points, and leaves what is smooth around them.
    const bool jumps = is_step(node.op) && node.op != Op::equal;
    all.has_steps |= jumps;
    all.has_edges |= jumps && all.is_profile;
    if (is_step(node.op)) all.sloping_axes = 0;
    all.is_phase |= is_angle(graph, id) || (!all.is_profile && is_guarded_quotient(graph, id));
    all.is_phase &= node.op != Op::sin && node.op != Op::cos && !is_step(node.op);
  } else if (node.kind == Kind::geometry && GeometryTag(node.tag).what == Geometry::coordinate) {
    all.sloping_axes = all.axes = 1 << GeometryTag(node.tag).parameter;
  } else {
    all.is_profile =
        node.kind == Kind::geometry && GeometryTag(node.tag).what == Geometry::point_rounding;
  }
  if (node.kind == Kind::field || node.kind == Kind::as_series) {
    all.has_fields = true;
    all.sines = node.parity();
    all.cosines = ~node.parity();
    all.has_derivatives = false;
  }
  if (node.kind == Kind::derivative) {
    all.has_derivatives = all.has_fields;
    all.order = all.has_fields ? std::max(all.order + node.derivative.degree(), 0) : 0;
    all.is_phase &= node.derivative.is_local();
  }
  return all;
}

bool is_guarded_quotient(const Graph& graph, NodeId id) {
  const auto [test, value, otherwise] = graph[id].args;
  return graph[id].op == Op::where && graph.is_zero(otherwise) && graph[value].op == Op::divide &&
         graph[value].args[1] == test;
}

bool is_angle(const Graph& graph, NodeId id) {
  const Node& pair = graph[id].op == Op::atan ? graph[graph[id].args[0]] : graph[id];
  return pair.op == (graph[id].op == Op::atan ? Op::divide : Op::atan2) &&
         graph[pair.args[1]].domain != Domain::uniform;
}

}  // namespace meshwave::detail
