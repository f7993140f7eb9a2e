// Symmetric fields, as one value for each orbit.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <meshwave/mesh/device_array.hpp>
#include <meshwave/mesh/mesh.hpp>
#include <meshwave/solvers/scft/space_group.hpp>

namespace meshwave {

class SymmetricMesh;

namespace detail {
class ReducedMesh;
struct OrbitLinks;
struct Orbits;
const ReducedMesh& reduced(const SymmetricMesh& mesh);
}  // namespace detail

/// The mesh of a crystal's cell, holding only what its symmetry leaves independent.
///
/// A symmetric field is an array with one value for each *orbit*, a set of points that the group
/// maps onto each other. The order of the orbits is not specified.
///
/// Among several ranks each owns some of the orbits, or none, and all must make the same calls.
/// An array of the wrong size on the device is refused only on its own rank.
class SymmetricMesh {
 public:
  /// @throws InputError unless the points and the cell fit the group; OutOfMemory.
  SymmetricMesh(const MeshExecutor& executor, Extents points, const SpaceGroup& group,
                const UnitCell& cell);
  /// It stays in its place, since propagators refer to it.
  SymmetricMesh(const SymmetricMesh&) = delete;
  SymmetricMesh& operator=(const SymmetricMesh&) = delete;
  ~SymmetricMesh();

  /// The one that it was made with.
  const MeshExecutor& executor() const { return whole_.executor(); }
  /// All the points, in a box of length 1. GridValues cover its local_box().
  const Mesh& whole() const { return whole_; }
  const UnitCell& cell() const;  ///< The present one, which sets the wavevectors
  /// @throws InputError unless the lattice stays the same.
  void set_cell(const UnitCell& cell);

  /// The size of an array on this rank's orbits.
  std::int64_t orbit_count() const { return weights_.size(); }
  /// Each orbit's share of the cell.
  Span<const double> weights() const { return weights_.span(); }

  /// On the host: a grid's mean over each orbit.
  /// @throws InputError unless there is a value for each point.
  std::vector<double> to_orbits(const GridValues& grid) const;
  /// The way back, which throws unless there is a value for each orbit.
  GridValues to_grid(std::span<const double> on_orbits) const;

  /// The mean of `a` over the cell. Waits for the device.
  /// @throws InputError unless it has a value for each orbit.
  double mean(Span<const double> a) const;
  double mean(Span<const double> a, Span<const double> b) const;  ///< The same for `a * b`

 private:
  friend const detail::ReducedMesh& detail::reduced(const SymmetricMesh&);
  SymmetricMesh(detail::Orbits orbits, const SpaceGroup& group, const UnitCell& cell);

  Mesh whole_;
  DeviceArray<double> weights_;
  std::unique_ptr<detail::ReducedMesh> reduced_;
  std::unique_ptr<const detail::OrbitLinks> grid_links_;
};

namespace detail {
/// @throws InputError unless an array of this `size` has a value for each of the mesh's orbits.
void require_orbits(const char* operation, const SymmetricMesh& mesh, std::int64_t size);
}  // namespace detail
}  // namespace meshwave
