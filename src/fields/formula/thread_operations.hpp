#pragma once

#include <meshwave/fields/formula/operations.hpp>
#include <meshwave/fields/phasor.hpp>

// How a GPU's threads run operations.

// Keeps nvcc from unrolling the next loop, where that would cost registers.
#ifdef __CUDA_ARCH__
#define MESHWAVE_KEEP_DEVICE_LOOP _Pragma("unroll 1")
#else
#define MESHWAVE_KEEP_DEVICE_LOOP
#endif

namespace meshwave::detail {

/// `dispatch`, without the functions that need a stack.
template <class Real, class Machine>
MESHWAVE_HOST_DEVICE void dispatch_on_thread(Op op, Machine& machine) {
  switch (op) {
    case Op::sin:
    case Op::cos:
    case Op::tan:
      return machine.unary([op](Real angle) {
        const Complex<Real> z = phasor(angle);
        return op == Op::sin ? z.im : op == Op::cos ? z.re : z.im / z.re;
      });
    default: return dispatch<Real, false>(op, machine);
  }
}

template <Op... Members>
struct OpSet {
  static constexpr bool has(Op op) { return ((op == Members) || ...); }

  /// Compiles to the code of the members alone. Does nothing, and is false, for any other.
  template <class Real, class Machine>
  MESHWAVE_HOST_DEVICE static bool run(Op op, Machine& machine) {
    return ((op == Members && (dispatch<Real, false>(Members, machine), true)) || ...);
  }
};

/// Those that take the hardware an instruction or two. Most passes of a step need no others.
using QuickOps =
    OpSet<Op::copy, Op::negate, Op::add, Op::subtract, Op::multiply, Op::negated_multiply,
          Op::multiply_add, Op::multiply_subtract, Op::negated_multiply_add, Op::multiply_twice,
          Op::sum_of_products, Op::difference_of_products, Op::squared_distance>;

}  // namespace meshwave::detail
