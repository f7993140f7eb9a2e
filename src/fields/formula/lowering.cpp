#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <set>

#include <meshwave/fields/formula/geometry.hpp>
#include <meshwave/fields/formula/lowering.hpp>

namespace meshwave::detail {
namespace {

/// The arguments and weights of a sum, a negative or a constant multiple; else nothing.
std::vector<std::pair<NodeId, double>> linear_parts(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  if (node.kind != Kind::operation || node.domain == Domain::uniform) return {};
  const auto [a, b, unused] = node.args;
  const auto is_constant = [&](NodeId argument) { return graph[argument].kind == Kind::constant; };
  switch (node.op) {
    case Op::negate: return {{a, -1}};
    case Op::add: return {{a, 1}, {b, 1}};
    case Op::subtract: return {{a, 1}, {b, -1}};
    case Op::multiply:
      if (is_constant(a)) return {{b, graph[a].value}};
      if (is_constant(b)) return {{a, graph[b].value}};
      return {};
    case Op::divide:
      if (is_constant(b)) return {{a, 1 / graph[b].value}};
      return {};
    default: return {};
  }
}

/// For each node, whether it is a derivative or a linear expression of one.
std::vector<bool> find_derived(const Graph& graph) {
  std::vector<bool> derived(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    derived[id] = graph[id].kind == Kind::derivative ||
                  std::ranges::any_of(linear_parts(graph, id),
                                      [&](auto part) { return derived[part.first]; });
  }
  return derived;
}

/// 1 at mode 0, and 0 elsewhere.
Expr is_mean_mode(Graph& graph) {
  return apply(Op::equal, graph.geometry(Geometry::k_squared), graph.constant(0));
}

}  // namespace

ComplexExpr symbol_of(Graph& graph, const Derivative& derivative) {
  const Expr one = graph.constant(1);
  if (derivative.removes_mean) return one - is_mean_mode(graph);

  Expr size = one;
  if (derivative.laplacians != 0) {
    const Expr k2 = graph.geometry(Geometry::k_squared);
    const Expr base = derivative.laplacians > 0 ? k2 : where(k2, one / k2, graph.constant(0));
    size = whole_power(base, std::abs(derivative.laplacians));
  }
  // Each derivative is a factor i, and each laplacian two.
  int quarter_turns = 2 * std::abs(derivative.laplacians);
  for (int axis = 0; axis < 3; ++axis) {
    const int order = derivative.order.at(axis);
    if (order == 0) continue;
    const Geometry k = order % 2 == 1 ? Geometry::odd_wavenumber : Geometry::wavenumber;
    size = size * whole_power(graph.geometry(k, axis), order);
    quarter_turns += order;
  }
  const ComplexExpr symbol = quarter_turns % 4 < 2 ? size : -size;
  return quarter_turns % 2 == 0 ? symbol : times_i(symbol);
}

Lowering::Terms Lowering::terms_of(NodeId root) const {
  // Taking the highest id first visits each node once, after everything that uses it.
  Terms pending{{{root, {}}, 1}};
  Terms terms;
  while (!pending.empty()) {
    const auto [thing, weight] = *pending.rbegin();
    const auto [id, derivative] = thing;
    pending.erase(thing);
    if (weight == 0) continue;
    const Node& node = graph_[id];
    if (node.kind == Kind::derivative) {
      pending[{node.args[0], derivative * node.derivative}] += weight;
    } else if (const auto parts = linear_parts(graph_, id); !parts.empty()) {
      for (const auto& [part, factor] : parts) pending[{part, derivative}] += weight * factor;
    } else if (node.domain != Domain::uniform || derivative.is_identity()) {
      terms[thing] = weight * std::pow(wavenumber_unit_, derivative.degree());
    }
  }
  return terms;
}

Lowering::Spectrum Lowering::plan_spectrum(const Terms& terms,
                                           std::vector<Combination>& forwards) const {
  Spectrum spectrum;
  // Terms that never change go apart, to be transformed once for a whole run.
  std::map<std::pair<Derivative, bool>, Combination> sums;
  for (const auto& [thing, weight] : terms) {
    const Node& atom = graph_[thing.first];
    if (atom.kind == Kind::field || atom.domain == Domain::uniform) {
      spectrum.direct[thing] = weight;
    } else {
      sums[{thing.second, atom.varies}][thing.first] = weight;
    }
  }
  for (const auto& [key, sum] : sums) {
    spectrum.transformed.emplace_back(key.first, static_cast<int>(forwards.size()));
    forwards.push_back(sum);
  }
  return spectrum;
}

Lowering::Lowering(Graph& graph, const Mesh& mesh, std::vector<Expr> values,
                   const std::vector<Expr>& spectra)
    : graph_(graph),
      point_count_(static_cast<double>(mesh.points().count())),
      wavenumber_unit_(wavenumber_unit(mesh)),
      value_roots_(std::move(values)) {
  std::set<NodeId> pending;
  const auto need_atoms = [&](const Terms& terms) {
    for (const auto& [thing, weight] : terms) {
      if (graph_[thing.first].kind != Kind::field) pending.insert(thing.first);
    }
  };
  std::vector<Combination> forwards;
  for (const Expr root : value_roots_) pending.insert(root.id);
  for (const Expr root : spectra) {
    const Terms terms = terms_of(root.id);
    need_atoms(terms);
    root_spectra_.push_back(plan_spectrum(terms, forwards));
  }

  const std::vector<bool> derived = find_derived(graph_);
  std::map<Thing, int> number_of_thing;
  std::vector<Thing> things;
  std::vector<Combination> inverses;
  while (!pending.empty()) {
    const NodeId id = pending.extract(std::prev(pending.end())).value();
    needed_.push_back(id);
    if (!derived[id] && graph_[id].kind != Kind::field) {
      pending.insert(graph_[id].arguments().begin(), graph_[id].arguments().end());
      continue;
    }
    const Terms terms = terms_of(id);
    need_atoms(terms);
    OnPoints& plan = on_points_[id] = {{}, static_cast<int>(inverses.size())};
    Combination& spectral = inverses.emplace_back();
    for (const auto& [thing, weight] : terms) {
      if (thing.second.is_identity() && graph_[thing.first].kind != Kind::field) {
        plan.local[thing] = weight;
        continue;
      }
      const auto [entry, is_new] = number_of_thing.try_emplace(thing, things.size());
      if (is_new) things.push_back(thing);
      spectral[entry->second] = weight;
    }
  }
  std::ranges::reverse(needed_);

  inverses_ = factor(inverses);
  for (const Combination& sum : inverses_.basis) {
    Terms terms;
    for (const auto& [number, weight] : sum) terms[things[number]] = weight;
    inverse_spectra_.push_back(plan_spectrum(terms, forwards));
  }
  forwards_ = factor(forwards);
}

/// Builds the planned expressions for one state of the fields.
class Lowering::Builder {
 public:
  Builder(const Lowering& plan, std::span<const ComplexExpr> fields, Expr time)
      : plan_(plan), graph_(plan.graph_), fields_(fields) {
    for (const NodeId id : plan_.needed_) {
      const Node& node = graph_[id];
      if (const auto linear = plan_.on_points_.find(id); linear != plan_.on_points_.end()) {
        values_[id] = points_of(linear->second);
      } else if (node.kind == Kind::input) {
        values_[id] = time;
      } else {
        std::vector<Expr> arguments;
        for (const NodeId argument : node.arguments()) arguments.push_back(value(argument));
        values_[id] = graph_.rebuild(id, arguments);
      }
    }
  }

