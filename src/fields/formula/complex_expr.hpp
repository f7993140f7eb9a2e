// Complex values in a graph.

#pragma once

#include <complex>
#include <optional>

#include <meshwave/fields/formula/graph.hpp>

namespace meshwave::detail {

/// A complex value as two real ones. It is real if `im` is the constant zero, and then all that
/// follows from it folds to real arithmetic, so real formulas pay nothing for this.
struct ComplexExpr {
  using Pair = fused::Pair<Expr>;
  Expr re;
  Expr im;

  ComplexExpr() = default;
  ComplexExpr(Expr real) : re(real), im(real.like(0)) {}
  ComplexExpr(Expr real, Expr imaginary) : re(real), im(imaginary) {}
  ComplexExpr(Pair z) : re(z.re), im(z.im) {}

  Pair pair() const { return {re, im}; }
  bool is_real() const { return im.is(0); }
  bool is_uniform() const { return re.is_uniform() && im.is_uniform(); }
  std::optional<std::complex<double>> constant() const {
    if (!re.constant() || !im.constant()) return std::nullopt;
    return std::complex(re.node().value, im.node().value);
  }
  ComplexExpr like(std::complex<double> value) const {
    return {re.like(value.real()), re.like(value.imag())};
  }
};

inline ComplexExpr conj(ComplexExpr z) { return {z.re, -z.im}; }
inline ComplexExpr times_i(ComplexExpr z) { return fused::times_i(z.pair()); }
inline ComplexExpr operator-(ComplexExpr z) { return -z.pair(); }
inline ComplexExpr operator+(ComplexExpr a, ComplexExpr b) { return a.pair() + b.pair(); }
inline ComplexExpr operator-(ComplexExpr a, ComplexExpr b) { return a.pair() - b.pair(); }
inline ComplexExpr operator*(ComplexExpr a, ComplexExpr b) { return a.pair() * b.pair(); }
inline ComplexExpr operator*(double a, ComplexExpr b) { return b.re.like(a) * b.pair(); }
inline ComplexExpr operator/(ComplexExpr a, ComplexExpr b) {
  if (b.is_real()) return {a.re / b.re, a.is_real() ? a.im : a.im / b.re};
  if (b.re.is(0)) return -times_i(a) / ComplexExpr(b.im);
  return a.pair() / b.pair();
}
inline ComplexExpr where(Expr test, ComplexExpr a, ComplexExpr b) {
  return fused::Where::complex(test, a.pair(), b.pair());
}

/// `as_complex` makes a difference for real values: without it they stay real, so that sqrt(-1) is
/// not a number. Complex values take the principal branch.
inline ComplexExpr power(ComplexExpr base, ComplexExpr exponent, bool as_complex) {
  if (!as_complex && base.is_real() && exponent.is_real())
    return apply(Op::power, base.re, exponent.re);
  if (exponent.is_real() && exponent.re.constant()) {
    if (const std::optional<int> whole = small_integer(exponent.re.node().value)) {
      if (*whole == 0) return base.like(1);
      return *whole > 0 ? whole_power(base, *whole) : base.like(1) / whole_power(base, -*whole);
    }
  }
  return fused::Power::complex(base.pair(), exponent.pair());
}

}  // namespace meshwave::detail
