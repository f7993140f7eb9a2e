#pragma once

#include <cstdint>

#include <meshwave/mesh/math.hpp>

namespace meshwave::detail {

/// The arithmetic of formulas. All of it is real: complex values are taken apart when compiled.
enum class Op : std::uint8_t {
  // clang-format off
  copy, negate, abs, sign, floor, sqrt, exp, log, erf,
  sin, cos, tan, asin, acos, atan, sinh, cosh, tanh,
  add, subtract, multiply, divide, power, min, max, atan2, hypot, less, less_equal, equal,
  negated_multiply, where,
  // The assembler makes these, and negated_multiply. A loop costs about a store, whatever
  // arithmetic comes before it.
  multiply_add, multiply_subtract, negated_multiply_add, multiply_twice,
  sum_of_products, difference_of_products, squared_distance,
  // clang-format on
};

/// Hands the function of `op` to `machine.unary`, `.binary` and so on. This one definition
/// serves for folding constants, for SIMD loops and for GPU threads. The last have their own sin,
/// cos and tan, and so leave those out.
template <class Real, bool WithCircular = true, class Machine>
MESHWAVE_HOST_DEVICE void dispatch(Op op, Machine& machine) {
  using R = Real;
  switch (op) {
    case Op::copy: return machine.unary([](R a) { return a; });
    case Op::negate: return machine.unary([](R a) { return -a; });
    case Op::abs: return machine.unary([](R a) { return math::abs(a); });
    case Op::sign: return machine.unary([](R a) { return a > 0 ? R{1} : a < 0 ? R{-1} : a; });
    case Op::floor: return machine.unary([](R a) { return math::floor(a); });
    case Op::sqrt: return machine.unary([](R a) { return math::sqrt(a); });
    case Op::exp: return machine.unary([](R a) { return math::exp(a); });
    case Op::log: return machine.unary([](R a) { return math::log(a); });
    case Op::erf: return machine.unary([](R a) { return math::erf(a); });
    case Op::sin:
      if constexpr (WithCircular) machine.unary([](R a) { return math::sin(a); });
      return;
    case Op::cos:
      if constexpr (WithCircular) machine.unary([](R a) { return math::cos(a); });
      return;
    case Op::tan:
      if constexpr (WithCircular) machine.unary([](R a) { return math::tan(a); });
      return;
    case Op::asin: return machine.unary([](R a) { return math::asin(a); });
    case Op::acos: return machine.unary([](R a) { return math::acos(a); });
    case Op::atan: return machine.unary([](R a) { return math::atan(a); });
    case Op::sinh: return machine.unary([](R a) { return math::sinh(a); });
    case Op::cosh: return machine.unary([](R a) { return math::cosh(a); });
    case Op::tanh: return machine.unary([](R a) { return math::tanh(a); });
    case Op::add: return machine.binary([](R a, R b) { return a + b; });
    case Op::subtract: return machine.binary([](R a, R b) { return a - b; });
    case Op::multiply: return machine.binary([](R a, R b) { return a * b; });
    case Op::divide: return machine.binary([](R a, R b) { return a / b; });
    case Op::power: return machine.binary([](R a, R b) { return math::pow(a, b); });
    case Op::min: return machine.binary([](R a, R b) { return math::min(a, b); });
    case Op::max: return machine.binary([](R a, R b) { return math::max(a, b); });
    case Op::atan2: return machine.binary([](R a, R b) { return math::atan2(a, b); });
    case Op::hypot: return machine.binary([](R a, R b) { return math::hypot(a, b); });
    case Op::less: return machine.binary([](R a, R b) { return a < b ? R{1} : R{0}; });
    case Op::less_equal: return machine.binary([](R a, R b) { return a <= b ? R{1} : R{0}; });
    case Op::equal: return machine.binary([](R a, R b) { return a == b ? R{1} : R{0}; });
    case Op::where: return machine.ternary([](R test, R a, R b) { return test != 0 ? a : b; });
    case Op::negated_multiply: return machine.binary([](R a, R b) { return -(a * b); });
    case Op::multiply_add: return machine.ternary([](R a, R b, R c) { return a * b + c; });
    case Op::multiply_subtract: return machine.ternary([](R a, R b, R c) { return a * b - c; });
    case Op::negated_multiply_add: return machine.ternary([](R a, R b, R c) { return c - a * b; });
    case Op::multiply_twice: return machine.ternary([](R a, R b, R c) { return a * b * c; });
    case Op::sum_of_products:
      return machine.quaternary([](R a, R b, R c, R d) { return a * b + c * d; });
    case Op::difference_of_products:
      return machine.quaternary([](R a, R b, R c, R d) { return a * b - c * d; });
    case Op::squared_distance:
      return machine.quaternary(
          [](R a, R b, R c, R d) { return (a - b) * (a - b) + (c - d) * (c - d); });
  }
}

constexpr int arity(Op op) {
  return op < Op::add ? 1 : op < Op::where ? 2 : op < Op::sum_of_products ? 3 : 4;
}

/// Whether the first two operands may change places.
constexpr bool commutes(Op op) {
  return op == Op::add || op == Op::multiply || op == Op::min || op == Op::max || op == Op::hypot ||
         op == Op::equal || op == Op::negated_multiply || op >= Op::multiply_add;
}

/// Whether f(-a) = -f(a).
constexpr bool is_odd_function(Op op) {
  return op == Op::copy || op == Op::negate || op == Op::sign || op == Op::erf || op == Op::sin ||
         op == Op::tan || op == Op::asin || op == Op::atan || op == Op::sinh || op == Op::tanh;
}

/// Whether it calls the mathematical library, which costs more than fetching the result.
constexpr bool is_transcendental(Op op) {
  return (op >= Op::exp && op <= Op::tanh) || op == Op::power || op == Op::atan2 || op == Op::hypot;
}

/// `op` on one set of values.
double evaluate(Op op, double a, double b, double c);

}  // namespace meshwave::detail
