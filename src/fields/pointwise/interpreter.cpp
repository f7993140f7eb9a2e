// Launches a statement's bytecode.

#include <algorithm>
#include <array>

#include <meshwave/fields/pointwise/interpreter.hpp>

namespace meshwave::detail::fused {
namespace {

/// A field that is named several times takes one place among the arrays.
BoundProgram bind_program(const Invocation& invocation) {
  BoundProgram bound{invocation.program, invocation.frame};
  std::ranges::copy(invocation.numbers, bound.program.numbers);

  std::array<std::uint8_t, most_mentions> place_of{};
  std::uint8_t* place = place_of.data();
  Array* end = bound.arrays;
  for (const Array& array : invocation.arrays) {
    Array* const found = std::find(bound.arrays, end, array);
    if (found == std::end(bound.arrays)) refuse_statement("different fields", most_arrays);
    if (found == end) *end++ = array;
    *place++ = static_cast<std::uint8_t>(found - bound.arrays);
  }
  for (PackedInstruction& i : std::span(bound.program.code, bound.program.length)) {
    if (i.code == Code::load) i.a = static_cast<std::int8_t>(place_of.at(i.a & 0xff));
  }
  return bound;
}

}  // namespace

void interpret_assignment(const MeshExecutor& executor, const Invocation& invocation,
                          Storage target, bool in_double) {
  const Box& box = invocation.frame.box;
  if (in_double) {
    executor.for_each_block(box, InterpretAssignment<double>{bind_program(invocation), target});
  } else {
    executor.for_each_block(box, InterpretAssignment<float>{bind_program(invocation), target});
  }
}

void interpret_reduction(const MeshExecutor& executor, const Invocation& invocation,
                         PartialReduction* results) {
  const ByBlocks<most_outputs> by_blocks(invocation.program.output_count,
                                         [&](int i) { return invocation.program.uses[i]; });
  const auto all = executor.reduce(invocation.frame.box, by_blocks,
                                   ReduceOnThreads<BoundProgram>{bind_program(invocation)});
  std::copy_n(all.of, invocation.program.output_count, results);
}

}  // namespace meshwave::detail::fused
