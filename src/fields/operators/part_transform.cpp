#include <algorithm>

#include <meshwave/fields/operators/part_transform.hpp>
#include <meshwave/mesh/slabs.hpp>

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

/// The points of a mesh that a slab of its mirrored one holds, as they are or as images.
Box originals_of(const Box& slab, const Mesh& mesh) {
  Box originals;
  for (int axis = 0; axis < 3 && !slab.empty(); ++axis) {
    const std::int64_t n = mesh.points()[axis];
    const Stretch own{slab.first[axis], slab.extents[axis]};
    const std::int64_t first = std::min(own.first, 2 * n - own.end());
    const std::int64_t end = std::min({own.end(), n, 2 * n - own.first});
    originals = with_stretch(originals, axis, {first, end - first});
  }
  return originals;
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
MirroredSlab<Real>::MirroredSlab(const Mesh& mesh, const Mesh& periodic, int parts)
    : box(real_box(originals_of(periodic.local_box(), mesh), parts)),
      memory(mesh.executor(), box.count(), "mirrored slab"),
      from_field(mesh.executor(), real_box(mesh.local_box(), parts), box),
      to_field(mesh.executor(),
               real_box(intersection(periodic.local_box(), mesh.global_box()), parts),
               real_box(mesh.local_box(), parts)) {}

template <class Real>
PartTransform<Real>::PartTransform(const Mesh& mesh, const AxisBoundaries& boundary, int parts)
    : mesh_(mesh), boundary_(boundary), transform_(mirrored(mesh)) {
  if (mesh.has_walls() && mesh.executor().communicator().size() > 1)
    slab_.emplace(mesh, transform_.mesh(), parts);
}

template <class Real>
void PartTransform<Real>::read(FieldPart<const Real> field) {
  if (field.parts == 1 && !mesh_.has_walls()) {
    return transform_.from_points(ReadPoints<Real>{field.values});
  }
  if (slab_) {
    if (field.part == 0) slab_->from_field.run(field.values, slab_->values());
    field.values = slab_->values();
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
  FieldPart<Real> target = field;
  if (slab_) target.values = slab_->values();
  transform_.to_points(WriteUnmirrored<Real>{target});
  if (slab_ && field.part == field.parts - 1) slab_->to_field.run(target.values, field.values);
}

template <class Real>
std::vector<ModeFacts> PartTransform<Real>::describe_modes() const {
  const SpectralField<Real> modes(transform_.mesh(), "modes");
  const DeviceArray<ModeFacts> facts(mesh_.executor(), modes.mode_count(), "wavenumbers");
  modes.for_each_mode(DescribeModes<Real>{
      reciprocal_of(modes.mesh()), {boundary_[0], boundary_[1], boundary_[2]}, facts.span()});
  return facts.to_host();
}

template struct MirroredSlab<float>;
template struct MirroredSlab<double>;
template class PartTransform<float>;
template class PartTransform<double>;

}  // namespace meshwave::detail
