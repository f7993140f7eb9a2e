// Indices, extents and boxes of points.

#pragma once

#include <cstdint>
#include <string>

#include <meshwave/mesh/portability.hpp>

namespace meshwave {

/// The place of a point in the whole mesh. Axes that a mesh lacks hold 0.
struct Index {
  std::int64_t x = 0;  ///< Along the fastest axis. Any of the three may be negative, as ghosts are.
  std::int64_t y = 0;  ///< The row
  std::int64_t z = 0;  ///< The plane

  /// Axes are numbered from 0.
  MESHWAVE_HOST_DEVICE constexpr std::int64_t operator[](int axis) const {
    return axis == 0 ? x : axis == 1 ? y : z;
  }
  /// @{ The point that lies `by` further along one axis.
  MESHWAVE_HOST_DEVICE constexpr Index shift_x(std::int64_t by) const { return {x + by, y, z}; }
  MESHWAVE_HOST_DEVICE constexpr Index shift_y(std::int64_t by) const { return {x, y + by, z}; }
  MESHWAVE_HOST_DEVICE constexpr Index shift_z(std::int64_t by) const { return {x, y, z + by}; }
  /// @}

  friend bool operator==(const Index&, const Index&) = default;
};

/// A number of points along each axis. Axes that a mesh lacks hold 1.
struct Extents {
  std::int64_t x = 1;  ///< The points in a row. Zero or less along any axis means no points.
  std::int64_t y = 1;  ///< The rows in a plane
  std::int64_t z = 1;  ///< The planes

  /// Along one axis, numbered from 0.
  MESHWAVE_HOST_DEVICE constexpr std::int64_t operator[](int axis) const {
    return axis == 0 ? x : axis == 1 ? y : z;
  }
  /// Whether there are no points.
  MESHWAVE_HOST_DEVICE constexpr bool empty() const { return x <= 0 || y <= 0 || z <= 0; }
  /// The number of points in all.
  MESHWAVE_HOST_DEVICE constexpr std::int64_t count() const { return empty() ? 0 : x * y * z; }

  friend bool operator==(const Extents&, const Extents&) = default;
};

/// The points from `first` up to, but without, `first + extents`. x is the fastest axis.
struct Box {
  Index first;               ///< The lowest corner
  Extents extents{0, 0, 0};  ///< By default it has no points

  constexpr Box() = default;
  /// The box that starts at the origin.
  MESHWAVE_HOST_DEVICE constexpr Box(Extents size) : extents(size) {}
  /// The box that starts at `corner`.
  MESHWAVE_HOST_DEVICE constexpr Box(Index corner, Extents size) : first(corner), extents(size) {}

  /// Whether there are no points.
  MESHWAVE_HOST_DEVICE constexpr bool empty() const { return extents.empty(); }
  /// The number of its points.
  MESHWAVE_HOST_DEVICE constexpr std::int64_t count() const { return extents.count(); }

  /// Whether `p` is one of its points.
  MESHWAVE_HOST_DEVICE constexpr bool contains(Index p) const {
    return p.x >= first.x && p.x - first.x < extents.x &&  //
           p.y >= first.y && p.y - first.y < extents.y &&  //
           p.z >= first.z && p.z - first.z < extents.z;
  }

  /// This box with `layers[axis]` more points at both ends of each axis.
  MESHWAVE_HOST_DEVICE constexpr Box grown(Index layers) const {
    return {{first.x - layers.x, first.y - layers.y, first.z - layers.z},
            {extents.x + 2 * layers.x, extents.y + 2 * layers.y, extents.z + 2 * layers.z}};
  }

  friend bool operator==(const Box&, const Box&) = default;
};

/// "(3, 0, 7)"
std::string to_string(Index index);
/// "64 x 32 x 8", without trailing axes of one point.
std::string to_string(Extents extents);

namespace detail {

/// The number of groups of `size` that hold `count` things. Cannot overflow.
MESHWAVE_HOST_DEVICE constexpr std::int64_t ceil_div(std::int64_t count, std::int64_t size) {
  return count / size + (count % size != 0 ? 1 : 0);
}

MESHWAVE_HOST_DEVICE constexpr std::int64_t round_up(std::int64_t count, std::int64_t unit) {
  return ceil_div(count, unit) * unit;
}

}  // namespace detail
}  // namespace meshwave
