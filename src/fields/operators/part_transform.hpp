#pragma once

#include <array>
#include <optional>
#include <vector>

#include <meshwave/fields/box_exchange.hpp>
#include <meshwave/fields/operand_checks.hpp>
#include <meshwave/fields/operators/spectral_kernels.hpp>
#include <meshwave/fields/spectral_transform.hpp>

namespace meshwave::detail {

using AxisBoundaries = std::array<Boundary, 3>;

template <class T>
inline constexpr int parts_of = ScalarTraits<T>::components;

/// A field's own boundaries; the mesh's if none are given.
/// @throws InputError if they do not fit the mesh.
AxisBoundaries field_boundaries(const char* operation, const Mesh& mesh,
                                const std::vector<Boundary>& given);
/// @throws InputError if the mesh has walls.
Mesh periodic_mesh(const char* operation, const Mesh& mesh);
Reciprocal reciprocal_of(const Mesh& mesh);

/// The points of a field between walls that a rank's slab of the mirrored mesh is made of.
template <class Real>
struct MirroredSlab {
  /// For fields with `parts` real values at each point.
  MirroredSlab(const Mesh& mesh, const Mesh& periodic, int parts);
  View<Real> values() const { return {memory.data(), box}; }

  Box box;
  DeviceArray<Real> memory;
  BoxExchange<Real> from_field;
  BoxExchange<Real> to_field;
};

/// The ends of a trip through a real transform, for real and complex fields on any mesh.
///
/// An operator that keeps real fields real treats the two parts of a complex one apart. Between
/// walls, a field and its mirror images make a periodic one of twice the length. Take the
/// parts of a field in order, as ranks exchange all of them before the first and after the last.
template <class Real>
class PartTransform {
 public:
  /// `parts` is that of the fields, and matters only between walls.
  explicit PartTransform(const Mesh& mesh, const AxisBoundaries& boundary = {}, int parts = 1);

  const Mesh& mesh() const { return mesh_; }
  /// For the legs between. Its mesh is the periodic one.
  SpectralTransform<Real>& legs() { return transform_; }

  template <class T>
  void from_points(const Field<T>& u, int part) {
    read({real_view(u.view()), parts_of<T>, part, mesh_.points()});
  }
  template <class T>
  void to_points(Field<T>& out, int part) {
    write({real_view(out.view()), parts_of<T>, part, mesh_.points()});
  }

  /// @throws MeshMismatch; InputError if the fields overlap in part.
  template <class T, class OnModes>
  void filter(const char* operation, const Field<T>& u, const OnModes& on_modes, Field<T>& out) {
    require_operands(operation, u, out);
    for (int part = 0; part < parts_of<T>; ++part) {
      from_points(u, part);
      transform_.through_modes(on_modes);
      to_points(out, part);
    }
  }

  template <class T>
  void require_operands(const char* operation, const Field<T>& u, const Field<T>& out) const {
    require_mesh(operation, u.name(), u.mesh(), mesh_);
    require_mesh(operation, out.name(), out.mesh(), mesh_);
    require_same_or_apart(operation, u, out);
  }

  /// By rank. Waits for the device.
  std::vector<ModeFacts> describe_modes() const;

 private:
  void read(FieldPart<const Real> field);
  void write(const FieldPart<Real>& field);

  Mesh mesh_;
  AxisBoundaries boundary_;
  SpectralTransform<Real> transform_;
  /// Only if ranks share a mesh with walls.
  std::optional<MirroredSlab<Real>> slab_;
};

}  // namespace meshwave::detail
