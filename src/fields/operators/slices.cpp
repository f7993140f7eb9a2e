// Takes planes and lines of a field.

#include <cmath>
#include <vector>

#include <fmt/core.h>

#include <meshwave/fields/box_exchange.hpp>
#include <meshwave/fields/slices.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/mesh.hpp>

namespace meshwave {
namespace {

Index step_along(int axis, std::int64_t by) {
  return {axis == 0 ? by : 0, axis == 1 ? by : 0, axis == 2 ? by : 0};
}

/// The mesh of one or two of the axes of `mesh`. Ranks cannot share a line, so each has it all.
Mesh mesh_along(const Mesh& mesh, const std::vector<int>& axes) {
  MeshGeometry geometry;
  for (const int axis : axes) {
    geometry.points.push_back(mesh.points()[axis]);
    geometry.length.push_back(mesh.length()[axis]);
    geometry.origin.push_back(mesh.is_rectangular() ? mesh.origin()[axis] : 0);
    geometry.boundary.push_back(mesh.boundary(axis));
  }
  if (axes.size() == 2 && !mesh.is_rectangular()) {
    // Turned, so that the first edge lies along x.
    const Point a = mesh.edge(axes[0]);
    const Point b = mesh.edge(axes[1]);
    const double length = geometry.length[0];
    const double area =
        std::hypot(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
    geometry.edges = {{length, 0, 0},
                      {(a.x * b.x + a.y * b.y + a.z * b.z) / length, area / length, 0}};
    geometry.length.clear();
  }
  const bool is_line = axes.size() == 1 || geometry.points[0] == 1 || geometry.points[1] == 1;
  const bool is_shared = mesh.executor().communicator().size() > 1;
  return {is_line && is_shared ? mesh.executor().alone() : mesh.executor(), geometry};
}

template <class T>
Field<T> take_slice(const Field<T>& field, const std::vector<int>& axes, Index corner) {
  Field<T> part(mesh_along(field.mesh(), axes), field.name());
  const Box own = part.mesh().local_box();
  Box wanted(corner, {});
  for (int i = 0; i < std::ssize(axes); ++i)
    wanted = detail::with_stretch(wanted, axes[i], {own.first[i], own.extents[i]});
  // Axes of one point do not change the order of values.
  detail::fetch(field, View<T>(part.view().data(), wanted));
  return part;
}

}  // namespace

void detail::require_axis(const char* operation, const std::string& name, const Mesh& mesh,
                          int axis) {
  if (axis >= 0 && axis < mesh.dimension()) return;
  throw InputError(fmt::format("{}: \"{}\" has no axis {}. Choose 0 to {}.", operation, name, axis,
                               mesh.dimension() - 1));
}

void detail::require_point(const char* operation, const std::string& name, const Mesh& mesh,
                           Index p) {
  if (mesh.global_box().contains(p)) return;
  throw InputError(fmt::format("{}: \"{}\" has no point {}. Its mesh is {}, counted from 0.",
                               operation, name, to_string(p), to_string(mesh.points())));
}

void detail::require_unshared(const char* operation, const std::string& name, const Mesh& mesh) {
  const int ranks = mesh.executor().communicator().size();
  if (ranks == 1) return;
  throw InputError(
      fmt::format("{}: \"{}\" is shared among {} ranks. Use eigen_array for this rank's values, or "
                  "copy some with slice or line_through.",
                  operation, name, ranks));
}

template <class T>
Field<T> slice(const Field<T>& field, int axis, std::int64_t index) {
  const Mesh& mesh = field.mesh();
  if (mesh.dimension() == 1) {
    throw InputError(fmt::format("slice: \"{}\" has only one axis. For its values, use to_host().",
                                 field.name()));
  }
  detail::require_axis("slice", field.name(), mesh, axis);
  detail::require_point("slice", field.name(), mesh, step_along(axis, index));
  std::vector<int> others;
  for (int other = 0; other < mesh.dimension(); ++other) {
    if (other != axis) others.push_back(other);
  }
  return take_slice(field, others, step_along(axis, index));
}

template <class T>
Field<T> line_through(const Field<T>& field, int axis, Index point) {
  detail::require_axis("line_through", field.name(), field.mesh(), axis);
  detail::require_point("line_through", field.name(), field.mesh(), point);
  return take_slice(field, {axis}, detail::start_of_line(axis, point));
}

#define MESHWAVE_INSTANTIATE_SLICES(T)                         \
  template Field<T> slice(const Field<T>&, int, std::int64_t); \
  template Field<T> line_through(const Field<T>&, int, Index)

MESHWAVE_FOR_EACH_SCALAR(MESHWAVE_INSTANTIATE_SLICES);

}  // namespace meshwave
