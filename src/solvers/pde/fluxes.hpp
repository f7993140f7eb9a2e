// The outermost derivatives of an equation, which decide what crosses the edges of the box.

#pragma once

#include <optional>
#include <vector>

#include <meshwave/fields/formula/calculus.hpp>
#include <meshwave/fields/formula/linear_form.hpp>
#include <meshwave/solvers/pde/projection.hpp>

namespace meshwave::detail {

/// The outermost derivatives in a field's equation. They say what crosses the edges of the box, so
/// some must be those of a series, whatever is in them: a series conserves, and holds a condition.
class Fluxes {
 public:
  /// `explicit_part` and `stiff_part` make up the right-hand side of `field`.
  Fluxes(const Mesh& mesh, Parities& parities, Calculus& calculus, const Unknown& field,
         const Projection& projection, const LinearForm& explicit_part,
         const LinearForm& stiff_part);

  /// A term of the explicit part, without its coefficient.
  ComplexExpr value_of(const LinearForm::Term& term);

 private:
  Expr with_fluxes(Expr typed);
  /// If it stands under factors, `factors_break` has the axes along which those are not smooth.
  Expr derivative_of(Expr typed, const Derivative& derivative,
                     std::optional<int> factors_break = {});
  bool stays_on_ring(Expr flux) const;
  bool holds_condition(Expr flux, int axis, int order, bool has_factor) const;
  bool is_own(const Node& node) const;

  const Mesh& mesh_;
  Parities& parities_;
  Calculus& calculus_;
  const Unknown& field_;
  const Projection& projection_;
  /// Whether the equation is of fourth order, with no profile to set the second condition.
  bool is_sealed_ = false;
};

/// Gives each flux, as in dx(D*dx(u)), the Nyquist mode that its first derivative loses: that mode
/// then diffuses by the mean of D.
std::vector<Expr> with_nyquist_fluxes(Graph& graph, const Mesh& mesh, Parities& parities,
                                      const std::vector<Expr>& formulas);

}  // namespace meshwave::detail
