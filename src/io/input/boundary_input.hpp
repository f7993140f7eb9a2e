#pragma once

// Conditions at walls. What sine and cosine series cannot hold is refused, with the way round it.

#include <array>
#include <vector>

#include <meshwave/io/input/value.hpp>
#include <meshwave/mesh/mesh.hpp>

namespace meshwave::detail {

/// One word for all axes, a list with one for each, or a table by axis.
/// @throws InputError
std::vector<Boundary> read_mesh_boundary(const Value& value, std::size_t axes);

/// The same forms, as Equation::boundary. One word stands for the axes that have walls, and a
/// vector may have a list for an axis.
/// @throws InputError
std::array<std::vector<Boundary>, 3> read_field_boundary(const Value& value,
                                                         const MeshGeometry& geometry,
                                                         bool is_vector);

}  // namespace meshwave::detail
