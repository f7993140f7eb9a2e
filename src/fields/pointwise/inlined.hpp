#pragma once

#include <cstdint>
#include <type_traits>

#include <meshwave/fields/pointwise/operands.hpp>

// A statement compiled for one point.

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

}  // namespace meshwave::detail::fused
