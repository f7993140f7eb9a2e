// The interpreter of bytecode on a CPU.

#pragma once

#include <cstdint>
#include <vector>

#include <meshwave/fields/formula/pass_program.hpp>
#include <meshwave/fields/formula/strip_program.hpp>

namespace meshwave::detail {

/// One CPU thread's interpreter. Each instruction is a SIMD loop over a run of values short enough
/// for all the registers to stay in the first cache, and so is each native loop.
template <class Real>
class alignas(64) StripMachine {
 public:
  explicit StripMachine(Simd simd);

  /// Each program needs this before it first runs.
  void make_room_for(const StripProgram& code);

  /// `code` takes the place of the program's own.
  void run(const StripProgram& code, const ProgramRef<Real>& program, const Box& strip,
           const Channels<Real>& channels) {
    run_(*this, code, program, strip, channels);
  }

 private:
  static constexpr std::int64_t run_length = StripProgram::run_bytes / sizeof(Real);
  struct alignas(64) Register {
    Real values[StripProgram::register_bytes / sizeof(Real)];
  };
  template <Simd Set>
  class Run;
  struct RunStrip;

  void (*run_)(StripMachine&, const StripProgram&, const ProgramRef<Real>&, const Box&,
               const Channels<Real>&);
  std::vector<Register> registers_;
  /// Where each register's values are now: a load only points at its memory.
  std::vector<const Real*> operands_;
  std::vector<NativeLoops::Scratch> scratch_;
};

}  // namespace meshwave::detail
