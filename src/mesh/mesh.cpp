#include <cmath>
#include <utility>

#include <fmt/core.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/mesh.hpp>

namespace meshwave {
namespace {

/// Far beyond any machine, and low enough that no count of bytes overflows.
constexpr double most_points = 0x1p50;

Extents checked_points(const std::vector<std::int64_t>& points) {
  if (points.empty() || points.size() > 3) {
    throw InputError(fmt::format("A mesh has 1, 2 or 3 axes, but {} were given.", points.size()));
  }
  double total = 1;
  for (std::size_t axis = 0; axis < points.size(); ++axis) {
    if (points[axis] < 1) {
      throw InputError(fmt::format("A mesh needs at least one point along {}, but {} were given.",
                                   "xyz"[axis], points[axis]));
    }
    total *= static_cast<double>(points[axis]);
  }
  if (total > most_points) {
    throw InputError(
        fmt::format("A mesh of {:.3g} points is too large; the limit is 2^50.", total));
  }
  return {points[0], points.size() > 1 ? points[1] : 1, points.size() > 2 ? points[2] : 1};
}

Point checked_point(const char* what, std::vector<double> values, std::size_t axes, double absent) {
  if (!values.empty() && values.size() != axes) {
    throw InputError(fmt::format("A mesh of {} axes needs as many values of {}, but {} were given.",
                                 axes, what, values.size()));
  }
  for (const double value : values) {
    if (!std::isfinite(value)) {
      throw InputError(fmt::format("A mesh's {} must be finite, but {} was given.", what, value));
    }
  }
  values.resize(3, absent);
  return {values[0], values[1], values[2]};
}

}  // namespace

Mesh::Mesh(MeshExecutor executor, const MeshGeometry& geometry)
    : executor_(std::move(executor)),
      dimension_(static_cast<int>(geometry.points.size())),
      points_(checked_points(geometry.points)),
      length_(checked_point("length", geometry.length, geometry.points.size(), 1)),
      origin_(checked_point("origin", geometry.origin, geometry.points.size(), 0)) {
  for (int axis = 0; axis < dimension_; ++axis) {
    if (length_[axis] <= 0) {
      throw InputError(fmt::format("A mesh's length along {} must be positive, but {} was given.",
                                   "xyz"[axis], length_[axis]));
    }
  }
}

Point Mesh::spacing() const {
  const auto along = [&](int axis) { return length_[axis] / static_cast<double>(points_[axis]); };
  return {along(0), along(1), along(2)};
}

}  // namespace meshwave
