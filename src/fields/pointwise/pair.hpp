// Complex arithmetic in terms of the real kind, and how a function of the table is called.
//
// R is a number, or stands in for one: a batch of them, a traced value, or a formula's node. A
// stand-in has the four operators, `like`, and `on_reals(F{}, operands...)`.

#pragma once

#include <concepts>

#include <meshwave/mesh/portability.hpp>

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

/// A constant of the same kind as `a`.
template <class R>
MESHWAVE_HOST_DEVICE R like([[maybe_unused]] const R& a, double value) {
  if constexpr (std::floating_point<R>) {
    return static_cast<R>(value);
  } else {
    return a.like(value);
  }
}

/// -a, even of a zero, whose sign tells the side of a branch cut.
template <class R>
MESHWAVE_HOST_DEVICE R opposite(const R& a) {
  return -a;
}

template <class Value>
MESHWAVE_HOST_DEVICE auto as_pair(Value a) {
  if constexpr (is_pair<Value>) {
    return a;
  } else {
    return Pair<Value>{a, like(a, 0)};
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

template <class R>
MESHWAVE_HOST_DEVICE Pair<R> times_i(Pair<R> z) {
  return {-z.im, z.re};
}

/// The function F of real or complex values.
template <class F, class... Values>
MESHWAVE_HOST_DEVICE auto call(const Values&... values) {
  if constexpr ((is_pair<Values> || ...)) {
    static_assert(
        requires { F::complex(values...); },
        "This function takes only real values. Use real(), imag() or abs().");
    return F::complex(values...);
  } else if constexpr (requires { F::real(values...); }) {
    return F::real(values...);
  } else {
    return on_reals(F{}, values...);
  }
}

}  // namespace meshwave::detail::fused
