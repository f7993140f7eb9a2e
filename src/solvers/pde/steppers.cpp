// The schemes of Cox and Matthews, J. Comput. Phys. 176 (2002) 430, in terms of phi functions.
// store() marks what is stored between stages; all else is worked out again where it is needed.

#include <meshwave/solvers/pde/step_control.hpp>
#include <meshwave/solvers/pde/steppers.hpp>

namespace meshwave::detail {
namespace {

StepResult etd1(LinearPart& linear, const ExplicitPart& n, const Spectra& u, Expr t, Expr /*h*/) {
  return {linear.function({{1, 0, 0, 0}}) * u + linear.weight({{0, 1, 0, 0}}) * n(u, t)};
}

StepResult etdrk2(LinearPart& linear, const ExplicitPart& n, const Spectra& u, Expr t, Expr h) {
  const Multiplier weight = linear.weight({{0, 0, 1, 0}});
  const Spectra a = etd1(linear, n, u, t, h).next;
  const Spectra last = weight * n(a, t + h);
  return {
      store(a - weight * n(u, t)) + last, {last - store(weight * n(u, t))}, {{weight, n(u, t)}}};
}

StepResult etdrk4(LinearPart& linear, const ExplicitPart& n, const Spectra& u, Expr t, Expr h) {
  const Multiplier half_decay = linear.function({{1, 0, 0, 0}, true});
  const Multiplier half_weight = linear.weight({{0, 0.5, 0, 0}, true});
  const Multiplier first = linear.weight({{0, 1, -3, 4}});
  const Multiplier middle = linear.weight({{0, 0, 2, -4}});
  const Multiplier last = linear.weight({{0, 0, -1, 4}});

  const Spectra decayed = half_decay * u;
  const Spectra n_u = store(n(u, t));
  const Spectra a = decayed + half_weight * n_u;
  const Spectra n_a = store(n(a, t + 0.5 * h));
  const Spectra b = store(decayed + half_weight * n_a);
  const Spectra n_b = n(b, t + 0.5 * h);
  const Spectra c = store(half_decay * a + half_weight * (2 * n_b - n_u));
  const Spectra n_c = n(c, t + h);
  return {store(half_decay * decayed + first * n_u + middle * (n_a + n_b)) + last * n_c,
          {middle * (store(n_a + n_b - n_u) - n_c), middle * (n_a - n_b)},
          {{middle, n_a - n_b}}};
}

/// The same with Krogstad's stages, J. Comput. Phys. 203 (2005) 72. They take a table more, and
/// lose less order on stiff problems, which is what sets the step once its error is controlled.
StepResult krogstad(LinearPart& linear, const ExplicitPart& n, const Spectra& u, Expr t, Expr h) {
  const Multiplier half_decay = linear.function({{1, 0, 0, 0}, true});
  const Multiplier middle = linear.weight({{0, 0, 2, -4}});
  const Multiplier last = linear.weight({{0, 0, -1, 4}});

  const Spectra n_u = store(n(u, t));
  const auto change_at = [&](const Spectra& stage, Expr time) { return n(stage, time) - n_u; };
  const Spectra euler = half_decay * (half_decay * u) + linear.weight({{0, 1, 0, 0}}) * n_u;
  const Spectra a = half_decay * u + linear.weight({{0, 0.5, 0, 0}, true}) * n_u;
  const Spectra at_a = store(change_at(a, t + 0.5 * h));
  const Spectra at_b = change_at(a + linear.weight({{0, 0, 1, 0}, true}) * at_a, t + 0.5 * h);
  const Spectra at_c = change_at(euler + (middle + last) * (2 * at_b), t + h);
  const Spectra at_middle = store(at_a + at_b);
  // With the change at c in place of those two, the scheme is of second order. That difference
  // cancels when stages overshoot in turn, but then the middle ones disagree.
  return {store(euler + middle * at_middle) + last * at_c,
          {middle * (at_middle - at_c), middle * (at_a - at_b)}};
}

}  // namespace

StepResult take_step(Method method, bool with_errors, LinearPart& linear, const ExplicitPart& n,
                     const Spectra& u, Expr t, Expr h) {
  switch (method) {
    case Method::etd1: return etd1(linear, n, u, t, h);
    case Method::etdrk2: return etdrk2(linear, n, u, t, h);
    case Method::etdrk4: return (with_errors ? krogstad : etdrk4)(linear, n, u, t, h);
  }
  refuse_unknown(method);
}

int order_of(Method method) {
  switch (method) {
    case Method::etd1: return 1;
    case Method::etdrk2: return 2;
    case Method::etdrk4: return 4;
  }
  refuse_unknown(method);
}

int order_of_error(Method method) {
  switch (method) {
    case Method::etd1: return 0;
    case Method::etdrk2: return 2;
    case Method::etdrk4: return 3;
  }
  refuse_unknown(method);
}

}  // namespace meshwave::detail
