// Conditions at walls, and filling ghosts from them.

#pragma once

#include <optional>

#include <meshwave/fields/field.hpp>

namespace meshwave {

/// What a field does at one wall, which lies half a spacing beyond the last point.
struct Wall {
  /// The field has this value at the wall.
  static Wall dirichlet(Complex<double> value = 0) { return {Boundary::dirichlet, value}; }
  /// Its derivative along the axis, not along the outward normal, has this value at the wall.
  static Wall neumann(Complex<double> slope = 0) { return {Boundary::neumann, slope}; }

  /// Which of the two it is.
  Boundary kind;
  /// The value or the slope. For a real field it must be real.
  Complex<double> value{};
};

/// What a field does at both ends of an axis.
struct AxisEnds {
  /// As the mesh says.
  AxisEnds() = default;
  /// The same at both ends, with a value or slope of zero.
  AxisEnds(Boundary both) : AxisEnds(Wall{both}) {}
  /// The same at both ends.
  AxisEnds(Wall both) : AxisEnds(both, both) {}
  /// Before the first point, and after the last.
  AxisEnds(Wall before, Wall after) : low(before), high(after) {}

  /// Before the first point. An end that is not set is as the mesh says.
  std::optional<Wall> low;
  std::optional<Wall> high;  ///< After the last
};

/// A field's own conditions at the mesh's walls: `{.y = {Wall::dirichlet(1), Wall::neumann()}}`.
///
/// They can neither put walls on a periodic axis nor make an axis between walls periodic.
struct Boundaries {
  /// @{ An axis that is not set is as the mesh says.
  AxisEnds x{}, y{}, z{};
  /// @}
};

/// Sets all ghosts of `u`, corners included, from its points. Queued on the mesh's executor.
///
/// A ghost is the periodic image of a point, or its mirror image in a wall plus what gives the
/// wall its value or slope. Images repeat if there are more layers than points. In a corner, x is
/// continued first, then y, then z. Collective: between slabs, ghosts are other ranks' points.
/// @throws InputError if the boundaries do not fit the mesh or the field. Nothing changes then.
template <class T>
void fill_ghosts(Field<T>& u, const Boundaries& boundaries = {});

}  // namespace meshwave
