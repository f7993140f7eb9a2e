#pragma once

#include <cstdint>
#include <utility>

#include <meshwave/fields/pointwise/launch.hpp>

// Pointwise arithmetic on fields. `u = a * x + exp(-w) * y` is one launch with no temporaries, on
// any device, whichever compiler builds it.
//
// Every function here takes fields, expressions and numbers, and gives an Expression. Values may be
// real or complex, and complex functions take their principal branches. A statement is worked out
// in double if any of its fields holds doubles, the target included, and otherwise in float.

namespace meshwave {

// Each defines `name(a)` or `name(a, b)` as a function in detail::fused.
#define MESHWAVE_UNARY(name, Function)                                            \
  template <FieldOperands A>                                                      \
  auto name(A&& a) {                                                              \
    return detail::fused::pointwise<detail::fused::Function>(std::forward<A>(a)); \
  }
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
MESHWAVE_UNARY(operator-, Negate)
/// The sum.
MESHWAVE_BINARY(operator+, Add)
/// The difference.
MESHWAVE_BINARY(operator-, Subtract)
/// The product.
MESHWAVE_BINARY(operator*, Multiply)
/// The quotient.
MESHWAVE_BINARY(operator/, Divide)

/// The square root. That of a negative real value is NaN.
MESHWAVE_UNARY(sqrt, Call<detail::Op::sqrt>)
/// e to the power of `a`.
MESHWAVE_UNARY(exp, Call<detail::Op::exp>)
/// The natural logarithm.
MESHWAVE_UNARY(log, Call<detail::Op::log>)
/// The sine.
MESHWAVE_UNARY(sin, Call<detail::Op::sin>)
/// The cosine.
MESHWAVE_UNARY(cos, Call<detail::Op::cos>)
/// The tangent.
MESHWAVE_UNARY(tan, Call<detail::Op::tan>)
/// The hyperbolic sine.
MESHWAVE_UNARY(sinh, Call<detail::Op::sinh>)
/// The hyperbolic cosine.
MESHWAVE_UNARY(cosh, Call<detail::Op::cosh>)
/// The hyperbolic tangent.
MESHWAVE_UNARY(tanh, Call<detail::Op::tanh>)
/// The absolute value, or the modulus.
MESHWAVE_UNARY(abs, Call<detail::Op::abs>)
/// `a / abs(a)`, and zero at zero.
MESHWAVE_UNARY(sign, Call<detail::Op::sign>)
/// The inverse sine, of real values.
MESHWAVE_UNARY(asin, Call<detail::Op::asin>)
/// The inverse cosine, of real values.
MESHWAVE_UNARY(acos, Call<detail::Op::acos>)
/// The inverse tangent, of real values.
MESHWAVE_UNARY(atan, Call<detail::Op::atan>)
/// The error function, of real values.
MESHWAVE_UNARY(erf, Call<detail::Op::erf>)
/// Real values, rounded down.
MESHWAVE_UNARY(floor, Call<detail::Op::floor>)

/// The real part.
MESHWAVE_UNARY(real, RealPart)
/// The imaginary part.
MESHWAVE_UNARY(imag, ImaginaryPart)
/// The complex conjugate.
MESHWAVE_UNARY(conj, Conjugate)
/// The phase, from -pi to pi.
MESHWAVE_UNARY(arg, Phase)
/// The square of the modulus, which costs far less than the modulus.
MESHWAVE_UNARY(abs2, SquaredModulus)
/// `a + i b`, of real values.
MESHWAVE_BINARY(make_complex, MakeComplex)

/// `a` to the power of `b`. For a whole power, `pow<N>(a)` is many times faster.
MESHWAVE_BINARY(pow, Call<detail::Op::power>)
/// `a` to a whole power other than 0, by multiplying.
template <int Exponent, FieldOperands A>
auto pow(A&& a) {
  return detail::fused::pointwise<detail::fused::WholePower<Exponent>>(std::forward<A>(a));
}
/// The angle of the point (b, a), of real values.
MESHWAVE_BINARY(atan2, Call<detail::Op::atan2>)
/// `sqrt(a*a + b*b)` without needless overflow, of real values.
MESHWAVE_BINARY(hypot, Call<detail::Op::hypot>)
/// The lesser of two real values; NaN if either is.
MESHWAVE_BINARY(min, Call<detail::Op::min>)
/// The greater of two real values; NaN if either is.
MESHWAVE_BINARY(max, Call<detail::Op::max>)

// A test is 1 where it holds, and 0 elsewhere. Only == and != take complex values.

/// Whether `a` is less than `b`.
MESHWAVE_BINARY(operator<, Call<detail::Op::less>)
/// Whether `a` is at most `b`.
MESHWAVE_BINARY(operator<=, Call<detail::Op::less_equal>)
/// Whether `a` equals `b`.
MESHWAVE_BINARY(operator==, Call<detail::Op::equal>)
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

/// `a` where `test` is not zero, and `b` elsewhere. A NaN in the other one does no harm.
template <class Test, class A, class B>
  requires FieldOperands<Test, A, B>
auto where(Test&& test, A&& a, B&& b) {
  return detail::fused::pointwise<detail::fused::Where>(std::forward<Test>(test),
                                                        std::forward<A>(a), std::forward<B>(b));
}

#undef MESHWAVE_UNARY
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
