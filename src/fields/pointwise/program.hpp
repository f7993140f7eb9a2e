// A statement as bytecode. g++ cannot compile one for a GPU, so its type is turned into a program,
// once, and the library's own kernels interpret that.

#pragma once

#include <cstdint>
#include <span>

#include <meshwave/fields/pointwise/operands.hpp>

namespace meshwave::detail::fused {

// A program and its data travel as a kernel's arguments, of which there may be 4 KiB.
constexpr int most_instructions = 352;
constexpr int most_numbers = 96;
constexpr int most_arrays = 24;
/// A field counts once among the arrays, and here each time that it is named.
constexpr int most_mentions = 256;
constexpr int most_registers = 128;

/// An Instruction in as few bytes as those limits allow. A load has its array's Storage as b.
struct alignas(2) PackedInstruction {
  Code code;
  Op op;
  std::int8_t result;
  std::int8_t a;
  std::int8_t b;
  std::int8_t c;
};

struct Program {
  int length = 0;
  int registers = 0;
  int output_count = 0;
  Use uses[most_outputs]{};
  PackedInstruction code[most_instructions + most_outputs]{};
  /// The statement's own, which are filled in for each launch, and then the literals.
  double numbers[most_numbers]{};
};

void trace_output(Tracer& tracer, Use use, const Traced& value);

/// Merges equal parts, drops unused ones, and allots registers.
/// @throws InputError if the program would be too large.
Program compile(void (*write_down)(Tracer&), const Contents& contents);

struct TracingSink {
  Tracer* tracer;
  MESHWAVE_HOST_DEVICE void operator()(int /*output*/, [[maybe_unused]] Use use,
                                       [[maybe_unused]] const Traced& value) const {
#ifndef __CUDA_ARCH__
    trace_output(*tracer, use, value);
#endif
  }
};

template <class Statement>
const Program& program_of() {
  static const Program program = compile(
      [](Tracer& tracer) {
        Statement::template emit<0, 0, 0>(TracingMachine{&tracer}, TracingSink{&tracer});
      },
      Statement::contents);
  return program;
}

/// A program, and the data of one launch.
struct Invocation {
  const Program& program;
  const Frame& frame;
  std::span<const Array> arrays;
  std::span<const double> numbers;
};

/// Both throw InputError if there are too many different fields.
void interpret_assignment(const MeshExecutor& executor, const Invocation& invocation,
                          Storage target, bool in_double);
void interpret_reduction(const MeshExecutor& executor, const Invocation& invocation,
                         PartialReduction* results);

[[noreturn]] void refuse_statement(const char* what, int limit);

}  // namespace meshwave::detail::fused
