// The chain rule, from the slopes of the table of functions.

#include <cmath>
#include <unordered_map>
#include <vector>

#include <meshwave/fields/formula/parity.hpp>
#include <meshwave/fields/formula/slopes.hpp>

namespace meshwave::detail {
namespace {

struct ChainRule {
  Expr value;
  std::array<Expr, 3> rates;
  Expr result = value.like(0);

  template <class F>
  void compute() {
    const auto [a, b, c] = std::array{value.argument(0), value.argument(1), value.argument(2)};
    // Neither a step nor a fusion has a slope, and no graph holds a fusion.
    if constexpr (requires { F::slope(value, a, a); }) {
      result = F::slope(value, a, rates[0]);
    } else if constexpr (requires { F::slope(value, a, a, b, b); }) {
      result = F::slope(value, a, rates[0], b, rates[1]);
    } else if constexpr (requires { F::slope(value, a, a, b, b, c, c); }) {
      result = F::slope(value, a, rates[0], b, rates[1], c, rates[2]);
    } else {
      static_assert(F::traits.continuity == Continuity::stepped || F::traits.cost == Cost::least,
                    "This function needs a slope.");
    }
  }
};

/// What is zero where an operation has no finite derivative, if there is such a place.
std::optional<Expr> distance_from_pole(Expr value) {
  const FunctionTraits& traits = traits_of(value.node().op);
  // Where log has its pole it has no value either, so that is in a branch that is not taken.
  if (traits.has_bounded_domain() && !value.is(Op::log)) {
    const Expr above = value.argument(0) - value.like(traits.lowest);
    return traits.highest == HUGE_VAL ? above
                                      : above * (value.like(traits.highest) - value.argument(0));
  }
  if (value.is(Op::hypot) || value.is(Op::atan2))
    return apply(Op::abs, value.argument(0)) + apply(Op::abs, value.argument(1));
  return std::nullopt;
}

}  // namespace

Expr rate_of_change(Expr value, const std::array<Expr, 3>& rates) {
  ChainRule rule{value, rates};
  dispatch(value.node().op, rule);
  return rule.result;
}

Expr slope_of_profile(Expr profile, const Mesh& mesh, int axis) {
  Graph& graph = *profile.graph;
  const Expr zero = graph.constant(0);
  const Expr place = graph.geometry(Geometry::coordinate, axis);
  std::unordered_map<NodeId, Expr> slopes{{-1, zero}};
  std::unordered_map<NodeId, bool> moves{{-1, false}};
  // The profile, and then all in it that is constant between jumps.
  std::vector<Expr> watched{profile};
  Expr is_singular = zero;
  for (const NodeId id :
       graph.ancestors({&profile, 1}, [&](NodeId each) { return graph.at(each).is_uniform(); })) {
    const Expr value = graph.at(id);
    const auto [a, b, c] = value.node().args;
    moves[id] = id == place.id || (!value.is_uniform() && (moves[a] || moves[b] || moves[c]));
    if (id == place.id || !moves[id]) {
      slopes[id] = graph.constant(moves[id] ? 1 : 0);
      continue;
    }
    slopes[id] = rate_of_change(value, {slopes[a], slopes[b], slopes[c]});
    if (is_step(value.node().op)) watched.push_back(value);
    if (value.is(Op::where) && !is_step(graph[a].op))
      watched.push_back(apply(Op::equal, graph.at(a), zero));
    if (const std::optional<Expr> distance = distance_from_pole(value))
      is_singular = is_singular + apply(Op::equal, *distance, zero);
  }

  // No difference reaches beyond the first and last points, so none sees the edges.
  const double spacing = mesh.spacing()[axis];
  const auto moved = [&](double shift, Op limit, std::int64_t last) {
    const Expr there = apply(limit, place + graph.constant(shift),
                             graph.constant(mesh.coordinates().along(axis, last)));
    return graph.rewritten(watched, [&](Expr each) { return each.id == place.id ? there : each; });
  };
  if (watched.size() == 1 && is_singular.is(0)) return slopes[profile.id];
  const std::vector<Expr> ahead = moved(spacing / 2, Op::min, mesh.points()[axis] - 1);
  const std::vector<Expr> behind = moved(-spacing / 2, Op::max, 0);
  for (std::size_t i = 1; i < watched.size(); ++i) {
    is_singular = is_singular + apply(Op::abs, ahead[i] - watched[i]) +
                  apply(Op::abs, behind[i] - watched[i]);
  }
  return where(is_singular, 1 / spacing * (ahead[0] - behind[0]), slopes[profile.id]);
}

}  // namespace meshwave::detail
