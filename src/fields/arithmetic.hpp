// Pointwise arithmetic on fields.

#pragma once

#include <cstdint>
#include <utility>

#include <meshwave/fields/pointwise/launch.hpp>

// `u = a * x + exp(-w) * y` is one launch with no temporaries, on any device, whichever compiler
// builds it.
//
// Every function here takes fields, expressions and numbers, and gives an Expression. Values may be
// real or complex, and complex functions take their principal branches. A statement is worked out
// in double if any of its fields holds doubles, the target included, and otherwise in float.

namespace meshwave {

#define MESHWAVE_BINARY(name, Function)                                           \
  template <class A, class B>                                                     \
    requires FieldOperands<A, B>                                                  \
  auto name(A&& a, B&& b) {                                                       \
    return detail::fused::pointwise<detail::fused::Function>(std::forward<A>(a),  \
                                                             std::forward<B>(b)); \
  }

/// The same values. `u = +v` copies them, as `u.copy_from(v)` does.
template <FieldOperands A>
auto operator+(A&& a) {
  return detail::fused::as_expression(std::forward<A>(a));
}
/// The negative.
template <FieldOperands A>
auto operator-(A&& a) {
  return detail::fused::pointwise<detail::fused::Negate>(std::forward<A>(a));
}
/// The sum.
MESHWAVE_BINARY(operator+, Add)
/// The difference.
MESHWAVE_BINARY(operator-, Subtract)
/// The product.
MESHWAVE_BINARY(operator*, Multiply)
/// The quotient.
MESHWAVE_BINARY(operator/, Divide)

// Each function of the table, such as exp(a), atan2(y, x) or where(test, a, b).
#define MESHWAVE_FUNCTION(name, Function)                                                  \
  /** Pointwise, with the meaning and the arguments that it has in formulas. */            \
  template <class... A>                                                                    \
    requires(FieldOperands<A...> && sizeof...(A) == detail::fused::Function::traits.arity) \
  auto name(A&&... a) {                                                                    \
    return detail::fused::pointwise<detail::fused::Function>(std::forward<A>(a)...);       \
  }
MESHWAVE_FUNCTIONS(MESHWAVE_FUNCTION)
MESHWAVE_COMPOSITES(MESHWAVE_FUNCTION)
#undef MESHWAVE_FUNCTION

/// `a + i b`, of real values.
MESHWAVE_BINARY(make_complex, MakeComplex)

/// `a` to the power of `b`. For a whole power, `pow<N>(a)` is many times faster.
MESHWAVE_BINARY(pow, Power)
/// `a` to a whole power other than 0, by multiplying.
template <int Exponent, FieldOperands A>
auto pow(A&& a) {
  return detail::fused::pointwise<detail::fused::WholePower<Exponent>>(std::forward<A>(a));
}

// A test is 1 where it holds, and 0 elsewhere. Only == and != take complex values.

/// Whether `a` is less than `b`.
MESHWAVE_BINARY(operator<, Less)
/// Whether `a` is at most `b`.
MESHWAVE_BINARY(operator<=, LessEqual)
/// Whether `a` equals `b`.
MESHWAVE_BINARY(operator==, Equal)
/// Whether `a` is greater than `b`.
template <class A, class B>
  requires FieldOperands<A, B>
auto operator>(A&& a, B&& b) {
  return std::forward<B>(b) < std::forward<A>(a);
}
/// Whether `a` is at least `b`.
template <class A, class B>
  requires FieldOperands<A, B>
auto operator>=(A&& a, B&& b) {
  return std::forward<B>(b) <= std::forward<A>(a);
}
/// Whether `a` is zero.
template <FieldOperands A>
auto operator!(A&& a) {
  return std::forward<A>(a) == 0;
}
/// Whether `a` differs from `b`.
template <class A, class B>
  requires FieldOperands<A, B>
auto operator!=(A&& a, B&& b) {
  return !(std::forward<A>(a) == std::forward<B>(b));
}
/// Whether neither is zero. Both are worked out.
template <class A, class B>
  requires FieldOperands<A, B>
auto operator&&(A&& a, B&& b) {
  return (std::forward<A>(a) != 0) * (std::forward<B>(b) != 0);
}
/// Whether either is not zero. Both are worked out.
template <class A, class B>
  requires FieldOperands<A, B>
auto operator||(A&& a, B&& b) {
  return !((std::forward<A>(a) == 0) * (std::forward<B>(b) == 0));
}

#undef MESHWAVE_BINARY

/// The position of each point, on the mesh of the statement's fields: `u = sin(coordinates::x)`.
namespace coordinates {
inline const Expression<detail::fused::Coordinate<0>> x{};  ///< Its first component
inline const Expression<detail::fused::Coordinate<1>> y{};  ///< Its second; 0 on a 1D mesh
inline const Expression<detail::fused::Coordinate<2>> z{};  ///< Its third; 0 below 3D
}  // namespace coordinates

/// Random values in [0, 1). Each depends only on the seed, the stream and the point's index, so it
/// is the same on any device and in any statement. For fresh values, take another stream.
inline auto random_uniform(std::uint64_t seed, std::uint32_t stream = 0) {
  return detail::fused::random_leaf<false>(seed, stream);
}

/// The same with a normal distribution of mean 0 and variance 1. They are not independent of the
/// uniform values of the same seed and stream.
inline auto random_normal(std::uint64_t seed, std::uint32_t stream = 0) {
  return detail::fused::random_leaf<true>(seed, stream);
}

}  // namespace meshwave
