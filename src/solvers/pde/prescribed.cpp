#include <algorithm>
#include <map>

#include <meshwave/solvers/pde/prescribed.hpp>

namespace meshwave::detail {

Prescribed::Prescribed(const Graph& graph, const std::vector<Expr>& roots) {
  std::map<NodeId, int> place_of{{-1, 0}};
  const auto mark_outermost = [&](NodeId id) {
    if (place_of.contains(id)) entries_[place_of[id]].is_outermost = true;
  };
  for (const NodeId id : graph.ancestors(roots)) {
    const Node& node = graph[id];
    const bool is_prescribed =
        node.kind == Kind::constant || node.kind == Kind::input ||
        (node.kind == Kind::geometry && GeometryTag(node.tag).what == Geometry::coordinate) ||
        (node.kind == Kind::operation &&
         std::ranges::all_of(node.args, [&](NodeId each) { return place_of.contains(each); }));
    if (!is_prescribed) {
      std::ranges::for_each(node.arguments(), mark_outermost);
      continue;
    }
    place_of[id] = static_cast<int>(entries_.size());
    entries_.push_back(
        {.id = id,
         .node = node,
         .arguments = {place_of[node.args[0]], place_of[node.args[1]], place_of[node.args[2]]}});
  }
  for (const Expr root : roots) mark_outermost(root.id);
}

Prescribed Prescribed::part(int index) const {
  std::map<int, int> new_place{{0, 0}};
  for (std::vector<int> pending{index}; !pending.empty();) {
    const int place = pending.back();
    pending.pop_back();
    if (!new_place.emplace(place, 0).second) continue;
    pending.insert(pending.end(), entries_[place].arguments.begin(),
                   entries_[place].arguments.end());
  }
  Prescribed part;
  for (auto& [place, own] : new_place) {
    if (place == 0) continue;
    own = static_cast<int>(part.entries_.size());
    for (int& argument : part.entries_.emplace_back(entries_[place]).arguments)
      argument = new_place[argument];
  }
  return part;
}

void Prescribed::evaluate_at(Point place, double time, std::vector<double>& values) const {
  values.resize(entries_.size());
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    const Node& node = entries_[i].node;
    const auto [a, b, c] = entries_[i].arguments;
    values[i] = node.kind == Kind::operation  ? evaluate(node.op, values[a], values[b], values[c])
                : node.kind == Kind::geometry ? place[GeometryTag(node.tag).parameter]
                : node.kind == Kind::input    ? time
                                              : node.value;
  }
}

}  // namespace meshwave::detail
