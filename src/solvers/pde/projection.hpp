// The projection of vectors onto zero divergence.

#pragma once

#include <vector>

#include <meshwave/solvers/pde/spectra.hpp>
#include <meshwave/solvers/pde/unknowns.hpp>

namespace meshwave::detail {

/// Takes from each solenoidal vector the gradient that has its divergence.
///
/// It uses first-derivative wavenumbers throughout, in k^2 too, so it is exact on any field. Those
/// cannot see the divergence of a component's Nyquist mode along its own axis, so that is dropped.
class Projection {
 public:
  Projection(Graph& graph, const Mesh& mesh, Dealias dealias,
             const std::vector<Equation>& equations, const std::vector<Unknown>& unknowns);

  bool acts_on(int component) const;

  Spectra operator()(Spectra spectra) const;
  /// For the components of one vector.
  Multiplier matrix_for(int component) const;

 private:
  struct Vector {
    int first;
    /// For each axis, the symbols of the divergence's term, and of the gradient.
    std::vector<ComplexExpr> divergence{};
    std::vector<ComplexExpr> gradient{};
    /// For each component, 1 at the modes that it keeps.
    std::vector<Expr> kept{};

    bool has(int component) const {
      return component >= first && component < first + std::ssize(gradient);
    }
  };

  std::vector<Vector> vectors_;
  Expr inverse_k_squared_;
};

}  // namespace meshwave::detail
