// A statement compiled into loops for a CPU, or a kernel for nvcc.

#pragma once

#include <cstdint>
#include <type_traits>

#include <meshwave/fields/pointwise/operands.hpp>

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
    return MESHWAVE_ON_HOST_ELSE(
        random_on_host<Real>(numbers + key, is_normal, frame.linear_index(p)), 0);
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
  static constexpr bool gpu_only = true;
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

/// The Source of ReduceOnThreads.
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

// The loops in which the cpu device runs a statement.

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

/// Some neighbouring values of a row. A sine must look at its angles before it can be vectorised,
/// and gets a loop of its own this way.
template <class Real>
struct Batch {
  static constexpr bool stands_in = true;
  static constexpr int size = 16;
  Real of[size];

  template <class Value>
  MESHWAVE_HOST_DEVICE static Batch from(const Value& value) {
    Batch batch;
    for (int i = 0; i < size; ++i) batch.of[i] = value(i);
    return batch;
  }
  MESHWAVE_HOST_DEVICE Batch like(double value) const {
    return from([&](int /*i*/) { return static_cast<Real>(value); });
  }
};

template <class F, class Real, class... More>
MESHWAVE_HOST_DEVICE Batch<Real> on_reals(F /*function*/, const Batch<Real>& a,
                                          const More&... more) {
#ifndef __CUDA_ARCH__
  if constexpr (requires { F::near(Real{}); }) {
    if (are_near(a.of, a.size)) return a.from([&](int i) { return F::near(a.of[i]); });
  }
#endif
  return a.from([&](int i) { return F::real(a.of[i], more.of[i]...); });
}

/// Evaluates a tree on a batch of points.
template <class Real>
struct BatchMachine {
  PointMachine<Real, false> first;

  MESHWAVE_HOST_DEVICE PointMachine<Real, false> at(int i) const {
    return {first.frame, first.arrays, first.numbers, first.p.shift_x(i)};
  }
  template <class T>
  MESHWAVE_HOST_DEVICE Batch<Real> load(int field, int part) const {
    return Batch<Real>::from([&](int i) { return at(i).template load<T>(field, part); });
  }
  MESHWAVE_HOST_DEVICE Batch<Real> number(int which) const {
    return Batch<Real>::from([&](int /*i*/) { return first.number(which); });
  }
  MESHWAVE_HOST_DEVICE Batch<Real> coordinate(int axis) const {
    return Batch<Real>::from([&](int i) { return at(i).coordinate(axis); });
  }
  MESHWAVE_HOST_DEVICE Batch<Real> random(int key, bool is_normal) const {
    return Batch<Real>::from([&](int i) { return at(i).random(key, is_normal); });
  }
};

/// Walks through one of several equal parts of a tile, a short piece of a row at a time.
struct Pieces {
  static constexpr int length = 64;
  Index start;
  std::int64_t left = 0;

  Pieces() = default;
  MESHWAVE_HOST_DEVICE Pieces(const Box& tile, int part, int parts) {
    const std::int64_t in_row = ceil_div(tile.extents.x, length);
    const std::int64_t all = in_row * tile.extents.y * tile.extents.z;
    const std::int64_t share = ceil_div(all, parts);
    const std::int64_t first = part * share;
    const std::int64_t row = first / in_row;
    start = {tile.first.x + first % in_row * length, tile.first.y + row % tile.extents.y,
             tile.first.z + row / tile.extents.y};
    left = all - first < share ? all - first : share;
  }

  /// Moves on, and gives the number of points in the piece that was at `start`.
  MESHWAVE_HOST_DEVICE std::int64_t take(const Box& tile) {
    --left;
    const std::int64_t rest_of_row = tile.first.x + tile.extents.x - start.x;
    if (rest_of_row > length) {
      start.x += length;
      return length;
    }
    start = start.y + 1 < tile.first.y + tile.extents.y
                ? Index{tile.first.x, start.y + 1, start.z}
                : Index{tile.first.x, tile.first.y, start.z + 1};
    return rest_of_row;
  }
};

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
      for (std::int64_t z = 0; z < tile.extents.z; ++z) {
        for (std::int64_t y = 0; y < tile.extents.y; ++y) {
          assign_row(tile.first.shift_y(y).shift_z(z), tile.extents.x);
        }
      }
    }
  }

 private:
  MESHWAVE_HOST_DEVICE void assign_row(Index start, std::int64_t count) const {
    using Real = PrecisionOf<Statement>;
    constexpr Contents all = Statement::contents;
    if constexpr (all.has_sines || (all.has_transcendentals && all.has_complex)) {
      const auto& [frame, arrays, numbers] = assign.arguments;
      for (; count >= Batch<Real>::size; count -= Batch<Real>::size, start.x += Batch<Real>::size) {
        Batch<Real> parts[2]{};
        Statement::template emit<0, 0, 0>(
            BatchMachine<Real>{{frame, arrays, numbers, start}},
            [&](int i, Use, const Batch<Real>& value) { parts[i] = value; });
        for (int i = 0; i < Batch<Real>::size; ++i) {
          arrays[0].template store<typename Statement::Target, false>(
              frame.box, start.shift_x(i), parts[0].of[i], parts[1].of[i]);
        }
      }
      for (std::int64_t x = 0; x < count; ++x) assign(start.shift_x(x));
    } else {
      in_vectors(count, [&](std::int64_t x) { assign(start.shift_x(x)); });
    }
  }
};

