#include <algorithm>
#include <numeric>
#include <utility>

#include <meshwave/solvers/scft/orbits.hpp>

namespace meshwave::detail {
namespace {

bool is_prime(std::int64_t n) {
  for (std::int64_t factor = 2; factor * factor <= n; ++factor) {
    if (n % factor == 0) return false;
  }
  return n > 1;
}

}  // namespace

PrimitiveMesh::PrimitiveMesh(Extents points, const SpaceGroup& group)
    : whole_(points), size_{points.x, points.y, points.z} {
  for (bool has_shrunk = true; has_shrunk;) {
    has_shrunk = false;
    for (const SymmetryOperation& operation : group.operations()) {
      if (operation.rotation != SymmetryOperation::no_rotation) continue;
      const Triple translation = place_of(operation({}, points));
      std::int64_t order = 1;
      for (int i = 0; i < 3; ++i)
        order = std::lcm(order, size_[i] / std::gcd(size_[i], translation[i]));
      if (!is_prime(order)) continue;
      std::array axes{0, 1, 2};
      std::ranges::sort(axes, {}, [&](int axis) { return std::pair(-size_[axis], axis); });
      has_shrunk |= std::ranges::any_of(
          axes, [&](int axis) { return try_to_divide(axis, translation, order); });
    }
  }
  // The cpu halves y, and wastes least on the Nyquist plane where that is the longest axis.
  const auto longest = std::ranges::max_element(size_) - size_.begin();
  if (this->points() != points && points.y > 1) {
    std::swap(size_[1], size_[longest]);
    std::swap(shear_[1], shear_[longest]);
  }
}

bool PrimitiveMesh::try_to_divide(int axis, const Triple& translation, std::int64_t order) {
  if (translation[axis] == 0) return false;
  std::array<Triple, 3> sheared = shear_;
  for (const int other : {(axis + 1) % 3, (axis + 2) % 3}) {
    // The slope must cancel the translation along the other axis, and keep the mesh periodic.
    const std::int64_t n = size_[other];
    std::int64_t slope = 0;
    while (slope < n && ((slope * translation[axis] + translation[other]) % n != 0 ||
                         slope * size_[axis] % n != 0)) {
      ++slope;
    }
    if (slope == n) return false;
    for (int j = 0; j < 3; ++j)
      sheared[other][j] = (shear_[other][j] + slope * shear_[axis][j]) % n;
  }
  shear_ = sheared;
  size_[axis] /= order;
  return true;
}

PrimitiveMesh::Triple PrimitiveMesh::place_of(Index point) const {
  const auto along = [&](int i) {
    return (shear_[i][0] * point.x + shear_[i][1] * point.y + shear_[i][2] * point.z) % size_[i];
  };
  return {along(0), along(1), along(2)};
}

std::int64_t PrimitiveMesh::rank_of(Index point) const {
  const auto [x, y, z] = place_of(point);
  return x + size_[0] * (y + size_[1] * z);
}

Index PrimitiveMesh::wave_along(int axis) const {
  const auto index = [&](int j) { return shear_.at(axis)[j] * whole_[j] / size_.at(axis); };
  return {index(0), index(1), index(2)};
}

Orbits::Orbits(Extents points, const SpaceGroup& group, const PrimitiveMesh& primitive)
    : of_primitive_point(primitive.points().count(), -1) {
  // Operations that differ by a translation alone reach the same primitive point.
  std::vector<SymmetryOperation> turns;
  for (const SymmetryOperation& operation : group.operations()) {
    if (std::ranges::count(turns, operation.rotation, &SymmetryOperation::rotation) == 0) {
      turns.push_back(operation);
    }
  }

  const auto add_orbit = [&](Index point, std::int64_t rank) {
    int members = 0;
    for (const SymmetryOperation& turn : turns) {
      std::int32_t& orbit = of_primitive_point[primitive.rank_of(turn(point, points))];
      members += orbit < 0 ? 1 : 0;
      orbit = static_cast<std::int32_t>(weight.size());
    }
    representative.push_back(static_cast<std::int32_t>(rank));
    weight.push_back(members / static_cast<double>(of_primitive_point.size()));
  };

  of_point.reserve(points.count());
  for (Index point; point.z < points.z; ++point.z) {
    for (point.y = 0; point.y < points.y; ++point.y) {
      for (point.x = 0; point.x < points.x; ++point.x) {
        const std::int64_t rank = primitive.rank_of(point);
        if (of_primitive_point[rank] < 0) add_orbit(point, rank);
        of_point.push_back(of_primitive_point[rank]);
      }
    }
  }
}

}  // namespace meshwave::detail
