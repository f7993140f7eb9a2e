// Fields in a larger cell, or with more axes.
#pragma once

#include <span>
#include <vector>

#include <meshwave/solvers/scft/scft_solver.hpp>

namespace meshwave::detail {

/// Periodic fields with the cell and the mesh that they fill.
struct ShapedGrids {
  UnitCell cell;
  Extents mesh;
  std::vector<GridValues> grids;
};

/// The same crystal in a cell of several copies along each axis. The lattice stays if it can.
ShapedGrids replicated(const ShapedGrids& fields, std::span<const int> copies);

/// With more axes, of these numbers of points, along which the fields are constant. They are normal
/// to the others, and spaced as the first is.
ShapedGrids expanded(const ShapedGrids& fields, std::span<const int> points);

}  // namespace meshwave::detail