template <class Statement>
struct ReduceRows {
  static constexpr const char* name = "reduction";
  static constexpr int count = Statement::contents.outputs;
  /// A processor reads one run of addresses well below the memory's speed, so a tile is read as
  /// several at once. Each has its own lanes, as many for every instruction set.
  static constexpr int streams = Statement::contents.fields == 1 ? 4 : 2;
  static constexpr int lanes = streams * Pieces::length;
  InlinedOutputs<Statement, false> source;

  Index halo() const { return {}; }
  SharedMemory shared_memory() const { return {}; }

  template <class Block>
  MESHWAVE_HOST_DEVICE void operator()(
      [[maybe_unused]] Block& block, [[maybe_unused]] Span<const PartialReductions<count>> earlier,
      [[maybe_unused]] Span<PartialReductions<count>> partials) const {
    if constexpr (is_on_cpu<Block>) {
      partials[block.index()] =
          earlier.size() == 0 ? of_points(block.box()) : of_earlier(block.box(), earlier.data());
    }
  }

 private:
  struct Lanes {
    alignas(64) double values[count][lanes];
    /// Of the first point of the piece that the value came from.
    double indices[count][lanes];

    /// As merge(), given that a lane's points come in order.
    MESHWAVE_HOST_DEVICE void add(int i, Use use, std::int64_t lane, PartialReduction more) {
      double& value = values[i][lane];
      if (use == Use::placed_max) {
        const double index = indices[i][lane];
        indices[i][lane] =
            choose(math::is_nan(value), index, choose(more.value <= value, index, more.index));
      }
      value = use == Use::sum ? value + more.value : Maximum::real(value, more.value);
    }
  };

  MESHWAVE_HOST_DEVICE PartialReductions<count> of_points(const Box& tile) const {
    Lanes all;
    for (int i = 0; i < count; ++i) {
      for (double& value : all.values[i]) value = empty_reduction(source.use(i)).value;
      if (source.use(i) != Use::placed_max) continue;
      // If no value beats minus infinity, the first point wins.
      for (double& index : all.indices[i])
        index = static_cast<double>(source.frame().linear_index(tile.first));
    }
    Pieces parts[streams];
    for (int s = 0; s < streams; ++s) parts[s] = Pieces(tile, s, streams);
    // The first part is the longest.
    while (parts[0].left > 0) {
      for (int s = 0; s < streams && parts[s].left > 0; ++s) {
        const Index start = parts[s].start;
        const auto index = static_cast<double>(source.frame().linear_index(start));
        const int first_lane = s * Pieces::length;
        in_vectors(parts[s].take(tile), [&](std::int64_t x) {
          source.emit(start.shift_x(x), nullptr, 0, [&](int i, Use use, double value) {
            all.add(i, use, first_lane + x, {value, index});
          });
        });
      }
    }
    PartialReductions<count> total;
    for (int i = 0; i < count; ++i) {
      total.of[i] = MESHWAVE_ON_HOST_ELSE(
          merge_lanes(source.use(i), all.values[i], all.indices[i], lanes, Pieces::length),
          PartialReduction{});
    }
    return total;
  }

  MESHWAVE_HOST_DEVICE PartialReductions<count> of_earlier(
      [[maybe_unused]] const Box& tile,
      [[maybe_unused]] const PartialReductions<count>* earlier) const {
    PartialReductions<count> total;
    for (int i = 0; i < count; ++i) {
      total.of[i] = MESHWAVE_ON_HOST_ELSE(
          merge_partials(source.use(i), &earlier[tile.first.x].of[i], tile.extents.x, count),
          PartialReduction{});
    }
    return total;
  }
};

}  // namespace MESHWAVE_COMPILER_NAMESPACE
}  // namespace meshwave::detail::fused
