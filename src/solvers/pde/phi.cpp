#include <cmath>

#include <meshwave/solvers/pde/phi.hpp>

namespace meshwave::detail {
namespace {

/// Beyond this size the recurrence loses at most a bit or two at each step.
constexpr double series_radius = 2;
/// The first term left out, 2^22 / 25!, is below the rounding of the sum.
constexpr int last_factorial = 24;

ComplexExpr inverse_factorial(int n, ComplexExpr like) { return like.like(1 / std::tgamma(n + 1)); }

}  // namespace

ComplexExpr phi(int n, ComplexExpr z) {
  ComplexExpr recurrence = fused::Exp::complex(z.pair());
  if (n == 0) return recurrence;
  if (z.constant() == 0.0) return inverse_factorial(n, z);
  for (int j = 0; j < n; ++j) recurrence = (recurrence - inverse_factorial(j, z)) / z;

  // The sum of z^j / (j + n)!, by Horner's rule.
  ComplexExpr series = inverse_factorial(last_factorial, z);
  for (int j = last_factorial - 1; j >= n; --j) series = series * z + inverse_factorial(j, z);

  const Expr size_squared = z.re * z.re + z.im * z.im;
  return where(apply(Op::less, size_squared, z.re.like(series_radius * series_radius)), series,
               recurrence);
}

}  // namespace meshwave::detail
