// Tiles grids, and finds the lattice of the new cell.
#include <array>
#include <cmath>
#include <numbers>

#include <meshwave/io/pscf/reshape.hpp>
#include <meshwave/mesh/backends/memory_limits.hpp>

namespace meshwave::detail {
namespace {

using Lengths = std::array<double, 3>;

/// Of the angles opposite each edge: alpha, beta and gamma.
std::array<double, 3> cosines_of(const UnitCell& cell) {
  const Matrix3 edges = cell.edges();
  std::array<double, 3> cosines{};
  for (int i = 0; i < 3; ++i) {
    const auto& u = edges[(i + 1) % 3];
    const auto& v = edges[(i + 2) % 3];
    cosines[i] = (u[0] * v[0] + u[1] * v[1] + u[2] * v[2]) /
                 (std::hypot(u[0], u[1], u[2]) * std::hypot(v[0], v[1], v[2]));
  }
  return cosines;
}

/// The cell with these edges and the angles of `like`, in a lattice that ties no edges together.
UnitCell general_cell(int dimension, const Lengths& lengths, const UnitCell& like) {
  const auto [a, b, c] = lengths;
  const auto [cos_alpha, cos_beta, cos_gamma] = cosines_of(like);
  if (cos_alpha == 0 && cos_beta == 0 && cos_gamma == 0) {
    return dimension == 2 ? UnitCell(Lattice::rectangular, {a, b})
                          : UnitCell(Lattice::orthorhombic, {a, b, c});
  }
  const double gamma = std::acos(cos_gamma);
  if (dimension == 2) return {Lattice::oblique, {a, b, gamma}};
  const double x = cos_beta;
  const double y = (cos_alpha - cos_beta * cos_gamma) / std::sin(gamma);
  // A normal third edge has no azimuth; PSCF gives it a right angle.
  const double phi = x == 0 && y == 0 ? std::numbers::pi / 2 : std::atan2(y, x);
  return {Lattice::triclinic, {a, b, c, phi, std::asin(std::hypot(x, y)), gamma}};
}

/// In `lattice`, with the angles of `like`, if that can have these edges.
UnitCell cell_with(const Lengths& lengths, Lattice lattice, const UnitCell& like) {
  std::vector<double> parameters;
  for (const std::string& name : parameter_names(lattice)) {
    parameters.push_back(name.size() == 1 ? lengths[name[0] - 'a']
                                          : like.parameters()[parameters.size()]);
  }
  UnitCell cell(lattice, parameters);
  for (int axis = 0; axis < cell.dimension(); ++axis) {
    if (std::abs(cell.edge_length(axis) - lengths[axis]) <= 1e-12 * lengths[axis]) continue;
    if (lattice == Lattice::cubic) return cell_with(lengths, Lattice::tetragonal, like);
    return general_cell(cell.dimension(), lengths, like);
  }
  return cell;
}

std::vector<GridValues> tiled(const ShapedGrids& fields, Extents mesh) {
  require_host_memory(static_cast<double>(sizeof(double) * fields.grids.size() * mesh.count()),
                      "A field file on a mesh of " + to_string(mesh), "Make it smaller.");
  const Extents old = fields.mesh;
  std::vector<GridValues> grids;
  for (const GridValues& grid : fields.grids) {
    GridValues& large = grids.emplace_back();
    large.reserve(mesh.count());
    for (std::int64_t row = 0; row < mesh.y * mesh.z; ++row) {
      const auto first =
          grid.begin() + (row / mesh.y % old.z * old.y + row % mesh.y % old.y) * old.x;
      for (std::int64_t x = 0; x < mesh.x; x += old.x)
        large.insert(large.end(), first, first + old.x);
    }
  }
  return grids;
}

Lengths lengths_of(const UnitCell& cell) {
  return {cell.edge_length(0), cell.edge_length(1), cell.edge_length(2)};
}

}  // namespace

ShapedGrids replicated(const ShapedGrids& fields, std::span<const int> copies) {
  Lengths lengths = lengths_of(fields.cell);
  std::array sizes{fields.mesh.x, fields.mesh.y, fields.mesh.z};
  for (std::size_t axis = 0; axis < copies.size(); ++axis) {
    lengths[axis] *= copies[axis];
    sizes[axis] *= copies[axis];
  }
  const Extents mesh{sizes[0], sizes[1], sizes[2]};
  return {cell_with(lengths, fields.cell.lattice(), fields.cell), mesh, tiled(fields, mesh)};
}

ShapedGrids expanded(const ShapedGrids& fields, std::span<const int> points) {
  const UnitCell& old = fields.cell;
  Lengths lengths = lengths_of(old);
  std::array sizes{fields.mesh.x, fields.mesh.y, fields.mesh.z};
  int dimension = old.dimension();
  for (const int count : points) {
    lengths[dimension] = lengths[0] * count / static_cast<double>(sizes[0]);
    sizes[dimension++] = count;
  }
  const Extents mesh{sizes[0], sizes[1], sizes[2]};
  const bool is_boxy = old.lattice() == Lattice::lamellar || old.lattice() == Lattice::square;
  const UnitCell cell =
      is_boxy ? cell_with(lengths, dimension == 2 ? Lattice::square : Lattice::cubic, old)
      : old.lattice() == Lattice::hexagonal_2d ? cell_with(lengths, Lattice::hexagonal, old)
                                               : general_cell(dimension, lengths, old);
  return {cell, mesh, tiled(fields, mesh)};
}

}  // namespace meshwave::detail
