#pragma once

#include <cstdint>
#include <type_traits>

#include <meshwave/fields/expression/operands.hpp>

// The kernels into which a statement is compiled.

namespace meshwave::detail::fused {

/// Evaluates a tree at one point.
template <class Real, bool IsWatched>
struct PointMachine {
  const Frame& frame;
  const Array* arrays;
  const double* numbers;
  Index p;

  template <class T>
  MESHWAVE_HOST_DEVICE Real load(int field, int part) const {
    return arrays[field].load<T, IsWatched>(frame.box, p, part);
  }
  MESHWAVE_HOST_DEVICE Real number(int which) const { return static_cast<Real>(numbers[which]); }
  MESHWAVE_HOST_DEVICE Real coordinate(int axis) const {
    return static_cast<Real>(frame.coordinates(p)[axis]);
  }
  /// Never on a GPU, where statements with random numbers are interpreted.
  MESHWAVE_HOST_DEVICE Real random([[maybe_unused]] int key,
                                   [[maybe_unused]] bool is_normal) const {
    return MESHWAVE_ON_HOST_ELSE(random_on_host<Real>(numbers + key, is_normal, frame.rank_of(p)),
                                 0);
  }
};

template <class Statement>
using ArgumentsOf = Arguments<Statement::contents.fields, Statement::contents.numbers>;

/// The precision of an assignment.
template <class Statement>
using PrecisionOf = std::conditional_t<Statement::contents.has_doubles, double, float>;

template <class Statement, bool IsWatched = true>
struct AssignPoint {
  static constexpr const char* name = "assignment";
  ArgumentsOf<Statement> arguments;

  MESHWAVE_HOST_DEVICE void operator()(Index p) const {
    using Real = PrecisionOf<Statement>;
    const auto& [frame, arrays, numbers] = arguments;
    Real re = 0;
    Real im = 0;
    Statement::template emit<0, 0, 0>(PointMachine<Real, IsWatched>{frame, arrays, numbers, p},
                                      [&](int i, Use, Real value) { (i == 0 ? re : im) = value; });
    arrays[0].template store<typename Statement::Target, IsWatched>(frame.box, p, re, im);
  }
};

/// The Source of TallyOnThreads.
template <class Statement, bool IsWatched = true>
struct InlinedOutputs {
  static constexpr int outputs = Statement::contents.outputs;
  ArgumentsOf<Statement> arguments;
  Use uses[outputs]{};

  explicit InlinedOutputs(const ArgumentsOf<Statement>& bound) : arguments(bound) {
    for (int i = 0; i < outputs; ++i) uses[i] = Statement::use(i);
  }

  MESHWAVE_HOST_DEVICE int count() const { return outputs; }
  MESHWAVE_HOST_DEVICE int registers() const { return 0; }
  MESHWAVE_HOST_DEVICE Use use(int i) const { return uses[i]; }
  MESHWAVE_HOST_DEVICE const Frame& frame() const { return arguments.frame; }

