#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include <meshwave/mesh/box.hpp>
#include <meshwave/mesh/executor.hpp>

namespace meshwave {

/// A position in space.
struct Point {
  double x = 0;
  double y = 0;
  double z = 0;

  MESHWAVE_HOST_DEVICE constexpr double operator[](int axis) const {
    return axis == 0 ? x : axis == 1 ? y : z;
  }
  friend bool operator==(const Point&, const Point&) = default;
};

/// The positions of a mesh's points, in a form that kernels can hold.
class Coordinates {
 public:
  Coordinates() = default;
  Coordinates(Extents points, Point length, Point origin)
      : points_(points), length_(length), origin_(origin) {}

  /// origin + i * length / points. Dividing last puts fractions such as a half exactly in place.
  MESHWAVE_HOST_DEVICE double along(int axis, std::int64_t i) const {
    return origin_[axis] +
           static_cast<double>(i) * length_[axis] / static_cast<double>(points_[axis]);
  }
  MESHWAVE_HOST_DEVICE Point operator()(Index p) const {
    return {along(0, p.x), along(1, p.y), along(2, p.z)};
  }

 private:
  Extents points_;
  Point length_;
  Point origin_;
};

/// A mesh's geometry, with one entry for each axis, x first.
struct MeshGeometry {
  std::vector<std::int64_t> points;
  /// Default: 1 along each axis.
  std::vector<double> length{};
  /// Default: 0.
  std::vector<double> origin{};
};

/// An immutable, periodic, rectangular grid of one to three dimensions on one device.
class Mesh {
 public:
  /// @throws InputError unless there are one to three axes, each with points and a finite length.
  Mesh(MeshExecutor executor, const MeshGeometry& geometry);

  const MeshExecutor& executor() const { return executor_; }
  int dimension() const { return dimension_; }
  Extents points() const { return points_; }
  /// Axes that the mesh lacks have length 1.
  Point length() const { return length_; }
  Point origin() const { return origin_; }
  Point spacing() const;
  double volume() const { return length_.x * length_.y * length_.z; }
  Coordinates coordinates() const { return {points_, length_, origin_}; }

  /// All points of the mesh.
  Box global_box() const { return points_; }
  /// The points that this process holds. Launch kernels over these.
  Box local_box() const { return points_; }

  /// The same geometry on the same executor.
  friend bool operator==(const Mesh&, const Mesh&) = default;

 private:
  MeshExecutor executor_;
  int dimension_;
  Extents points_;
  Point length_;
  Point origin_;
};

}  // namespace meshwave
