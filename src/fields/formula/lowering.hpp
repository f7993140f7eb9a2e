#pragma once

#include <map>
#include <span>
#include <utility>
#include <vector>

#include <meshwave/fields/formula/combinations.hpp>
#include <meshwave/fields/formula/complex_expr.hpp>
#include <meshwave/mesh/mesh.hpp>

namespace meshwave::detail {

/// What a derivative multiplies each mode by, over wavenumber_unit() to its degree. Where it is odd
/// along an axis, it is zero at that axis's Nyquist mode.
ComplexExpr symbol_of(Graph& graph, const Derivative& derivative);

/// Rewrites formulas of fields and derivatives as work on points, work on modes, and as few
/// transforms between them as it can find. Spectra are normalised: mode 0 is the mean.
class Lowering {
 public:
  /// A spectrum as  factor * rest.  The factor depends on the mesh alone, so it can go in a table.
  struct Factored {
    ComplexExpr factor;
    ComplexExpr rest;
  };
  struct Result {
    std::vector<Expr> values;
    std::vector<Factored> spectra;
  };

  /// Plans for the values (on points, or uniform) and the spectra of some formulas.
  Lowering(Graph& graph, const Mesh& mesh, std::vector<Expr> values,
           const std::vector<Expr>& spectra);

  /// Those results, for these spectra of the fields at this time. A stepper asks once a stage.
  Result at(std::span<const ComplexExpr> fields, Expr time) const;

  /// Whether anything but fields is differentiated on the way to the points. If not, the only
  /// modes that matter are those of the fields and of the results.
  bool differentiates_products() const;

 private:
  /// derivative(atom), where the atom is a field or is not linear.
  using Thing = std::pair<NodeId, Derivative>;
  /// Weights include the powers of the wavenumber unit.
  using Terms = std::map<Thing, double>;

  /// A spectrum to be made: terms in fields and uniform values, and multiples of transforms.
  struct Spectrum {
    Terms direct;
    /// Each is a derivative of the wanted sum of that index in forwards_.
    std::vector<std::pair<Derivative, int>> transformed;
  };

  /// A linear expression that holds a derivative or is a field, and is needed on points.
  struct OnPoints {
    /// Terms that are on points already.
    Terms local;
    /// The rest: the wanted sum of this index in inverses_.
    int inverse;
  };

  class Builder;

  Terms terms_of(NodeId root) const;
  Spectrum plan_spectrum(const Terms& terms, std::vector<Combination>& forwards) const;

  Graph& graph_;
  double point_count_;
  double wavenumber_unit_;
  std::vector<Expr> value_roots_;
  /// The nodes whose values are needed, ascending.
  std::vector<NodeId> needed_;
  std::map<NodeId, OnPoints> on_points_;
  /// Over things in the order of their first use; one of inverse_spectra_ for each of its basis.
  Factoring inverses_;
  std::vector<Spectrum> inverse_spectra_;
  std::vector<Spectrum> root_spectra_;
  /// Over atoms.
  Factoring forwards_;
};

}  // namespace meshwave::detail
