#include <meshwave/fields/spectral/part_transform.hpp>

namespace meshwave::detail {
namespace {

Mesh mirrored(const Mesh& mesh) {
  if (!mesh.has_walls()) return mesh;
  MeshGeometry geometry = mesh.geometry();
  for (int axis = 0; axis < mesh.dimension(); ++axis) {
    if (mesh.boundary(axis) == Boundary::periodic) continue;
    geometry.points[axis] *= 2;
    geometry.length[axis] *= 2;
  }
  geometry.boundary.clear();
  return {mesh.executor(), geometry};
}

}  // namespace

AxisBoundaries field_boundaries(const char* operation, const Mesh& mesh,
                                const std::vector<Boundary>& given) {
  if (!given.empty() && std::ssize(given) != mesh.dimension()) {
    throw InputError(
        fmt::format("{0}: a field on a {1}D mesh has {1} boundaries, but {2} were given.",
                    operation, mesh.dimension(), given.size()));
  }
  AxisBoundaries all{};
  for (int axis = 0; axis < mesh.dimension(); ++axis) {
    all.at(axis) = given.empty() ? mesh.boundary(axis) : given[axis];
    require_boundary(operation, mesh, axis, all.at(axis));
  }
  return all;
}

Mesh periodic_mesh(const char* operation, const Mesh& mesh) {
  if (!mesh.has_walls()) return mesh;
  throw InputError(fmt::format("{} needs a periodic mesh, but this one has walls.", operation));
}

Reciprocal reciprocal_of(const Mesh& mesh) {
  return {{mesh.reciprocal_edge(0), mesh.reciprocal_edge(1), mesh.reciprocal_edge(2)}};
}

template <class Real>
PartTransform<Real>::PartTransform(const Mesh& mesh, const AxisBoundaries& boundary)
    : mesh_(mesh), boundary_(boundary), transform_(mirrored(mesh)) {}

template <class Real>
void PartTransform<Real>::read(const FieldPart<const Real>& field) {
  if (field.parts == 1 && !mesh_.has_walls()) {
    return transform_.from_points(ReadPoints<Real>{field.values});
  }
  const auto sign = [&](int axis) {
    return Real(boundary_.at(axis) == Boundary::dirichlet ? -1 : 1);
  };
  transform_.from_points(ReadMirrored<Real>{field, sign(0), sign(1), sign(2)});
}

template <class Real>
void PartTransform<Real>::write(const FieldPart<Real>& field) {
  if (field.parts == 1 && !mesh_.has_walls()) {
    return transform_.to_points(WritePoints<Real>{field.values});
  }
  transform_.to_points(WriteUnmirrored<Real>{field});
}

template <class Real>
std::vector<ModeFacts> PartTransform<Real>::describe_modes() const {
  const SpectralField<Real> modes(transform_.mesh(), "modes");
  const DeviceArray<ModeFacts> facts(mesh_.executor(), modes.mode_count(), "wavenumbers");
  modes.for_each_mode(DescribeModes<Real>{
      reciprocal_of(modes.mesh()), {boundary_[0], boundary_[1], boundary_[2]}, facts.span()});
  return facts.to_host();
}

template class PartTransform<float>;
template class PartTransform<double>;

}  // namespace meshwave::detail
