// The body of a loop in the simplest steps, each of which is one vector instruction.

#pragma once

#include <cstdint>
#include <vector>

#include <meshwave/fields/formula/native_loops.hpp>

namespace meshwave::detail {

struct VectorStep {
  enum class Kind : std::uint8_t {
    // Values that are in memory already
    stream,
    scalar,
    constant,
    // Of one operand
    store,
    sum,
    copy,
    square_root,
    floor,
    // Of two, which may change places. A comparison sets all bits of a lane, or none.
    add,
    multiply,
    equal,
    unequal,
    both,
    either,
    exclusive_or,
    // Of two in order
    subtract,
    divide,
    less,
    less_equal,
    second_only,
    lesser_or_second,
    greater_or_second,
    // Of three, with one rounding
    multiply_add,
    multiply_subtract,
    negated_multiply_add,
  };

  Kind kind;
  /// Indices of earlier steps.
  std::vector<int> operands{};
  /// Of a pointer or a scalar; or of a sum, among those of the body.
  int index = 0;
  /// In bytes from that pointer.
  int offset = 0;
  double constant = 0;

  bool commutes() const { return kind >= Kind::add && kind < Kind::subtract; }
};

/// For `ways` vectors that follow each other in memory, and whose steps take turns.
std::vector<VectorStep> vector_steps(const NativeLoops::Body& body, int ways);

}  // namespace meshwave::detail