  Expr value(NodeId id) const { return values_.at(id); }

  Factored spectrum(const Spectrum& wanted) const {
    // Each source's symbols are summed first, so that it is multiplied once.
    std::map<NodeId, ComplexExpr> symbol_of_atom;
    std::map<int, ComplexExpr> symbol_of_transform;
    const auto add = [&](auto& symbols, int source, const Derivative& derivative, double weight) {
      ComplexExpr& sum = symbols.try_emplace(source, graph_.constant(0)).first->second;
      sum = sum + weight * symbol_of(graph_, derivative);
    };
    for (const auto& [thing, weight] : wanted.direct)
      add(symbol_of_atom, thing.first, thing.second, weight);
    for (const auto& [derivative, sum] : wanted.transformed) {
      for (const auto& [transform, weight] : plan_.forwards_.wanted[sum]) {
        add(symbol_of_transform, transform, derivative, weight / plan_.point_count_);
      }
    }

    if (symbol_of_atom.empty() && symbol_of_transform.size() == 1) {
      const auto [transform, symbol] = *symbol_of_transform.begin();
      // With the sign in the rest, both parts of a complex field tend to have the same factor.
      const double sign = symbol.is_real() && symbol.re.constant().value_or(0) < 0 ? -1 : 1;
      return {sign * symbol, forward(transform, sign)};
    }
    ComplexExpr total = graph_.constant(0);
    for (const auto& [atom, symbol] : symbol_of_atom) {
      const Node& node = graph_[atom];
      total = total + (node.kind == Kind::field ? symbol * fields_[node.tag]
                                                : symbol * value(atom) * is_mean_mode(graph_));
    }
    for (const auto& [transform, symbol] : symbol_of_transform)
      total = total + symbol * forward(transform, 1);
    return {graph_.constant(1), total};
  }

 private:
  ComplexExpr forward(int transform, double sign) const {
    Expr points = graph_.constant(0);
    for (const auto& [atom, weight] : plan_.forwards_.basis[transform])
      points = points + weight * value(atom);
    return sign * ComplexExpr(graph_.forward(points, 0), graph_.forward(points, 1));
  }

  Expr points_of(const OnPoints& wanted) const {
    Expr total = graph_.constant(0);
    for (const auto& [thing, weight] : wanted.local) total = total + weight * value(thing.first);
    for (const auto& [transform, weight] : plan_.inverses_.wanted[wanted.inverse]) {
      const auto [factor, rest] = spectrum(plan_.inverse_spectra_[transform]);
      const ComplexExpr modes = factor * rest;
      total = total + weight * graph_.inverse(modes.re, modes.im);
    }
    return total;
  }

  const Lowering& plan_;
  Graph& graph_;
  std::span<const ComplexExpr> fields_;
  std::map<NodeId, Expr> values_;
};

bool Lowering::differentiates_products() const {
  return std::ranges::any_of(inverse_spectra_,
                             [](const Spectrum& s) { return !s.transformed.empty(); });
}

Lowering::Result Lowering::at(std::span<const ComplexExpr> fields, Expr time) const {
  const Builder builder(*this, fields, time);
  Result result;
  for (const Expr root : value_roots_) result.values.push_back(builder.value(root.id));
  for (const Spectrum& wanted : root_spectra_) result.spectra.push_back(builder.spectrum(wanted));
  return result;
}

}  // namespace meshwave::detail
