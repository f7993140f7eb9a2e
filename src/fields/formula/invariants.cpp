#include <map>
#include <set>

#include <meshwave/fields/formula/invariants.hpp>

namespace meshwave::detail {
namespace {

/// A formula that sums hundreds of waves must not take an array for each.
constexpr int most_arrays_of_plain_arithmetic = 16;

}  // namespace

std::vector<Assignment> hoist_invariants(Graph& graph, std::vector<Assignment>& repeated,
                                         std::span<Expr> results) {
  std::vector<Assignment> once;
  std::set<NodeId> needs_a_pass;
  std::map<NodeId, Expr> rewritten;
  int plain_arrays = 0;
  const auto operand = [&](NodeId id) {
    if (const auto found = rewritten.find(id); found != rewritten.end()) return found->second;
    const Node& node = graph[id];
    // A plain symbol is cheaper to work out again than to fetch.
    const bool is_worth_it = node.domain != Domain::uniform &&
                             (needs_a_pass.contains(id) ||
                              (node.domain == Domain::points && node.kind == Kind::operation &&
                               plain_arrays++ < most_arrays_of_plain_arithmetic));
    if (!is_worth_it) return rewritten[id] = graph.at(id);
    once.push_back({graph.array(node.domain, false), graph.at(id)});
    return rewritten[id] = once.back().array;
  };

  std::vector<Expr> roots = values_of(repeated);
  roots.insert(roots.end(), results.begin(), results.end());
  for (const NodeId id : graph.ancestors(roots)) {
    const Node& node = graph[id];
    if (node.varies) {
      std::vector<Expr> arguments;
      for (const NodeId argument : node.arguments()) arguments.push_back(operand(argument));
      rewritten[id] = graph.rebuild(id, arguments);
      continue;
    }
    // A comparison that allows for rounding is long too, and so is a term for each Nyquist mode.
    const auto is_geometry = [&](Geometry what) {
      return node.kind == Kind::geometry && GeometryTag(node.tag).what == what;
    };
    const bool is_costly = is_transcendental(node.op) || is_geometry(Geometry::mode_rounding) ||
                           is_geometry(Geometry::nyquist);
    if (node.domain == Domain::modes && is_costly) needs_a_pass.insert(id);
    for (const NodeId argument : node.arguments()) {
      const bool is_pointwise = node.kind == Kind::operation || node.kind == Kind::keep;
      if (!is_pointwise || needs_a_pass.contains(argument)) needs_a_pass.insert(id);
    }
  }
  for (Assignment& assignment : repeated) assignment.value = operand(assignment.value.id);
  for (Expr& result : results) result = operand(result.id);
  return once;
}

}  // namespace meshwave::detail
