#pragma once

#include <meshwave/fields/pointwise/real_functions.hpp>
#include <meshwave/fields/pointwise/traced.hpp>

// Complex arithmetic in terms of the real kind, R being float, double or Traced. Functions take
// their principal branches.

namespace meshwave::detail::fused {

template <class R>
struct Pair {
  R re;
  R im;
};

template <class Value>
constexpr bool is_pair = false;
template <class R>
constexpr bool is_pair<Pair<R>> = true;

template <class Value>
MESHWAVE_HOST_DEVICE auto as_pair(Value a) {
  if constexpr (is_pair<Value>) {
    return a;
  } else {
    return Pair<Value>{a, Value(0)};
  }
}

// A real operand is not made complex first: its zero would cost time, and turn infinities to NaN.
#define MESHWAVE_PAIR_OPERATOR(symbol, Left, Right, ...)          \
  template <class R>                                              \
  MESHWAVE_HOST_DEVICE Pair<R> operator symbol(Left a, Right b) { \
    return {__VA_ARGS__};                                         \
  }
MESHWAVE_PAIR_OPERATOR(+, Pair<R>, Pair<R>, a.re + b.re, a.im + b.im)
MESHWAVE_PAIR_OPERATOR(+, Pair<R>, R, a.re + b, a.im)
MESHWAVE_PAIR_OPERATOR(+, R, Pair<R>, a + b.re, b.im)
MESHWAVE_PAIR_OPERATOR(-, Pair<R>, Pair<R>, a.re - b.re, a.im - b.im)
MESHWAVE_PAIR_OPERATOR(-, Pair<R>, R, a.re - b, a.im)
MESHWAVE_PAIR_OPERATOR(-, R, Pair<R>, a - b.re, -b.im)
MESHWAVE_PAIR_OPERATOR(*, Pair<R>, Pair<R>, (a.re * b.re) - (a.im * b.im),
                       (a.re * b.im) + (a.im * b.re))
MESHWAVE_PAIR_OPERATOR(*, Pair<R>, R, (a.re * b), (a.im * b))
MESHWAVE_PAIR_OPERATOR(*, R, Pair<R>, (a * b.re), (a * b.im))
MESHWAVE_PAIR_OPERATOR(/, Pair<R>, R, a.re / b, a.im / b)
#undef MESHWAVE_PAIR_OPERATOR

template <class R>
MESHWAVE_HOST_DEVICE Pair<R> operator-(Pair<R> z) {
  return {-z.re, -z.im};
}

template <class Value, class R>
MESHWAVE_HOST_DEVICE Pair<R> operator/(Value a, Pair<R> b) {
  // Scaling first keeps the squared modulus from overflowing or vanishing.
  const Pair<R> unit = b / call<Op::max>(call<Op::abs>(b.re), call<Op::abs>(b.im));
  return a * Pair<R>{unit.re, -unit.im} / (b.re * unit.re + b.im * unit.im);
}

template <class R>
MESHWAVE_HOST_DEVICE Pair<R> times_i(Pair<R> z) {
  return {-z.im, z.re};
}

template <class R>
MESHWAVE_HOST_DEVICE R modulus(Pair<R> z) {
  return call<Op::hypot>(z.re, z.im);
}

template <class R>
MESHWAVE_HOST_DEVICE Pair<R> pair_where(R test, Pair<R> a, Pair<R> b) {
  return {call<Op::where>(test, a.re, b.re), call<Op::where>(test, a.im, b.im)};
}

template <class R>
MESHWAVE_HOST_DEVICE Pair<R> pair_exp(Pair<R> z) {
  return call<Op::exp>(z.re) * Pair<R>{call<Op::cos>(z.im), call<Op::sin>(z.im)};
}

template <class R>
MESHWAVE_HOST_DEVICE Pair<R> pair_log(Pair<R> z) {
  return {call<Op::log>(modulus(z)), call<Op::atan2>(z.im, z.re)};
}

template <class R>
MESHWAVE_HOST_DEVICE Pair<R> pair_sqrt(Pair<R> z) {
  // The larger part comes from a sum, and the smaller from a quotient, so that nothing cancels.
  const R larger = call<Op::sqrt>(R(0.5) * modulus(z) + R(0.5) * call<Op::abs>(z.re));
  const R smaller = call<Op::where>(larger, R(0.5) * call<Op::abs>(z.im) / larger, R(0));
  const Pair<R> root =
      pair_where(call<Op::less>(z.re, R(0)), Pair<R>{smaller, larger}, Pair<R>{larger, smaller});
  // On the cut, the sign of a zero tells the side, as it does for log.
  const R is_below = call<Op::less>(z.im + R(1) / z.im, R(0));
  return {root.re, call<Op::where>(is_below, -root.im, root.im)};
}

template <class R>
MESHWAVE_HOST_DEVICE Pair<R> pair_sinh(Pair<R> z) {
  return {call<Op::sinh>(z.re) * call<Op::cos>(z.im), call<Op::cosh>(z.re) * call<Op::sin>(z.im)};
}

template <class R>
MESHWAVE_HOST_DEVICE Pair<R> pair_cosh(Pair<R> z) {
  return {call<Op::cosh>(z.re) * call<Op::cos>(z.im), call<Op::sinh>(z.re) * call<Op::sin>(z.im)};
}

template <class R>
MESHWAVE_HOST_DEVICE Pair<R> pair_tanh(Pair<R> z) {
  // Divided through by cosh(re)^2, which may overflow harmlessly.
  const R sech = R(1) / call<Op::cosh>(z.re);
  const R t = call<Op::tanh>(z.re);
  const R c = call<Op::cos>(z.im) * sech;
  return Pair<R>{t, call<Op::sin>(z.im) * sech * c} / (c * c + t * t);
}

template <class R>
MESHWAVE_HOST_DEVICE Pair<R> pair_power(Pair<R> base, Pair<R> exponent) {
  return pair_where(modulus(base), pair_exp(exponent * pair_log(base)),
                    as_pair(call<Op::power>(R(0), exponent.re)));
}

/// A function of one complex argument.
template <Op Operation, class R>
MESHWAVE_HOST_DEVICE auto call(Pair<R> z) {
  constexpr Op op = Operation;
  // clang-format off
  if constexpr (op == Op::abs) return modulus(z);
  else if constexpr (op == Op::sign) return pair_where(modulus(z), z / modulus(z), z);
  else if constexpr (op == Op::sqrt) return pair_sqrt(z);
  else if constexpr (op == Op::exp) return pair_exp(z);
  else if constexpr (op == Op::log) return pair_log(z);
  else if constexpr (op == Op::sinh) return pair_sinh(z);
  else if constexpr (op == Op::cosh) return pair_cosh(z);
  else if constexpr (op == Op::tanh) return pair_tanh(z);
  else if constexpr (op == Op::sin) return -times_i(pair_sinh(times_i(z)));
  else if constexpr (op == Op::cos) return pair_cosh(times_i(z));
  else {
    static_assert(op == Op::tan, "This function takes only real values. Use real(), imag() or abs().");
    return -times_i(pair_tanh(times_i(z)));
  }
  // clang-format on
}

}  // namespace meshwave::detail::fused
