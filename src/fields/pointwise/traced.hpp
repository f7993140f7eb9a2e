#pragma once

#include <cstdint>

#include <meshwave/fields/formula/operations.hpp>

namespace meshwave::detail::fused {

enum class Code : std::uint8_t {
  compute,     ///< op(a, b, c)
  load,        ///< part b of array a, whose Storage is c
  coordinate,  ///< along axis a
  random,      ///< keyed by the numbers from a on; normal if b is 1
  // These two become operands, and never reach the interpreter.
  number,  ///< the statement's number a
  literal,
};

class Tracer;

/// Stands in for a real number. Arithmetic on it is written down, so an expression that is
/// evaluated once on these becomes a program, by the very code that is inlined elsewhere.
struct Traced {
  MESHWAVE_HOST_DEVICE explicit Traced(double value = 0) : literal(value) {}

  /// Null for a literal.
  Tracer* tracer = nullptr;
  int id = 0;
  double literal;
};

Traced trace_leaf(Tracer& tracer, Code code, int a, int b, int c);
Traced trace_operation(Op op, const Traced& a, const Traced& b, const Traced& c);

// Tracing happens on the host alone, but through functions that nvcc also takes for device code.
#ifdef __CUDA_ARCH__
#define MESHWAVE_ON_HOST_ELSE(host, device) device
#else
#define MESHWAVE_ON_HOST_ELSE(host, device) host
#endif

template <Op Operation>
MESHWAVE_HOST_DEVICE Traced call([[maybe_unused]] const Traced& a,
                                 [[maybe_unused]] const Traced& b = Traced(),
                                 [[maybe_unused]] const Traced& c = Traced()) {
  return MESHWAVE_ON_HOST_ELSE(trace_operation(Operation, a, b, c), a);
}

MESHWAVE_HOST_DEVICE inline Traced operator-(const Traced& a) { return call<Op::negate>(a); }
MESHWAVE_HOST_DEVICE inline Traced operator+(const Traced& a, const Traced& b) {
  return call<Op::add>(a, b);
}
MESHWAVE_HOST_DEVICE inline Traced operator-(const Traced& a, const Traced& b) {
  return call<Op::subtract>(a, b);
}
MESHWAVE_HOST_DEVICE inline Traced operator*(const Traced& a, const Traced& b) {
  return call<Op::multiply>(a, b);
}
MESHWAVE_HOST_DEVICE inline Traced operator/(const Traced& a, const Traced& b) {
  return call<Op::divide>(a, b);
}

}  // namespace meshwave::detail::fused
