// Real transforms of the parts of a field, in the bases of its axes.

#pragma once

#include <array>
#include <vector>

#include <meshwave/fields/operand_checks.hpp>
#include <meshwave/fields/operators/spectral_kernels.hpp>
#include <meshwave/fields/spectral_transform.hpp>

namespace meshwave::detail {

template <class T>
inline constexpr int parts_of = ScalarTraits<T>::components;

/// A field's own boundaries, and its parity; the mesh's if none are given.
/// @throws InputError if they do not fit the mesh.
std::array<Boundary, 3> field_boundaries(const char* operation, const Mesh& mesh,
                                         const std::vector<Boundary>& given);
Parity parity_for(const char* operation, const Mesh& mesh, const std::vector<Boundary>& given);
/// @throws InputError if the mesh has walls.
Mesh periodic_mesh(const char* operation, const Mesh& mesh);
Reciprocal reciprocal_of(const Mesh& mesh);

/// What the host needs to know of a mode.
struct ModeFacts {
  double k_squared;
  /// How many of the field's waves it stands for, and what its amplitude's square counts for in
  /// the field's mean square.
  double waves;
  double weight;
};

/// The ends of a chain of real transforms, for real and complex fields on any mesh. An operator
/// that keeps real fields real treats the two parts of a complex one apart.
template <class Real>
class PartTransform {
 public:
  explicit PartTransform(const Mesh& mesh, Parity parity = 0) : transform_(mesh, parity) {}

  const Mesh& mesh() const { return transform_.mesh(); }
  Basis basis(int axis) const { return mesh().basis(axis, transform_.parity_); }
  const SpectralLayout& layout() const { return transform_.layout_; }
  /// For the passes between.
  SpectralTransform<Real>& passes() { return transform_; }

  template <class T>
  void from_points(const Field<T>& u, int part) {
    read(real_view(u.view()), parts_of<T>, part);
  }
  template <class T>
  void to_points(Field<T>& out, int part) {
    write(real_view(out.view()), parts_of<T>, part);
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
    require_mesh(operation, u.name(), u.mesh(), mesh());
    require_mesh(operation, out.name(), out.mesh(), mesh());
    require_same_or_apart(operation, u, out);
  }

  /// By their slots.
  std::vector<ModeFacts> describe_modes() const;

 private:
  void read(const View<const Real>& values, int parts, int part);
  void write(const View<Real>& values, int parts, int part);
  template <class Value>
  FieldPart<Value> part_of(const View<Value>& values, int parts, int part) const;

  SpectralTransform<Real> transform_;
};

}  // namespace meshwave::detail
