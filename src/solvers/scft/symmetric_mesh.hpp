#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <meshwave/fields/spectral_field.hpp>
#include <meshwave/solvers/scft/problem.hpp>

namespace meshwave {
namespace detail {
class PrimitiveMesh;
struct Orbits;
}  // namespace detail

/// The mesh of a crystal's cell, holding only what its symmetry leaves independent.
///
/// A symmetric field is stored as one value for each *orbit*, a set of points that the group maps
/// onto each other. It is transformed on primitive(), which omits the repeats of a centred cell.
/// Each mode there stands for the shortest wave that the cell's mesh cannot tell from it.
class SymmetricMesh {
 public:
  /// @throws InputError unless the points and the cell fit the group; OutOfMemory.
  SymmetricMesh(const MeshExecutor& executor, Extents points, const SpaceGroup& group,
                const UnitCell& cell);

  /// The one that it was made with.
  const MeshExecutor& executor() const { return primitive_.executor(); }
  /// Its lengths mean nothing: use k_squared().
  const Mesh& primitive() const { return primitive_; }
  const UnitCell& cell() const { return cell_; }
  /// The lattice must stay the same.
  void set_cell(const UnitCell& cell);

  /// The size of an array on orbits.
  std::int64_t orbit_count() const { return weights_.size(); }
  /// Each orbit's share of the cell.
  Span<const double> weights() const { return weights_.span(); }
  /// The orbit of each point of primitive().
  View<const std::int32_t> orbit_of() const { return {orbit_of_.data(), primitive_.local_box()}; }
  /// Whether each point of primitive() is the orbit of its own rank.
  bool is_trivial() const { return orbit_count() == std::ssize(host_orbit_of_); }

  /// On the host: a grid's mean over each orbit, and the way back.
  /// @throws InputError unless there is a value for each point.
  std::vector<double> to_orbits(const Grid& grid) const;
  Grid to_grid(std::span<const double> on_orbits) const;

  /// On the device: takes a value for each orbit from a symmetric field on primitive().
  void gather(View<const double> field, Span<double> on_orbits) const;
  /// The mean over the cell of `a`, or of `a * b`. Waits for the device.
  double mean(Span<const double> a) const;
  double mean(Span<const double> a, Span<const double> b) const;

  /// By Mode::rank().
  Span<const double> k_squared() const { return k_squared_.span(); }
  /// For each parameter of the cell, the sum over modes of `values` times the derivative of k^2.
  std::vector<double> sum_with_k_squared_derivatives(Span<const double> values) const;
  /// The largest coefficient of a field in an orthonormal basis of symmetric functions.
  double largest_coefficient(const SpectralField<double>& amplitudes) const;

 private:
  SymmetricMesh(const MeshExecutor& executor, Extents points, const SpaceGroup& group,
                const UnitCell& cell, const detail::PrimitiveMesh& primitive);
  SymmetricMesh(const MeshExecutor& executor, Extents points, const SpaceGroup& group,
                UnitCell cell, const detail::PrimitiveMesh& primitive, detail::Orbits orbits);
  void find_shortest_waves();

  Extents points_;
  UnitCell cell_;
  Mesh primitive_;
  std::array<Index, 3> first_waves_;
  std::vector<std::int32_t> host_orbit_of_;
  DeviceArray<std::int32_t> orbit_of_;
  DeviceArray<std::int32_t> representatives_;
  DeviceArray<double> weights_;
  DeviceArray<int> rotations_;
  /// Only to visit them.
  SpectralField<double> modes_;
  /// Six for each mode: the products of its wave's indices.
  DeviceArray<double> index_products_;
  DeviceArray<double> k_squared_;
};

}  // namespace meshwave
