// The stiff terms that are hidden in explicit parts.

#pragma once

#include <span>
#include <string>
#include <vector>

#include <meshwave/solvers/pde/spectra.hpp>
#include <meshwave/solvers/pde/unknowns.hpp>

namespace meshwave::detail {

/// How each explicit part answers a small change of its own field, as a sum of
/// coefficient(x) * derivative. With a constant in place of each coefficient, such a term can be
/// added to L and taken from N. That is exact for any constant, and for a good one leaves N mild.
///
/// Only real symbols that are even in each wavenumber are kept, so tables stay as small as they
/// are. That leaves out advection, which is seldom stiff.
class Linearisation {
 public:
  struct Coefficient {
    /// On points, or uniform.
    Expr value;
    /// Whether it multiplies a derivative, whose shortest waves are stiff at any step.
    bool is_of_derivative;
  };

  Linearisation() = default;
  /// There is an explicit part for each component. A field that states its stiff part keeps that.
  Linearisation(const Mesh& mesh, const PdeProblem& problem, const std::vector<Unknown>& unknowns,
                const std::vector<Expr>& explicit_parts);

  const std::vector<Coefficient>& coefficients() const { return coefficients_; }
  /// The terms, with a uniform value for each coefficient.
  Multiplier with(std::span<const Expr> constants) const;
  /// A bound on one unknown's symbol, given one on each coefficient.
  Expr bound(const Unknown& unknown, std::span<const Expr> bounds) const;
  /// One unknown's terms, such as "a1*laplacian(u)"; "0" if it has none.
  std::string to_string(const Unknown& unknown) const;

 private:
  struct Term {
    Names::Scalar field;
    int coefficient;
    /// A factor that single precision may not hold apart from the coefficient.
    double scale;
    bool is_imaginary;
    Expr symbol;
    std::string text;
  };

  std::vector<Coefficient> coefficients_;
  std::vector<Term> terms_;
};

}  // namespace meshwave::detail
