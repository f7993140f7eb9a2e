#pragma once

#include <string>
#include <vector>

#include <meshwave/fields/formula/complex_expr.hpp>
#include <meshwave/solvers/pde/pde_solver.hpp>

namespace meshwave::detail {

/// The symbol of one field's stiff part, as  A + iB  for operators A and B that keep real fields
/// real.
struct StiffSymbol {
  /// The field's real component. If `is_complex`, its imaginary one is the next.
  int component;
  bool is_complex;
  ComplexExpr a;
  ComplexExpr b;

  int last_component() const { return is_complex ? component + 1 : component; }
};

/// A problem, checked and split, as expressions of real components.
struct Model {
  /// @throws InputError
  Model(Graph& graph, const Mesh& mesh, const PdeProblem& problem);

  /// One for each field.
  std::vector<StiffSymbol> stiff;
  std::vector<PdeExplanation::Split> splits;
  /// One for each component.
  std::vector<Expr> starts;
  std::vector<Expr> explicit_parts;

  /// The degree to dealias for; below 2, none.
  int dealiased_degree = 0;

  std::vector<Expr> diagnostics;
  std::vector<std::string> warnings;
};

}  // namespace meshwave::detail
