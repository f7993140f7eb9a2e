// The schemes of Cox and Matthews, J. Comput. Phys. 176 (2002) 430, in terms of phi functions.
// keep() marks what is stored between stages; all else is worked out again where it is needed.

#include <meshwave/solvers/pde/phi.hpp>
#include <meshwave/solvers/pde/steppers.hpp>

namespace meshwave::detail {
namespace {

using Z = ComplexExpr;

Spectra etd1(LinearPart& of_hl, const ExplicitPart& n, const Spectra& u, Expr t, Expr h) {
  const Multiplier decay = of_hl.function([](Z z) { return phi(0, z); });
  const Multiplier weight = of_hl.weight([&](Z z) { return h * phi(1, z); });
  return decay * u + weight * n(u, t);
}

Spectra etdrk2(LinearPart& of_hl, const ExplicitPart& n, const Spectra& u, Expr t, Expr h) {
  const Multiplier weight = of_hl.weight([&](Z z) { return h * phi(2, z); });
  const Spectra a = etd1(of_hl, n, u, t, h);
  return keep(a - weight * n(u, t)) + weight * n(a, t + h);
}

Spectra etdrk4(LinearPart& of_hl, const ExplicitPart& n, const Spectra& u, Expr t, Expr h) {
  const Multiplier half_decay = of_hl.function([](Z z) { return phi(0, 0.5 * z); });
  const Multiplier half_weight = of_hl.weight([&](Z z) { return 0.5 * h * phi(1, 0.5 * z); });
  const Multiplier first =
      of_hl.weight([&](Z z) { return h * (phi(1, z) - 3 * phi(2, z) + 4 * phi(3, z)); });
  const Multiplier middle = of_hl.weight([&](Z z) { return h * (2 * phi(2, z) - 4 * phi(3, z)); });
  const Multiplier last = of_hl.weight([&](Z z) { return h * (4 * phi(3, z) - phi(2, z)); });

  const Spectra decayed = half_decay * u;
  const Spectra n_u = keep(n(u, t));
  const Spectra a = decayed + half_weight * n_u;
  const Spectra n_a = keep(n(a, t + 0.5 * h));
  const Spectra b = keep(decayed + half_weight * n_a);
  const Spectra n_b = n(b, t + 0.5 * h);
  const Spectra c = keep(half_decay * a + half_weight * (2 * n_b - n_u));
  return keep(half_decay * decayed + first * n_u + middle * (n_a + n_b)) + last * n(c, t + h);
}

}  // namespace

Spectra take_step(Method method, LinearPart& function_of_hl, const ExplicitPart& n,
                  const Spectra& u, Expr t, Expr h) {
  const auto scheme = method == Method::etd1 ? etd1 : method == Method::etdrk2 ? etdrk2 : etdrk4;
  return scheme(function_of_hl, n, u, t, h);
}

}  // namespace meshwave::detail
