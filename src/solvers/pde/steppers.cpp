// The schemes of Cox and Matthews, J. Comput. Phys. 176 (2002) 430, in terms of phi functions.
// keep() marks what is stored between stages; all else is worked out again where it is needed.

#include <meshwave/solvers/pde/steppers.hpp>

namespace meshwave::detail {
namespace {

Step etd1(LinearPart& linear, const ExplicitPart& n, const Spectra& u, Expr t, Expr /*h*/) {
  return {linear.function({{1, 0, 0, 0}}) * u + linear.weight({{0, 1, 0, 0}}) * n(u, t), 0 * u};
}

Step etdrk2(LinearPart& linear, const ExplicitPart& n, const Spectra& u, Expr t, Expr h) {
  const Multiplier weight = linear.weight({{0, 0, 1, 0}});
  const Spectra a = etd1(linear, n, u, t, h).next;
  const Spectra last = weight * n(a, t + h);
  return {keep(a - weight * n(u, t)) + last, last - keep(weight * n(u, t))};
}

Step etdrk4(LinearPart& linear, const ExplicitPart& n, const Spectra& u, Expr t, Expr h) {
  const Multiplier half_decay = linear.function({{1, 0, 0, 0}, true});
  const Multiplier half_weight = linear.weight({{0, 0.5, 0, 0}, true});
  const Multiplier first = linear.weight({{0, 1, -3, 4}});
  const Multiplier middle = linear.weight({{0, 0, 2, -4}});
  const Multiplier last = linear.weight({{0, 0, -1, 4}});

  const Spectra decayed = half_decay * u;
  const Spectra n_u = keep(n(u, t));
  const Spectra a = decayed + half_weight * n_u;
  const Spectra n_a = keep(n(a, t + 0.5 * h));
  const Spectra b = keep(decayed + half_weight * n_a);
  const Spectra n_b = n(b, t + 0.5 * h);
  const Spectra c = keep(half_decay * a + half_weight * (2 * n_b - n_u));
  const Spectra n_c = n(c, t + h);
  // With n_u and n_c in place of the two middle stages, the scheme is of second order.
  return {keep(half_decay * decayed + first * n_u + middle * (n_a + n_b)) + last * n_c,
          middle * (keep(n_a + n_b - n_u) - n_c)};
}

}  // namespace

Step take_step(Method method, LinearPart& linear, const ExplicitPart& n, const Spectra& u, Expr t,
               Expr h) {
  const auto scheme = method == Method::etd1 ? etd1 : method == Method::etdrk2 ? etdrk2 : etdrk4;
  return scheme(linear, n, u, t, h);
}

int order_of_error(Method method) {
  return method == Method::etd1 ? 0 : method == Method::etdrk2 ? 2 : 3;
}

}  // namespace meshwave::detail
