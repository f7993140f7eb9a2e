#pragma once

#include <meshwave/fields/formula/thread_operations.hpp>
#include <meshwave/fields/pointwise/program.hpp>
#include <meshwave/fields/pointwise/random_operand.hpp>

namespace meshwave::detail::fused {

/// A program with its data, to be passed by value. It is also the Source of TallyOnThreads.
struct BoundProgram {
  static constexpr bool precompiled = true;
  Program program;
  Frame points;
  Array arrays[most_arrays]{};

  MESHWAVE_HOST_DEVICE int count() const { return program.output_count; }
  MESHWAVE_HOST_DEVICE int registers() const { return program.registers; }
  MESHWAVE_HOST_DEVICE Use use(int i) const { return program.uses[i]; }
  MESHWAVE_HOST_DEVICE const Frame& frame() const { return points; }

  template <class Sink>
  MESHWAVE_HOST_DEVICE void emit(Index p, double* file, int stride, const Sink& sink) const;
};

/// One thread's run of a program. Registers that a program picks by number cannot be the
/// hardware's, so they are in shared memory: register r is `file[r * stride]`.
template <class Real>
class Interpreter {
 public:
  MESHWAVE_HOST_DEVICE Interpreter(const BoundProgram& bound, Real* file, int stride)
      : bound_(bound), file_(file), stride_(stride) {}

  MESHWAVE_HOST_DEVICE void run(Index p) {
    for (int at = 0; at < bound_.program.length; ++at) {
      i_ = bound_.program.code[at];
      if (i_.code == Code::compute) {
        dispatch_on_thread<Real>(i_.op, *this);
      } else if (i_.code == Code::load) {
        set(load(p));
      } else if (i_.code == Code::coordinate) {
        set(static_cast<Real>(bound_.points.coordinates(p)[i_.a]));
      } else {
        set(random_operand<Real>(bound_.program.numbers + i_.a, i_.b != 0,
                                 bound_.points.rank_of(p)));
      }
    }
  }

  MESHWAVE_HOST_DEVICE Real output(int i) const { return get(bound_.program.outputs[i]); }

  template <class Function>
  MESHWAVE_HOST_DEVICE void unary(const Function& f) {
    set(f(get(i_.a)));
  }
  template <class Function>
  MESHWAVE_HOST_DEVICE void binary(const Function& f) {
    set(f(get(i_.a), get(i_.b)));
  }
  template <class Function>
  MESHWAVE_HOST_DEVICE void ternary(const Function& f) {
    set(f(get(i_.a), get(i_.b), get(i_.c)));
  }
  /// Only formulas have such operations.
  template <class Function>
  MESHWAVE_HOST_DEVICE void quaternary(const Function& /*f*/) {}

 private:
  MESHWAVE_HOST_DEVICE Real& in_register(int r) const {
    const int place = r * stride_;
    return file_[place];
  }
  MESHWAVE_HOST_DEVICE void set(Real value) const { in_register(i_.result) = value; }
  MESHWAVE_HOST_DEVICE Real get(int operand) const {
    return operand < first_number
               ? in_register(operand)
               : static_cast<Real>(bound_.program.numbers[operand - first_number]);
  }

  template <class T>
  MESHWAVE_HOST_DEVICE Real load_as(Index p) const {
    return static_cast<Real>(bound_.arrays[i_.a].template load<T>(bound_.points.box, p, i_.b));
  }
  MESHWAVE_HOST_DEVICE Real load(Index p) const {
    switch (static_cast<Storage>(i_.c)) {
      case Storage::real32: return load_as<float>(p);
      case Storage::real64: return load_as<double>(p);
      case Storage::complex32: return load_as<Complex<float>>(p);
      default: return load_as<Complex<double>>(p);
    }
  }

  const BoundProgram& bound_;
  Real* file_;
  int stride_;
  Instruction i_{};
};

template <class Sink>
MESHWAVE_HOST_DEVICE void BoundProgram::emit(Index p, double* file, int stride,
                                             const Sink& sink) const {
  Interpreter<double> interpreter(*this, file, stride);
  interpreter.run(p);
  for (int i = 0; i < count(); ++i) sink(i, use(i), interpreter.output(i));
}

template <class Real>
struct InterpretAssignment {
  static constexpr const char* name = "assignment";
  static constexpr bool precompiled = true;
  static constexpr bool tunable = true;
  BoundProgram bound;
  Storage target;

  SharedMemory shared_memory() const {
    return {.per_thread = bound.registers() * std::int64_t{sizeof(Real)}};
  }

  template <class Block>
  MESHWAVE_HOST_DEVICE void operator()(Block& block) const {
    const int threads = block.threads();
    Real* const file = block.template shared_array<Real>(bound.registers() * threads).data();
    block.point_phase([&](Index p, int thread) {
      Interpreter<Real> interpreter(bound, file + thread, threads);
      interpreter.run(p);
      store(p, interpreter.output(0), interpreter.output(bound.count() - 1));
    });
  }

 private:
  MESHWAVE_HOST_DEVICE void store(Index p, Real re, Real im) const {
    const Array& array = bound.arrays[0];
    const Box& box = bound.points.box;
    switch (target) {
      case Storage::real32: return array.store<float>(box, p, re, im);
      case Storage::real64: return array.store<double>(box, p, re, im);
      case Storage::complex32: return array.store<Complex<float>>(box, p, re, im);
      case Storage::complex64: return array.store<Complex<double>>(box, p, re, im);
    }
  }
};

using InterpretReduction = Reduce<ByBlocks<most_outputs>, TallyOnThreads<BoundProgram>>;

static_assert(sizeof(InterpretReduction) + sizeof(DeviceLaunch) <= 4096);

}  // namespace meshwave::detail::fused
