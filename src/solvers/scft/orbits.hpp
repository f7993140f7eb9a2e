#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include <meshwave/solvers/scft/space_group.hpp>

namespace meshwave::detail {

/// A mesh without the repeats that a centred cell has.
///
/// Points that a pure translation relates hold equal values, and their classes again form a
/// periodic mesh, though a sheared one: half the size for a body-centred group, and a quarter for
/// a face-centred one. Its Fourier modes are exactly those that the centring does not cancel.
class PrimitiveMesh {
 public:
  PrimitiveMesh(Extents points, const SpaceGroup& group);

  Extents points() const { return {size_[0], size_[1], size_[2]}; }
  /// The rank in this mesh of a point of the whole one.
  std::int64_t rank_of(Index point) const;
  /// The indices in the whole cell of the first wave along an axis of this mesh.
  Index wave_along(int axis) const;

 private:
  using Triple = std::array<std::int64_t, 3>;
  Triple place_of(Index point) const;
  /// Makes one axis shorter by the prime `order` of a translation, by shearing the others.
  bool try_to_divide(int axis, const Triple& translation, std::int64_t order);

  Extents whole_;
  Triple size_;
  std::array<Triple, 3> shear_{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
};

/// The sets of points of a mesh that a group maps onto each other.
struct Orbits {
  Orbits(Extents points, const SpaceGroup& group, const PrimitiveMesh& primitive);

  /// The orbit of each point of the whole mesh, and of the primitive one.
  std::vector<std::int32_t> of_point;
  std::vector<std::int32_t> of_primitive_point;
  /// For each orbit, the rank of one of its primitive points, and its share of all points.
  std::vector<std::int32_t> representative;
  std::vector<double> weight;
};

}  // namespace meshwave::detail
