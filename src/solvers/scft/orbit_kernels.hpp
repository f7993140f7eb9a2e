#pragma once

#include <cstdint>

#include <meshwave/mesh/executor.hpp>
#include <meshwave/mesh/math.hpp>

// Arithmetic on plain arrays, such as those with a value for each orbit.

namespace meshwave::detail {

using Values = Span<double>;
using ConstValues = Span<const double>;

/// The piece of this index, among pieces of `size` values.
template <class T>
Span<T> piece(Span<T> all, std::int64_t index, std::int64_t size) {
  return {all.data() + index * size, size};
}

/// Runs one of the kernels below over its `out`.
template <class Kernel>
void apply_to_each(const MeshExecutor& executor, const Kernel& kernel) {
  executor.for_each(Extents{kernel.out.size()}, kernel);
}

struct Fill {
  static constexpr const char* name = "fill";
  static constexpr bool precompiled = true;
  Values out;
  double value;
  MESHWAVE_HOST_DEVICE void operator()(Index p) const { out[p.x] = value; }
};

/// out = factor * x + offset
struct Scale {
  static constexpr const char* name = "scale";
  static constexpr bool precompiled = true;
  Values out;
  ConstValues x;
  double factor = 1;
  double offset = 0;
  MESHWAVE_HOST_DEVICE void operator()(Index p) const { out[p.x] = factor * x[p.x] + offset; }
};

/// out = x + factor * y
struct AddScaled {
  static constexpr const char* name = "add_scaled";
  static constexpr bool precompiled = true;
  Values out;
  ConstValues x;
  double factor;
  ConstValues y;
  MESHWAVE_HOST_DEVICE void operator()(Index p) const { out[p.x] = x[p.x] + factor * y[p.x]; }
};

/// out *= x
struct MultiplyBy {
  static constexpr const char* name = "multiply_by";
  static constexpr bool precompiled = true;
  Values out;
  ConstValues x;
  MESHWAVE_HOST_DEVICE void operator()(Index p) const { out[p.x] *= x[p.x]; }
};

/// out += factor * x * y
struct AddProduct {
  static constexpr const char* name = "add_product";
  static constexpr bool precompiled = true;
  Values out;
  double factor;
  ConstValues x;
  ConstValues y;
  MESHWAVE_HOST_DEVICE void operator()(Index p) const { out[p.x] += factor * x[p.x] * y[p.x]; }
};

/// out = exp(factor * (x - offset))
struct Exponential {
  static constexpr const char* name = "exponential";
  static constexpr bool precompiled = true;
  Values out;
  double factor;
  ConstValues x;
  double offset = 0;
  MESHWAVE_HOST_DEVICE void operator()(Index p) const {
    out[p.x] = math::exp(factor * (x[p.x] - offset));
  }
};

struct Gather {
  static constexpr const char* name = "gather";
  static constexpr bool precompiled = true;
  Values out;
  ConstValues from;
  Span<const std::int32_t> ranks;
  MESHWAVE_HOST_DEVICE void operator()(Index p) const { out[p.x] = from[ranks[p.x]]; }
};

/// A symmetric field's value at a point.
struct Spread {
  static constexpr const char* name = "spread";
  static constexpr bool precompiled = true;
  View<const std::int32_t> orbit_of;
  ConstValues on_orbits;
  MESHWAVE_HOST_DEVICE double operator()(Index p) const { return on_orbits[orbit_of(p)]; }
};

/// To be summed. An empty `y` counts as 1.
struct WeightedProduct {
  static constexpr const char* name = "weighted_product";
  static constexpr bool precompiled = true;
  ConstValues weights;
  ConstValues x;
  ConstValues y{};
  MESHWAVE_HOST_DEVICE double operator()(Index p) const {
    return weights[p.x] * x[p.x] * (y.size() > 0 ? y[p.x] : 1);
  }
};

inline double weighted_sum(const MeshExecutor& executor, const WeightedProduct& terms) {
  return executor.reduce(Extents{terms.x.size()}, Sum<double>{}, terms);
}

}  // namespace meshwave::detail
