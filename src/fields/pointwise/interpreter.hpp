// The kernels that run a statement's bytecode on a GPU.

#pragma once

#include <meshwave/fields/pointwise/program.hpp>
#include <meshwave/fields/pointwise/random.hpp>
#include <meshwave/fields/pointwise/thread_machine.hpp>

namespace meshwave::detail::fused {

/// A program with its data, to be passed by value. It is also the Source of ReduceOnThreads.
struct BoundProgram {
  static constexpr bool precompiled = true;
  static constexpr bool gpu_only = true;
  Program program;
  Frame points;
  Array arrays[most_arrays]{};

  MESHWAVE_HOST_DEVICE int count() const { return program.output_count; }
  MESHWAVE_HOST_DEVICE int registers() const { return program.registers; }
  MESHWAVE_HOST_DEVICE Use use(int i) const { return program.uses[i]; }
  MESHWAVE_HOST_DEVICE const Frame& frame() const { return points; }

  /// Register r is `file[r * stride]`.
  template <class Real, class Sink>
  MESHWAVE_HOST_DEVICE void emit(Index p, Real* file, int stride, const Sink& sink) const;
};

/// What a ThreadMachine sees of a statement at one point.
template <class Real, class Sink>
struct StatementMemory {
  using Step = PackedInstruction;
  static constexpr bool has_scalars_anywhere = true;
  const BoundProgram& bound;
  Index p;
  const Sink& sink;

  MESHWAVE_HOST_DEVICE int length() const { return bound.program.length; }
  MESHWAVE_HOST_DEVICE Step fetch(int at) const { return bound.program.code[at]; }
  MESHWAVE_HOST_DEVICE Real scalar(int index) const {
    return static_cast<Real>(bound.program.numbers[index]);
  }

  template <class Machine>
  MESHWAVE_HOST_DEVICE void access(Step i, const Machine& machine) const {
    if (i.code == Code::store) return sink(i.a, bound.use(i.a), machine.b()[0]);
    machine.load([&](int /*lane*/) {
      if (i.code == Code::load) return load(i);
      if (i.code == Code::load_coordinate)
        return static_cast<Real>(bound.points.coordinates(p)[i.a]);
      return random_operand<Real>(bound.program.numbers + i.a, i.code == Code::random_normal,
                                  bound.points.linear_index(p));
    });
  }

  template <class T>
  MESHWAVE_HOST_DEVICE Real load_as(Step i) const {
    return static_cast<Real>(bound.arrays[i.a].template load<T>(bound.points.box, p, i.c));
  }
  MESHWAVE_HOST_DEVICE Real load(Step i) const {
    switch (static_cast<Storage>(i.b)) {
      case Storage::real32: return load_as<float>(i);
      case Storage::real64: return load_as<double>(i);
      case Storage::complex32: return load_as<Complex<float>>(i);
      default: return load_as<Complex<double>>(i);
    }
  }
};

template <class Real, class Sink>
MESHWAVE_HOST_DEVICE void BoundProgram::emit(Index p, Real* file, int stride,
                                             const Sink& sink) const {
  using Memory = StatementMemory<Real, Sink>;
  const Memory memory{*this, p, sink};
  ThreadMachine<Real, 1, Memory>(memory, reinterpret_cast<LaneGroup<Real, 1>*>(file), stride).run();
}

template <class Real>
struct InterpretAssignment {
  static constexpr const char* name = "assignment";
  static constexpr bool precompiled = true;
  static constexpr bool gpu_only = true;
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
      bound.emit(p, file + thread, threads,
                 [&](int part, Use, Real value) { store(p, part, value); });
    });
  }

 private:
  template <class T>
  MESHWAVE_HOST_DEVICE void store_as(Index p, int part, Real value) const {
    T& place = bound.arrays[0].template at<T>(bound.points.box, p);
    reinterpret_cast<RealOf<T>*>(&place)[part] = static_cast<RealOf<T>>(value);
  }
  MESHWAVE_HOST_DEVICE void store(Index p, int part, Real value) const {
    switch (target) {
      case Storage::real32: return store_as<float>(p, part, value);
      case Storage::real64: return store_as<double>(p, part, value);
      case Storage::complex32: return store_as<Complex<float>>(p, part, value);
      case Storage::complex64: return store_as<Complex<double>>(p, part, value);
    }
  }
};

using InterpretReduction = Reduce<ByBlocks<most_outputs>, ReduceOnThreads<BoundProgram>>;

static_assert(sizeof(InterpretReduction) + sizeof(DeviceLaunch) <= 4096);

}  // namespace meshwave::detail::fused
