#pragma once

#include <string>
#include <vector>

#include <meshwave/fields/field.hpp>

#include "support/host.hpp"

namespace meshwave::test {

/// `value(Index)` at each point, x fastest.
template <class T, class Function>
std::vector<T> values_on(const Mesh& mesh, const Function& value) {
  std::vector<T> values;
  for_points(mesh.local_box(), [&](Index p) { values.push_back(static_cast<T>(value(p))); });
  return values;
}

template <class T, class Function>
Field<T> sampled(const Mesh& mesh, const Function& value, const std::string& name = "field",
                 const FieldLayout& layout = {}) {
  Field<T> field(mesh, name, layout);
  field.assign(values_on<T>(mesh, value));
  return field;
}

/// A whole number from which the point can be read.
inline double label(Index p) { return static_cast<double>(1 + p.x + 100 * p.y + 10000 * p.z); }

}  // namespace meshwave::test
