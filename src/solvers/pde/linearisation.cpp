// The stiff terms that are hidden in explicit parts.

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include <fmt/core.h>

#include <meshwave/fields/formula/fourier_symbol.hpp>
#include <meshwave/fields/formula/geometry.hpp>
#include <meshwave/fields/formula/linear_terms.hpp>
#include <meshwave/fields/formula/reflection.hpp>
#include <meshwave/solvers/pde/linearisation.hpp>

namespace meshwave::detail {
namespace {

/// At one arbitrary value of all that is not an operation.
double sampled(Expr value) {
  Graph& graph = *value.graph;
  const auto is_leaf = [&](NodeId id) { return graph[id].kind != Kind::operation; };
  std::unordered_map<NodeId, double> values{{-1, 0}};
  for (const NodeId id : graph.ancestors({&value, 1}, is_leaf)) {
    const auto [a, b, c] = graph[id].args;
    values[id] = !is_leaf(id) ? evaluate(graph[id].op, values[a], values[b], values[c])
                              : graph.at(id).constant().value_or(0.5 + 0.4 * std::sin(id));
  }
  return values[value.id];
}

/// Half of  a + sign * b,  without the terms that cancel.
Response mean_response(const Response& a, const Response& b, Expr sign) {
  Response sum;
  add_response(sum, a, sign.like(0.5));
  add_response(sum, b, 0.5 * sign);
  std::erase_if(sum, [&](const auto& term) {
    const auto own = a.find(term.first);
    return own != a.end() &&
           std::abs(sampled(term.second.value)) <= 1e-12 * std::abs(sampled(own->second.value));
  });
  return sum;
}

/// Whether a field goes into a formula other than through a derivative.
bool reacts(Expr formula) {
  const Graph& graph = *formula.graph;
  const auto ends_search = [&](NodeId id) { return !graph[id].derivative.keeps_constants(); };
  return std::ranges::any_of(graph.ancestors({&formula, 1}, ends_search),
                             [&](NodeId id) { return graph[id].kind == Kind::field; });
}

/// Whether it is a plain sum of derivatives.
bool has_no_mean(Expr value) {
  Graph& graph = *value.graph;
  const auto is_term = [&](NodeId id) {
    const Expr each = graph.at(id);
    const bool is_multiple =
        each.is(Op::multiply) && (each.argument(0).is_uniform() || each.argument(1).is_uniform());
    return each.is_uniform() ||
           !(is_multiple || each.is(Op::add) || each.is(Op::subtract) || each.is(Op::negate));
  };
  return !value.is_uniform() &&
         std::ranges::all_of(graph.ancestors({&value, 1}, is_term), [&](NodeId id) {
           return !is_term(id) || graph.at(id).is_uniform() ||
                  !graph[id].derivative.keeps_constants();
         });
}

}  // namespace

Linearisation::Linearisation(const Mesh& mesh, const PdeProblem& problem,
                             const std::vector<Unknown>& unknowns,
                             const std::vector<Expr>& explicit_parts) {
  Graph& graph = *explicit_parts.front().graph;
  // Real fields that react may trade an amount whose sum is conserved. It stays so to rounding only
  // if all their means are stepped alike.
  const bool may_trade = std::ranges::count_if(unknowns, [&](const Unknown& each) {
                           return !each.is_complex && reacts(explicit_parts[each.component]);
                         }) > 1;

  const auto add_terms = [&](const Unknown& field, const Response& response, bool is_imaginary) {
    for (const auto& [derivative, coefficient] : response) {
      const ComplexExpr symbol = symbol_of(graph, mesh, derivative, field.parity);
      if (derivative.odd_axes() != 0 || !symbol.is_real() || !is_even_in_k(symbol.re)) continue;
      const Coefficient wanted{coefficient.value, derivative.degree() > 0};
      if ((derivative.keeps_constants() && may_trade && !field.is_complex) || wanted.value.is(0) ||
          (!wanted.is_of_derivative && has_no_mean(wanted.value)))
        continue;
      const auto index =
          std::ranges::find_if(coefficients_,
                               [&](const Coefficient& each) {
                                 return each.value.id == wanted.value.id &&
                                        each.is_of_derivative == wanted.is_of_derivative;
                               }) -
          coefficients_.begin();
      if (index == std::ssize(coefficients_)) coefficients_.push_back(wanted);
      terms_.push_back({field, static_cast<int>(index),
                        coefficient.scale * std::pow(wavenumber_unit(mesh), derivative.degree()),
                        is_imaginary, symbol.re,
                        LinearForm::to_string({{}, derivative, symbol, field.name, field.index})});
    }
  };
  for (const Unknown& field : unknowns) {
    if (problem.equations[field.equation].stiff || field.is_global) continue;
    const auto entry = [&](int row, int column) {
      return response_of(explicit_parts[field.component + row], field.component + column);
    };
    if (!field.is_complex) {
      add_terms(field, entry(0, 0), false);
      continue;
    }
    // What acts on the conjugate would couple the two parts by a whole matrix.
    add_terms(field, mean_response(entry(0, 0), entry(1, 1), graph.constant(1)), false);
    add_terms(field, mean_response(entry(1, 0), entry(0, 1), graph.constant(-1)), true);
  }
}

Multiplier Linearisation::with(std::span<const Expr> constants) const {
  Multiplier sum;
  for (const Term& term : terms_) {
    const Expr value = term.scale * constants[term.coefficient] * term.symbol;
    const int re = term.field.component;
    const int im = re + 1;
    sum.add(term.is_imaginary ? im : re, re, value);
    if (term.field.is_complex)
      sum.add(term.is_imaginary ? re : im, im, term.is_imaginary ? -value : value);
  }
  return sum;
}

Expr Linearisation::bound(const Unknown& unknown, std::span<const Expr> bounds) const {
  Expr sum = bounds.front().like(0);
  for (const Term& term : terms_) {
    if (term.field.index == unknown.index)
      sum = sum + std::abs(term.scale) * bounds[term.coefficient] * apply(Op::abs, term.symbol);
  }
  return sum;
}

std::string Linearisation::to_string(const Unknown& unknown) const {
  std::string text;
  for (int number = 0; const Term& term : terms_) {
    ++number;
    if (term.field.index != unknown.index) continue;
    text += fmt::format("{}a{}*{}{}", text.empty() ? "" : " + ", number,
                        term.is_imaginary ? "I*" : "", term.text);
  }
  return text.empty() ? "0" : text;
}

}  // namespace meshwave::detail
