// Rewrites formulas whose results rounding would decide.

#include <algorithm>
#include <cmath>
#include <optional>
#include <unordered_map>
#include <utility>

#include <meshwave/fields/formula/rounding.hpp>
#include <meshwave/fields/formula/slopes.hpp>

namespace meshwave::detail {
namespace {

/// For Graph::rewritten, as is the next class.
class PhaseGatherer {
 public:
  Expr operator()(Expr value) {
    if (value.is_uniform() || value.node().kind != Kind::operation) return value;
    const Op op = value.node().op;
    const auto [rest, offset] = split(value.argument(0));
    if ((op == Op::sin || op == Op::cos || op == Op::tan) && offset.node().varies)
      return apply(op, rest + apply(Op::atan2, apply(Op::sin, offset), apply(Op::cos, offset)));

    const std::optional<Split> parts = split_operation(value);
    if (!parts) return value;
    if (parts->offset.node().varies && !holds_values(parts->rest))
      value = parts->rest + parts->offset;
    splits_[value.id] = *parts;
    return value;
  }

 private:
  struct Split {
    Expr rest;
    /// Uniform.
    Expr offset;
  };

  Split split(Expr value) const {
    if (value.is_uniform()) return {value.like(0), value};
    const auto found = splits_.find(value.id);
    return found != splits_.end() ? found->second : Split{value, value.like(0)};
  }

  /// Empty if it has no offset.
  std::optional<Split> split_operation(Expr value) const {
    const Op op = value.node().op;
    const Split a = split(value.argument(0));
    if (op == Op::negate && !a.offset.is(0)) return Split{-a.rest, -a.offset};
    if (op == Op::floor && a.offset.node().varies) {
      const Expr whole = apply(Op::floor, a.offset);
      return Split{apply(Op::floor, a.rest + (a.offset - whole)), whole};
    }
    if (op < Op::add || op > Op::divide) return std::nullopt;
    const Split b = split(value.argument(1));
    if (op == Op::add || op == Op::subtract) {
      if (a.offset.is(0) && b.offset.is(0)) return std::nullopt;
      return Split{apply(op, a.rest, b.rest), apply(op, a.offset, b.offset)};
    }
    const bool is_turned = op == Op::multiply && a.rest.is(0);
    const auto [sum, factor] = is_turned ? std::pair(b, a) : std::pair(a, b);
    if (!factor.rest.is(0) || sum.offset.is(0)) return std::nullopt;
    if (factor.offset.node().varies && !sum.offset.node().varies) return std::nullopt;
    return Split{apply(op, sum.rest, factor.offset), apply(op, sum.offset, factor.offset)};
  }

  /// Whether it holds more than place and uniform values. Such sums stay as Lowering expects them.
  bool holds_values(Expr value) {
    const Graph& graph = *value.graph;
    const auto is_leaf = [&](NodeId id) {
      return graph[id].domain == Domain::uniform || holds_values_.contains(id);
    };
    for (const NodeId id : graph.ancestors({&value, 1}, is_leaf)) {
      if (is_leaf(id)) continue;
      const Node& node = graph[id];
      const bool holds =
          (node.kind != Kind::operation && node.kind != Kind::geometry) ||
          std::ranges::any_of(node.arguments(), [&](NodeId each) { return holds_values_[each]; });
      holds_values_[id] = holds;
    }
    return holds_values_[value.id];
  }

  std::unordered_map<NodeId, Split> splits_;
  std::unordered_map<NodeId, bool> holds_values_;
};

class EdgeFinder {
 public:
  EdgeFinder(const Mesh& mesh, bool moving_too) : origin_(mesh.origin()), moving_too_(moving_too) {}

  Expr operator()(Expr value) {
    const Node& node = value.node();
    if (value.is_uniform() || node.kind != Kind::operation) return value;
    if (!is_step(node.op) && node.op != Op::where) return value;
    const Expr zero = value.like(0);
    const Expr a = value.argument(0);
    const Expr gap = arity(node.op) == 2 ? a - value.argument(1) : a;
    if (gap.is_uniform() || (gap.node().varies && !moving_too_)) return value;
    const std::optional<Expr> size = size_of(gap);
    if (!size || size->is(0)) return value;

    // Where a slope is infinite, as that of asin at 1, it says nothing of the error.
    const Expr finite = where(apply(Op::less, *size, value.like(HUGE_VAL)), *size, value.like(1));
    const Expr allowance = finite * value.graph->geometry(gap.node().domain == Domain::points
                                                              ? Geometry::point_rounding
                                                              : Geometry::mode_rounding);
    if (node.op == Op::floor) return apply(Op::floor, a + allowance);
    const Expr is_on_edge = apply(Op::less, apply(Op::abs, gap), allowance);
    if (node.op == Op::where)
      return where(where(is_on_edge, zero, a), value.argument(1), value.argument(2));
    return where(is_on_edge, value.like(evaluate(node.op, 0, 0, 0)), value);
  }

 private:
  /// How many roundings of 1 its error comes to at most, if it holds only geometry and numbers.
  std::optional<Expr> size_of(Expr value) {
    Graph& graph = *value.graph;
    const auto is_leaf = [&](NodeId id) {
      return graph[id].domain == Domain::uniform || sizes_.contains(id);
    };
    for (const NodeId id : graph.ancestors({&value, 1}, is_leaf)) {
      if (!sizes_.contains(id)) sizes_.emplace(id, size_from_arguments(graph.at(id)));
    }
    return sizes_.at(value.id);
  }

  std::optional<Expr> size_from_arguments(Expr value) const {
    const Node& node = value.node();
    const Expr zero = value.like(0);
    if (!value.is_uniform() && node.kind != Kind::geometry && node.kind != Kind::operation)
      return std::nullopt;
    const Expr own = apply(Op::abs, value);
    if (value.is_uniform()) return own;
    if (node.kind == Kind::geometry) {
      const GeometryTag tag(node.tag);
      if (tag.what != Geometry::coordinate) return own;
      // It is the origin plus a multiple of the spacing.
      return own + value.like(std::abs(origin_[tag.parameter]));
    }

    Expr size = zero;
    std::array<Expr, 3> all{zero, zero, zero};
    for (int i = 0; i < arity(node.op); ++i) {
      const std::optional<Expr>& inner = sizes_.at(node.args.at(i));
      if (!inner) return std::nullopt;
      std::array<Expr, 3> alone{zero, zero, zero};
      all.at(i) = alone.at(i) = *inner;
      // An exponent is taken as exact, for its logarithm may not exist.
      if (node.op != Op::power || i == 0)
        size = size + apply(Op::abs, rate_of_change(value, alone));
    }
    if (is_step(node.op)) return zero;
    if (node.op == Op::where) return rate_of_change(value, all);
    return size.is(0) || node.op == Op::negate || node.op == Op::abs ? size : size + own;
  }

  Point origin_;
  bool moving_too_;
  std::unordered_map<NodeId, std::optional<Expr>> sizes_;
};

}  // namespace

std::vector<Expr> with_small_phases(Graph& graph, const std::vector<Expr>& formulas) {
  return graph.rewritten(formulas, PhaseGatherer());
}

std::vector<Expr> with_exact_edges(Graph& graph, const Mesh& mesh,
                                   const std::vector<Expr>& formulas, bool moving_too) {
  return graph.rewritten(formulas, EdgeFinder(mesh, moving_too));
}

}  // namespace meshwave::detail
