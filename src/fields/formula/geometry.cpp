#include <algorithm>
#include <cmath>
#include <cstdlib>

#include <meshwave/fields/formula/geometry.hpp>
#include <meshwave/fields/formula/graph.hpp>

namespace meshwave::detail {
namespace {

/// What the point or mode of this index along `axis` adds to `what`.
double share(const Mesh& mesh, Geometry what, int parameter, int axis, std::int64_t index) {
  if (what == Geometry::aliased)
    return std::abs(index) > band_for_degree(mesh, parameter).highest[axis] ? 1 : 0;
  if (what != Geometry::k_squared && axis != parameter) return 0;
  if (what == Geometry::coordinate) return mesh.coordinates().along(axis, index);
  const double k =
      static_cast<double>(index) * (2 * math::pi<> / mesh.length()[axis]) / wavenumber_unit(mesh);
  if (what == Geometry::k_squared) return k * k;
  const bool is_nyquist = 2 * std::abs(index) == mesh.points()[axis];
  return what == Geometry::odd_wavenumber && is_nyquist ? 0 : k;
}

}  // namespace

double wavenumber_unit(const Mesh& mesh) {
  double highest = 0;
  for (int axis = 0; axis < mesh.dimension(); ++axis) {
    if (mesh.points()[axis] > 1) highest = std::max(highest, math::pi<> / mesh.spacing()[axis]);
  }
  const bool is_moderate = highest == 0 || (highest > 0x1p-4 && highest < 0x1p10);
  return is_moderate ? 1 : std::ldexp(1.0, std::ilogb(highest));
}

Band band_for_degree(const Mesh& mesh, int degree) {
  const auto highest = [&](int axis) { return (mesh.points()[axis] - 1) / (degree + 1); };
  return {{highest(0), highest(1), highest(2)}};
}

std::vector<double> geometry_table(const SpectralLayout& layout, int tag) {
  const auto what = static_cast<Geometry>(tag % geometry_kinds);
  const bool of_points = what == Geometry::coordinate;
  const StripLayout& strips = of_points ? layout.points() : layout.modes();
  const auto value = [&](int axis, std::int64_t index) {
    return share(layout.mesh(), what, tag / geometry_kinds, axis, index);
  };

  std::vector<double> table;
  if (!layout.is_folded()) {
    for (int axis = 0; axis < 3; ++axis) {
      for (std::int64_t i = 0; i < strips.extents[axis]; ++i) {
        table.push_back(of_points ? value(axis, i)
                                  : value(layout.mesh_axis(axis), layout.index_at(axis, i)));
      }
    }
    return table;
  }

  table.resize(strips.count());
  const std::vector<double> indices = layout.index_table(0);
  for (Index place; place.y < strips.extents.y; ++place.y) {
    for (place.x = 0; place.x < strips.extents.x; ++place.x) {
      const std::int64_t index = of_points
                                     ? strips.natural_rank(place)
                                     : static_cast<std::int64_t>(strips.look_up(indices, place));
      // The axes that a line lacks have the one index 0.
      table[strips.rank(place)] = value(0, index) + value(1, 0) + value(2, 0);
    }
  }
  return table;
}

}  // namespace meshwave::detail
