#pragma once

#include <complex>
#include <optional>

#include <meshwave/fields/formula/graph.hpp>

namespace meshwave::detail {

/// A complex value as two real ones. It is real if `im` is the constant zero, and then all that
/// follows from it folds to real arithmetic, so real formulas pay nothing for this.
struct ComplexExpr {
  Expr re;
  Expr im;

  ComplexExpr() = default;
  ComplexExpr(Expr real) : re(real), im(real.like(0)) {}
  ComplexExpr(Expr real, Expr imaginary) : re(real), im(imaginary) {}

  bool is_real() const { return im.is(0); }
  bool is_uniform() const { return re.is_uniform() && im.is_uniform(); }
  std::optional<std::complex<double>> constant() const;
  ComplexExpr like(std::complex<double> value) const {
    return {re.like(value.real()), re.like(value.imag())};
  }
};

inline ComplexExpr conj(ComplexExpr z) { return {z.re, -z.im}; }
inline ComplexExpr times_i(ComplexExpr z) { return {-z.im, z.re}; }
inline ComplexExpr operator-(ComplexExpr z) { return {-z.re, -z.im}; }
inline ComplexExpr operator+(ComplexExpr a, ComplexExpr b) { return {a.re + b.re, a.im + b.im}; }
inline ComplexExpr operator-(ComplexExpr a, ComplexExpr b) { return {a.re - b.re, a.im - b.im}; }
inline ComplexExpr operator*(ComplexExpr a, ComplexExpr b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
inline ComplexExpr operator*(double a, ComplexExpr b) { return {a * b.re, a * b.im}; }
ComplexExpr operator/(ComplexExpr a, ComplexExpr b);
inline ComplexExpr where(Expr test, ComplexExpr a, ComplexExpr b) {
  return {where(test, a.re, b.re), where(test, a.im, b.im)};
}

Expr modulus(ComplexExpr z);
/// `as_complex` makes a difference for real values: without it they stay real, so that sqrt(-1) is
/// not a number. Complex values take the principal branch.
ComplexExpr power(ComplexExpr base, ComplexExpr exponent, bool as_complex);

/// A function of one argument, likewise. Empty if the function has no complex form here.
std::optional<ComplexExpr> apply_function(Op op, ComplexExpr z, bool as_complex);

}  // namespace meshwave::detail
