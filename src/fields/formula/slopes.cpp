#include <algorithm>
#include <cmath>
#include <numbers>
#include <unordered_map>
#include <vector>

#include <meshwave/fields/formula/contents.hpp>
#include <meshwave/fields/formula/slopes.hpp>

namespace meshwave::detail {
namespace {

/// The derivative of a function of one argument.
Expr slope_of_function(Expr value) {
  const Expr a = value.argument(0);
  const Expr one = value.like(1);
  switch (value.node().op) {
    case Op::negate: return -one;
    case Op::abs: return apply(Op::sign, a);
    case Op::exp: return value;
    case Op::log: return one / a;
    case Op::erf: return 2 * std::numbers::inv_sqrtpi * apply(Op::exp, -(a * a));
    case Op::sin: return apply(Op::cos, a);
    case Op::cos: return -apply(Op::sin, a);
    case Op::tan: return one + value * value;
    case Op::asin: return one / apply(Op::sqrt, one - a * a);
    case Op::acos: return -one / apply(Op::sqrt, one - a * a);
    case Op::atan: return one / (one + a * a);
    case Op::sinh: return apply(Op::cosh, a);
    case Op::cosh: return apply(Op::sinh, a);
    case Op::tanh: return one - value * value;
    default: return one;
  }
}

/// What is zero where an operation has no finite derivative, if there is such a place.
std::optional<Expr> distance_from_pole(Expr value) {
  if (value.is(Op::sqrt) || value.is(Op::power)) return value.argument(0);
  if (value.is(Op::asin) || value.is(Op::acos))
    return value.like(1) - apply(Op::abs, value.argument(0));
  if (value.is(Op::hypot) || value.is(Op::atan2))
    return apply(Op::abs, value.argument(0)) + apply(Op::abs, value.argument(1));
  return std::nullopt;
}

}  // namespace

Expr rate_of_change(Expr value, const std::array<Expr, 3>& rates) {
  const auto [da, db, dc] = rates;
  const Expr a = value.argument(0);
  const Expr b = value.argument(1);
  if (is_step(value.node().op)) return value.like(0);
  switch (value.node().op) {
    case Op::add: return da + db;
    case Op::subtract: return da - db;
    case Op::multiply: return da * b + a * db;
    case Op::divide: {
      // Far out in 1/cosh(x) or 1/(1 + exp(x)), both the divisor and its slope overflow.
      const Expr rate = (da - value * db) / b;
      return db.is(0) ? rate : where(value.like(1) / b, rate, value.like(0));
    }
    case Op::sqrt: return guarded_quotient(0.5 * da, value);
    case Op::hypot: return guarded_quotient(a * da + b * db, value);
    case Op::atan2: return guarded_quotient(b * da - a * db, a * a + b * b);
    case Op::power:
      return b * apply(Op::power, a, b - value.like(1)) * da + value * apply(Op::log, a) * db;
    case Op::min: return where(apply(Op::less, a, b), da, db);
    case Op::max: return where(apply(Op::less, a, b), db, da);
    case Op::where: return where(a, db, dc);
    default: return slope_of_function(value) * da;
  }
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
