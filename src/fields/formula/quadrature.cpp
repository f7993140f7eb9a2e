#include <optional>
#include <unordered_map>

#include <meshwave/fields/formula/geometry.hpp>
#include <meshwave/fields/formula/quadrature.hpp>

namespace meshwave::detail {
namespace {

/// The part of a value that is odd about a wall, if the value is a polynomial in the coordinate and
/// in what is even or odd.
std::optional<Expr> odd_part(Expr value, int axis, double wall, Parities& parities) {
  Graph& graph = *value.graph;
  const Expr zero = graph.constant(0);
  const auto is_series = [&](NodeId id) {
    const Node& node = graph[id];
    return (parities.of(id).rough >> axis & 1) == 0 ||
           (node.kind == Kind::derivative && !node.derivative.is_local());
  };
  struct Parts {
    Expr even;
    Expr odd;
  };
  std::unordered_map<NodeId, Parts> parts{{-1, {zero, zero}}};
  for (const NodeId id : graph.ancestors({&value, 1}, is_series)) {
    const Expr own = graph.at(id);
    const Node& node = own.node();
    if (is_series(id)) {
      const Symmetry symmetry = parities.of(id);
      const bool is_odd = !symmetry.is_free && (symmetry.parity >> axis & 1) != 0;
      parts[id] = is_odd ? Parts{zero, own} : Parts{own, zero};
      continue;
    }
    const Parts a = parts.at(node.args[0]);
    const Parts b = parts.at(node.args[1]);
    if (node.kind == Kind::geometry) {
      parts[id] = {graph.constant(wall), own - graph.constant(wall)};
    } else if (node.kind == Kind::as_series) {
      parts[id] = a;
    } else if (own.is(Op::negate) || own.is(Op::add) || own.is(Op::subtract)) {
      const bool has_two = !own.is(Op::negate);
      parts[id] = {apply(node.op, a.even, has_two ? b.even : Expr()),
                   apply(node.op, a.odd, has_two ? b.odd : Expr())};
    } else if (own.is(Op::multiply)) {
      parts[id] = {a.even * b.even + a.odd * b.odd, a.even * b.odd + a.odd * b.even};
    } else if (own.is(Op::divide) && b.odd.is(0)) {
      parts[id] = {a.even / b.even, a.odd / b.even};
    } else {
      return std::nullopt;
    }
  }
  return parts.at(value.id).odd;
}

}  // namespace

Expr with_wall_weights(Expr integrand, Parity axes, const Mesh& mesh, Parities& parities) {
  // A jump costs more than the walls do, and would spoil a rule of high order.
  if (axes == 0 || parities.contents(integrand.id).has_steps) return integrand;
  for (int axis = 0; axis < mesh.dimension(); ++axis) {
    if ((axes >> axis & 1) == 0) continue;
    Expr added = integrand.like(0);
    for (const bool is_upper : {false, true}) {
      const double wall = mesh.origin()[axis] + (is_upper ? mesh.length()[axis] : 0);
      const std::optional<Expr> odd = odd_part(integrand, axis, wall, parities);
      const WallRule rule{axis, is_upper, odd.has_value()};
      added = added + integrand.graph->geometry(Geometry::wall_weight, rule.packed()) *
                          odd.value_or(integrand);
    }
    integrand = integrand + added;
  }
  return integrand;
}

}  // namespace meshwave::detail
