#pragma once

#include <cmath>
#include <complex>
#include <numbers>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <meshwave/fields/field.hpp>
#include <meshwave/mesh/math.hpp>

#include "support/devices.hpp"
#include "support/host.hpp"

namespace meshwave::test {

using std::numbers::pi;
using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Number = std::complex<double>;

template <class T>
T narrowed(Number z) {
  using Real = RealOf<T>;
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<Real>(z.real());
  } else {
    return {static_cast<Real>(z.real()), static_cast<Real>(z.imag())};
  }
}

template <class T>
Number widened(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return value;
  } else {
    return {value.re, value.im};
  }
}

/// A field of `formula(Point)`. A real one takes the real part.
template <class T = double, class Formula>
Field<T> sample(const Mesh& mesh, const Formula& formula, const FieldLayout& layout = {},
                const std::string& name = "u") {
  std::vector<T> values;
  const Coordinates place = mesh.coordinates();
  for_points(mesh.global_box(), [&](Index p) { values.push_back(narrowed<T>(formula(place(p)))); });
  Field<T> field(mesh, name, layout);
  field.assign(values);
  return field;
}

/// The largest distance of a field from `formula(Point)`; NaN if any is.
template <class T, class Formula>
double error_of(const Field<T>& field, const Formula& formula) {
  const std::vector<T> values = field.to_host();
  const Coordinates place = field.mesh().coordinates();
  double worst = 0;
  std::size_t i = 0;
  for_points(field.mesh().global_box(), [&](Index p) {
    const Number exact = formula(place(p));
    const Number expected = std::is_floating_point_v<T> ? exact.real() : exact;
    worst = math::max(worst, std::abs(widened(values[i++]) - expected));
  });
  return worst;
}

/// Values with no pattern, between -1 and 1.
inline Number rough(Point r) {
  const double key = 1 + 127.1 * r.x + 311.7 * r.y + 74.7 * r.z;
  return {std::sin(key * key), std::cos(3 * key * key)};
}

/// A wave that fits a periodic mesh.
struct PlaneWave {
  PlaneWave(const Mesh& mesh, Index waves) {
    for (int axis = 0; axis < mesh.dimension(); ++axis) {
      const Point b = mesh.reciprocal_edge(axis);
      const auto n = static_cast<double>(waves[axis]);
      k = {k.x + n * b.x, k.y + n * b.y, k.z + n * b.z};
    }
  }
  Number operator()(Point r) const {
    return std::polar(1.0, 0.4 + k.x * r.x + k.y * r.y + k.z * r.z);
  }
  auto times(Number factor) const {
    return [*this, factor](Point r) { return factor * (*this)(r); };
  }
  double k_squared() const { return k.x * k.x + k.y * k.y + k.z * k.z; }

  Point k;
};

}  // namespace meshwave::test