  template <class Sink>
  MESHWAVE_HOST_DEVICE void emit(Index p, double* /*file*/, int /*stride*/,
                                 const Sink& sink) const {
    Statement::template emit<0, 0, 0>(
        PointMachine<double, IsWatched>{frame(), arguments.arrays, arguments.numbers, p}, sink);
  }
};

#ifdef __CUDACC__
// nvcc does not know g++'s pragmas, but hands them on to it.
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1675
#endif

/// Calls `work(i)` for each i below `count`. At -O2, g++ vectorises only loops that it knows to
/// leave no remainder. At -O3 it would first unroll such a loop whole, and forget the `ivdep`.
template <class Work>
MESHWAVE_HOST_DEVICE void in_vectors(std::int64_t count, const Work& work) {
  constexpr int width = 8;
  std::int64_t start = 0;
  for (; start + width <= count; start += width) {
#if defined(__clang__)
    MESHWAVE_INDEPENDENT_ITERATIONS
#elif !defined(__CUDA_ARCH__)
#pragma GCC ivdep
#pragma GCC unroll 2
#endif
    for (int i = 0; i < width; ++i) work(start + i);
  }
  for (; start < count; ++start) work(start);
}

#ifdef __CUDACC__
#pragma nv_diagnostic pop
#endif

template <class Work>
MESHWAVE_HOST_DEVICE void for_rows(const Box& box, const Work& work) {
  for (std::int64_t z = 0; z < box.extents.z; ++z) {
    for (std::int64_t y = 0; y < box.extents.y; ++y) work(box.first.shift_y(y).shift_z(z));
  }
}

template <class SomeBlock>
constexpr bool is_on_cpu = std::is_same_v<SomeBlock, Block<SimdLanes>>;

// These two are for the cpu device alone. Each compiler has its own, or link order would decide
// whose loops run.
inline namespace MESHWAVE_COMPILER_NAMESPACE {

template <class Statement>
struct AssignRows {
  static constexpr const char* name = "assignment";
  static constexpr bool tunable = true;
  AssignPoint<Statement, false> assign;

  Index halo() const { return {}; }

  template <class Block>
  MESHWAVE_HOST_DEVICE void operator()([[maybe_unused]] Block& block) const {
    if constexpr (is_on_cpu<Block>) {
      const Box tile = block.box();
      for_rows(tile, [&](Index start) {
        in_vectors(tile.extents.x, [&](std::int64_t x) { assign(start.shift_x(x)); });
      });
    }
  }
};

template <class Statement>
struct TallyRows {
  static constexpr const char* name = "reduction";
  static constexpr int count = Statement::contents.outputs;
  /// The same for every instruction set, so that the order of a sum is too.
  static constexpr int lanes = 64;
  InlinedOutputs<Statement, false> source;
  /// Of each array's values, in bytes.
  int value_sizes[Statement::contents.fields]{};

  TallyRows(const ArgumentsOf<Statement>& bound, const FieldRef* fields) : source(bound) {
    for (int& size : value_sizes) size = size_of(fields++->storage);
  }

  Index halo() const { return {}; }
  SharedMemory shared_memory() const { return {}; }

  template <class Block>
  MESHWAVE_HOST_DEVICE void operator()([[maybe_unused]] Block& block,
                                       [[maybe_unused]] Span<const Tallies<count>> earlier,
                                       [[maybe_unused]] Span<Tallies<count>> partials) const {
    if constexpr (is_on_cpu<Block>) {
      partials[block.index()] =
          earlier.size() == 0 ? of_points(block.box()) : of_earlier(block.box(), earlier.data());
    }
  }

 private:
  struct Lanes {
    alignas(64) double values[count][lanes];
    /// Of the point in lane 0 at the time.
    double ranks[count][lanes];

    /// As merge(), given that a lane's points come in order.
    MESHWAVE_HOST_DEVICE void add(int i, Use use, std::int64_t lane, Tally more) {
      double& value = values[i][lane];
      if (use == Use::placed_max) {
        const double rank = ranks[i][lane];
        ranks[i][lane] =
            choose(math::is_nan(value), rank, choose(more.value <= value, rank, more.rank));
      }
      value = use == Use::sum ? value + more.value : call<Op::max>(value, more.value);
    }
  };

  /// Left to itself, a processor reads a single array well below the memory's speed.
  MESHWAVE_HOST_DEVICE void prefetch_beyond([[maybe_unused]] Index p) const {
#ifndef __CUDA_ARCH__
    constexpr int line = 64;
    constexpr int lead = 2048;
    for (int i = 0; i < Statement::contents.fields; ++i) {
      const Array& array = source.arguments.arrays[i];
      const std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(array.data) + lead +
                                   array.offset(source.frame().box, p) * value_sizes[i];
      for (int byte = 0; byte < lanes * value_sizes[i]; byte += line) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may be beyond the array
        __builtin_prefetch(reinterpret_cast<const void*>(ahead + byte));
      }
    }
#endif
  }

  MESHWAVE_HOST_DEVICE Tallies<count> of_points(const Box& tile) const {
    Lanes all;
    for (int i = 0; i < count; ++i) {
      for (double& value : all.values[i]) value = empty_tally(source.use(i)).value;
      // If no value beats minus infinity, the first point wins.
      for (double& rank : all.ranks[i])
        rank = static_cast<double>(source.frame().rank_of(tile.first));
    }
    for_rows(tile, [&](Index start) {
      for (std::int64_t left = tile.extents.x; left > 0; left -= lanes, start.x += lanes) {
        const auto rank = static_cast<double>(source.frame().rank_of(start));
        prefetch_beyond(start);
        in_vectors(left < lanes ? left : lanes, [&](std::int64_t lane) {
          source.emit(start.shift_x(lane), nullptr, 0,
                      [&](int i, Use use, double value) { all.add(i, use, lane, {value, rank}); });
        });
      }
    });
    Tallies<count> total;
    for (int i = 0; i < count; ++i) {
      total.of[i] = MESHWAVE_ON_HOST_ELSE(
          merge_lanes(source.use(i), all.values[i], all.ranks[i], lanes), Tally{});
    }
    return total;
  }

  MESHWAVE_HOST_DEVICE Tallies<count> of_earlier(
      [[maybe_unused]] const Box& tile, [[maybe_unused]] const Tallies<count>* earlier) const {
    Tallies<count> total;
    for (int i = 0; i < count; ++i) {
      total.of[i] = MESHWAVE_ON_HOST_ELSE(
          merge_tallies(source.use(i), &earlier[tile.first.x].of[i], tile.extents.x, count),
          Tally{});
    }
    return total;
  }
};

}  // namespace MESHWAVE_COMPILER_NAMESPACE
}  // namespace meshwave::detail::fused
