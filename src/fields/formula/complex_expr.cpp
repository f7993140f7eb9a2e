#include <numbers>

#include <meshwave/fields/formula/complex_expr.hpp>

namespace meshwave::detail {
namespace {

ComplexExpr exp(ComplexExpr z) {
  return apply(Op::exp, z.re) * ComplexExpr(apply(Op::cos, z.im), apply(Op::sin, z.im));
}

ComplexExpr log(ComplexExpr z) {
  return {apply(Op::log, modulus(z)), apply(Op::atan2, z.im, z.re)};
}

ComplexExpr sqrt(ComplexExpr z) {
  // Find the larger part by a sum, and the smaller by a quotient, so that nothing cancels.
  const Expr zero = z.re.like(0);
  const Expr larger = apply(Op::sqrt, 0.5 * (modulus(z) + apply(Op::abs, z.re)));
  const Expr smaller = where(larger, 0.5 * apply(Op::abs, z.im) / larger, zero);
  const Expr is_left = apply(Op::less, z.re, zero);
  const Expr height = where(is_left, larger, smaller);
  return {where(is_left, smaller, larger), where(apply(Op::less, z.im, zero), -height, height)};
}

ComplexExpr sinh(ComplexExpr z) {
  return {apply(Op::sinh, z.re) * apply(Op::cos, z.im),
          apply(Op::cosh, z.re) * apply(Op::sin, z.im)};
}

ComplexExpr cosh(ComplexExpr z) {
  return {apply(Op::cosh, z.re) * apply(Op::cos, z.im),
          apply(Op::sinh, z.re) * apply(Op::sin, z.im)};
}

ComplexExpr tanh(ComplexExpr z) {
  // Divided through by cosh(re)^2, which may overflow harmlessly.
  const Expr sech2 = apply(Op::power, apply(Op::cosh, z.re), z.re.like(-2));
  const Expr t = apply(Op::tanh, z.re);
  const Expr cos = apply(Op::cos, z.im);
  const Expr denominator = cos * cos * sech2 + t * t;
  return {t / denominator, apply(Op::sin, z.im) * cos * sech2 / denominator};
}

ComplexExpr asin(ComplexExpr z) {
  // Of the two reciprocal values root +- iz, take the one in which nothing cancels.
  const ComplexExpr root = sqrt(z.like(1) - z * z);
  const ComplexExpr from_below = -times_i(log(root + times_i(z)));
  const ComplexExpr from_above = times_i(log(root - times_i(z)));
  return where(apply(Op::less, z.im, z.re.like(0)), from_below, from_above);
}

}  // namespace

std::optional<std::complex<double>> ComplexExpr::constant() const {
  if (!re.constant() || !im.constant()) return std::nullopt;
  return std::complex(*re.constant(), *im.constant());
}

ComplexExpr operator/(ComplexExpr a, ComplexExpr b) {
  if (b.is_real()) return {a.re / b.re, a.is_real() ? a.im : a.im / b.re};
  if (b.re.is(0)) return -times_i(a) / b.im;
  // Scaling first keeps the squared modulus from overflowing or vanishing.
  const Expr scale = apply(Op::abs, b.re) + apply(Op::abs, b.im);
  const ComplexExpr unit = b / scale;
  return a * conj(unit) / (b.re * unit.re + b.im * unit.im);
}

Expr modulus(ComplexExpr z) { return apply(Op::hypot, z.re, z.im); }

ComplexExpr power(ComplexExpr base, ComplexExpr exponent, bool as_complex) {
  if (!as_complex && base.is_real() && exponent.is_real())
    return apply(Op::power, base.re, exponent.re);
  if (exponent.is_real() && exponent.re.constant()) {
    if (const std::optional<int> whole = small_integer(*exponent.re.constant())) {
      if (*whole == 0) return base.like(1);
      return *whole > 0 ? whole_power(base, *whole) : base.like(1) / whole_power(base, -*whole);
    }
  }
  const Expr at_zero = apply(Op::power, base.re.like(0), exponent.re);
  return where(modulus(base), exp(exponent * log(base)), ComplexExpr(at_zero));
}

std::optional<ComplexExpr> apply_function(Op op, ComplexExpr z, bool as_complex) {
  const bool may_leave_the_reals =
      op == Op::sqrt || op == Op::log || op == Op::asin || op == Op::acos;
  if (z.is_real() && !(as_complex && may_leave_the_reals)) return apply(op, z.re);
  switch (op) {
    case Op::abs: return modulus(z);
    case Op::sign: return where(modulus(z), z / modulus(z), z.like(0));
    case Op::sqrt: return sqrt(z);
    case Op::exp: return exp(z);
    case Op::log: return log(z);
    case Op::sinh: return sinh(z);
    case Op::cosh: return cosh(z);
    case Op::tanh: return tanh(z);
    case Op::sin: return -times_i(sinh(times_i(z)));
    case Op::cos: return cosh(times_i(z));
    case Op::tan: return -times_i(tanh(times_i(z)));
    case Op::asin: return asin(z);
    case Op::acos: return z.like(std::numbers::pi / 2) - asin(z);
    case Op::atan: return 0.5 * times_i(log(z.like(1) - times_i(z)) - log(z.like(1) + times_i(z)));
    default: return std::nullopt;
  }
}

}  // namespace meshwave::detail
