// The checked, public face of ReducedMesh.

#include <utility>

#include <fmt/core.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/polymer/grids.hpp>
#include <meshwave/solvers/polymer/kernels.hpp>
#include <meshwave/solvers/polymer/reduced_mesh.hpp>
#include <meshwave/solvers/scft/symmetric_mesh.hpp>

namespace meshwave {
namespace {

Extents checked_points(Extents points, const SpaceGroup& group, const UnitCell& cell) {
  const double count =
      static_cast<double>(points.x) * static_cast<double>(points.y) * static_cast<double>(points.z);
  const int axes = points.z > 1 ? 3 : points.y > 1 ? 2 : 1;
  if (points.empty() || axes > cell.dimension() || count >= 0x1p31) {
    throw InputError(fmt::format("A {}D cell cannot have a mesh of {} points. The limit is 2^31.",
                                 cell.dimension(), to_string(points)));
  }
  group.require_fit(points);
  group.require_fit(cell);
  return points;
}

}  // namespace

SymmetricMesh::SymmetricMesh(const MeshExecutor& executor, Extents points, const SpaceGroup& group,
                             const UnitCell& cell)
    : SymmetricMesh({executor, checked_points(points, group, cell), group}, group, cell) {}

SymmetricMesh::SymmetricMesh(detail::Orbits orbits, const SpaceGroup& group, const UnitCell& cell)
    : whole_(orbits.whole),
      weights_(executor(), orbits.weight, "weights of orbits"),
      reduced_(std::make_unique<detail::ReducedMesh>(orbits, group, cell)),
      grid_links_(std::make_unique<detail::OrbitLinks>(std::move(orbits.of_whole))) {}

SymmetricMesh::~SymmetricMesh() = default;

const UnitCell& SymmetricMesh::cell() const { return reduced_->cell(); }
void SymmetricMesh::set_cell(const UnitCell& cell) { reduced_->set_cell(cell); }

std::vector<double> SymmetricMesh::to_orbits(const GridValues& grid) const {
  detail::require_grid(grid, whole_);
  return grid_links_->average(executor().communicator(), grid, orbit_count());
}

GridValues SymmetricMesh::to_grid(std::span<const double> on_orbits) const {
  detail::together(executor().communicator(), [&] {
    detail::require_orbits("SymmetricMesh::to_grid", *this, std::ssize(on_orbits));
  });
  return grid_links_->spread(executor().communicator(), on_orbits);
}

double SymmetricMesh::mean(Span<const double> a) const {
  detail::require_orbits("SymmetricMesh::mean", *this, a.size());
  return detail::weighted_sum(executor(), {weights(), a});
}

double SymmetricMesh::mean(Span<const double> a, Span<const double> b) const {
  detail::require_orbits("SymmetricMesh::mean", *this, a.size());
  detail::require_orbits("SymmetricMesh::mean", *this, b.size());
  return detail::weighted_sum(executor(), {weights(), a, b});
}

const detail::ReducedMesh& detail::reduced(const SymmetricMesh& mesh) { return *mesh.reduced_; }

void detail::require_orbits(const char* operation, const SymmetricMesh& mesh, std::int64_t size) {
  if (size == mesh.orbit_count()) return;
  throw InputError(fmt::format("{}: there are {} orbits, but an array of {} values was given.",
                               operation, mesh.orbit_count(), size));
}

}  // namespace meshwave
