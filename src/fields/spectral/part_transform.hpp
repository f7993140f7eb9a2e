#pragma once

#include <array>
#include <vector>

#include <meshwave/fields/operand_checks.hpp>
#include <meshwave/fields/spectral/kernels.hpp>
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

/// The ends of a trip through a real transform, for real and complex fields on any mesh.
///
/// An operator that keeps real fields real treats the two parts of a complex one apart. Between
/// walls, a field and its mirror images make a periodic one of twice the length.
template <class Real>
class PartTransform {
 public:
  explicit PartTransform(const Mesh& mesh, const AxisBoundaries& boundary = {});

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
  void read(const FieldPart<const Real>& field);
  void write(const FieldPart<Real>& field);

  Mesh mesh_;
  AxisBoundaries boundary_;
  SpectralTransform<Real> transform_;
};

}  // namespace meshwave::detail
