// Lowering's plan: which terms are transformed, and in which sums. lowering_builder.cpp follows it.

#include <algorithm>
#include <cmath>
#include <set>

#include <meshwave/fields/formula/expansion_limits.hpp>
#include <meshwave/fields/formula/fourier_symbol.hpp>
#include <meshwave/fields/formula/geometry.hpp>
#include <meshwave/fields/formula/lowering.hpp>
#include <meshwave/fields/formula/rounding.hpp>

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

/// For all the formulas of a Lowering.
void allow_for_rounding(Graph& graph, const Mesh& mesh, std::vector<Expr>& values,
                        std::vector<Lowering::Series>& spectra) {
  std::vector<Expr> all = values;
  for (const Lowering::Series& series : spectra) all.push_back(series.formula);
  all = with_exact_edges(graph, mesh, with_small_phases(graph, all),
                         std::ranges::none_of(spectra, &Lowering::Series::is_in_stages));
  std::copy_n(all.begin(), values.size(), values.begin());
  for (std::size_t i = 0; i < spectra.size(); ++i) spectra[i].formula = all[values.size() + i];
}

}  // namespace

Lowering::Terms Lowering::terms_of(NodeId root) const {
  // Taking the highest id first visits each node once, after everything that uses it.
  Terms pending{{{root, {}}, 1}};
  Terms terms;
  ExpansionLimits limits;
  while (!pending.empty()) {
    const auto [thing, weight] = *pending.rbegin();
    const auto [id, derivative] = thing;
    pending.erase(thing);
    if (weight == 0) continue;
    limits.count_term(derivative);
    const Node& node = graph_[id];
    if (node.kind == Kind::derivative) {
      pending[{node.args[0], derivative * node.derivative}] += weight;
    } else if (const auto parts = linear_parts(graph_, id); !parts.empty()) {
      for (const auto& [part, factor] : parts) pending[{part, derivative}] += weight * factor;
    } else if (node.domain == Domain::uniform && !derivative.is_identity()) {
      pending[{id, {}}] += weight * graph_.on_constants(derivative);
    } else {
      terms[thing] += weight * std::pow(wavenumber_unit_, derivative.degree());
    }
  }
  return terms;
}

Lowering::Terms Lowering::terms_in_series(const Series& series) const {
  // Terms of another parity go to the points, and are expanded afresh.
  Terms terms = terms_of(series.formula.id);
  std::array others{graph_.constant(0), graph_.constant(0)};
  std::erase_if(terms, [&](const auto& term) {
    const auto& [atom, derivative] = term.first;
    if (parity_of(term.first) == series.parity) return false;
    Expr& sum = others.at(graph_[atom].varies ? 1 : 0);
    sum = sum + term.second / std::pow(wavenumber_unit_, derivative.degree()) *
                    graph_.differentiate(derivative, graph_.at(atom));
    return true;
  });
  for (const Expr sum : others) {
    if (!sum.is(0)) terms[{graph_.as_series(sum, series.parity).id, {}}] = 1;
  }
  return terms;
}

std::map<NodeId, Lowering::Terms> Lowering::take_scaled(Terms& terms, Parity parity) const {
  std::map<NodeId, Terms> scaled;
  std::erase_if(terms, [&](const auto& term) {
    const Expr product = graph_.at(term.first.first);
    if (!term.first.second.is_identity() || !product.is(Op::multiply)) return false;
    const int side = product.argument(0).is_uniform() ? 0 : 1;
    const Expr factor = product.argument(side);
    const Expr rest = product.argument(1 - side);
    if (!factor.is_uniform() || rest.node().kind != Kind::derivative) return false;
    for (const auto& [thing, weight] : terms_in_series({rest, parity}))
      scaled[factor.id][thing] += term.second * weight;
    return true;
  });
  return scaled;
}

Lowering::Spectrum Lowering::plan_spectrum(const Terms& terms, std::vector<Combination>& forwards) {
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
                   std::vector<Series> spectra)
    : graph_(graph),
      mesh_(mesh),
      parities_(graph, mesh),
      point_count_(static_cast<double>(mesh.points().count())),
      wavenumber_unit_(wavenumber_unit(mesh)),
      value_roots_(std::move(values)) {
  allow_for_rounding(graph, mesh, value_roots_, spectra);
  std::set<NodeId> pending;
  const auto need_atoms = [&](const Terms& terms) {
    for (const auto& [thing, weight] : terms) {
      if (graph_[thing.first].kind != Kind::field) pending.insert(thing.first);
    }
  };
  std::vector<Combination> forwards;
  for (const Expr root : value_roots_) pending.insert(root.id);
  for (const Series& series : spectra) {
    Terms terms = terms_in_series(series);
    const auto scaled = take_scaled(terms, series.parity);
    need_atoms(terms);
    Root& root = root_spectra_.emplace_back(Root{plan_spectrum(terms, forwards)});
    for (const auto& [factor, its_terms] : scaled) {
      pending.insert(factor);
      need_atoms(its_terms);
      root.scaled.emplace_back(factor, plan_spectrum(its_terms, forwards));
    }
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
    OnPoints& plan = on_points_[id];
    for (const auto& [thing, weight] : terms) {
      if (thing.second.is_identity() && graph_[thing.first].kind != Kind::field) {
        plan.local[thing] = weight;
        continue;
      }
      const auto [entry, is_new] = number_of_thing.try_emplace(thing, things.size());
      if (is_new) things.push_back(thing);
      const auto [sum, is_first] = plan.inverses.try_emplace(parity_of(thing), inverses.size());
      if (is_first) inverses.emplace_back();
      inverses[sum->second][entry->second] = weight;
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

bool Lowering::differentiates_products() const {
  return std::ranges::any_of(inverse_spectra_,
                             [](const Spectrum& s) { return !s.transformed.empty(); });
}

}  // namespace meshwave::detail
