// Planes and lines of a field.

#pragma once

#include <cstdint>
#include <string>

#include <meshwave/fields/field.hpp>

// Both are collective. Ranks share a plane, but each gets all of a line, on its executor's alone().

namespace meshwave {

/// A copy of the points whose index along `axis` is `index`: a plane of a 3D field, or a line of a
/// 2D one. It stays on the device, and the other axes keep their order, lengths, origins and walls.
/// The plane of a skew cell is turned so that its first edge lies along x, and starts at 0.
/// @throws InputError if the field is 1D, or has no such axis or index; OutOfMemory.
template <class T>
Field<T> slice(const Field<T>& field, int axis, std::int64_t index);

/// A copy of the whole line along `axis` that holds `point`, as a 1D field.
/// @throws InputError if the field has no such axis or point; OutOfMemory.
template <class T>
Field<T> line_through(const Field<T>& field, int axis, Index point);

namespace detail {

/// All throw InputError, naming the field.
void require_axis(const char* operation, const std::string& name, const Mesh& mesh, int axis);
void require_point(const char* operation, const std::string& name, const Mesh& mesh, Index p);
void require_unshared(const char* operation, const std::string& name, const Mesh& mesh);

constexpr Index start_of_line(int axis, Index p) {
  return {axis == 0 ? 0 : p.x, axis == 1 ? 0 : p.y, axis == 2 ? 0 : p.z};
}

}  // namespace detail
}  // namespace meshwave
