// A problem's formulas, checked, split and ready to be lowered.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include <meshwave/fields/formula/lowering.hpp>
#include <meshwave/solvers/pde/linearisation.hpp>
#include <meshwave/solvers/pde/projection.hpp>

namespace meshwave::detail {

/// A problem, checked and split, as expressions of real components.
struct Model {
  struct Split {
    std::string stiff_part;
    std::string explicit_part;
  };

  /// @throws InputError
  Model(Graph& graph, const Mesh& mesh, const PdeProblem& problem, bool linearises = false);

  std::vector<Unknown> unknowns;
  Projection projection;
  /// The stiff part, and the groups of unknowns that it ties together.
  Multiplier stiff;
  std::vector<std::vector<int>> groups;
  /// For each unknown, as formulas.
  std::vector<Split> splits;

  /// One for each component.
  std::vector<Lowering::Series> starts;
  std::vector<Lowering::Series> explicit_parts;
  /// Of those, if it was asked for.
  Linearisation linearisation;
  /// Empty if no field has such a formula.
  std::vector<Lowering::Series> after_step;
  /// Of the noise; 0 where there is none. It is multiplied by the factor
  /// on modes, which is k^2 if it is conserved.
  std::vector<Expr> variances;
  std::vector<Expr> variance_factors;

  /// Whether a term lacks its field's symmetry at the walls, so that its error falls only as the
  /// square of the spacing.
  bool is_rough_at_walls = false;
  /// The degree to dealias for; below 2, none.
  int dealiased_degree = 0;

  std::vector<Expr> diagnostics;
  std::optional<Expr> stop_when;
  std::vector<std::string> warnings;
};

/// The rate at which some formulas change, one for each of the n real components, while component i
/// changes at the rate of the field n + i. Empty if they depend on time, or have a corner or a jump
/// in the fields.
std::optional<std::vector<Lowering::Series>> tangents_of(std::vector<Lowering::Series> formulas);

}  // namespace meshwave::detail
