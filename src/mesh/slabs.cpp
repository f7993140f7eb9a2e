#include <utility>

#include <meshwave/mesh/slabs.hpp>

namespace meshwave::detail {
namespace {

bool has_waves(const Mesh& mesh, int axis) {
  return mesh.points()[axis] > 1 && mesh.basis(axis).is_periodic();
}

}  // namespace

Box with_stretch(const Box& box, int axis, Stretch stretch) {
  Box result = box;
  (axis == 0 ? result.first.x : axis == 1 ? result.first.y : result.first.z) = stretch.first;
  (axis == 0 ? result.extents.x : axis == 1 ? result.extents.y : result.extents.z) = stretch.count;
  return result;
}

Box intersection(const Box& a, const Box& b) {
  Box both;
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t first = std::max(a.first[axis], b.first[axis]);
    const std::int64_t end =
        std::min(a.first[axis] + a.extents[axis], b.first[axis] + b.extents[axis]);
    both = with_stretch(both, axis, {first, std::max<std::int64_t>(end - first, 0)});
  }
  return both;
}

bool has_real_modes(const Mesh& mesh) {
  return mesh.has_walls() && !has_waves(mesh, 0) && !has_waves(mesh, 1) && !has_waves(mesh, 2);
}

std::array<int, 3> transform_axes(const Mesh& mesh) {
  std::array axes{0, 1, 2};
  if (!mesh.has_walls()) return axes;
  const auto is_long = [&](int axis) { return mesh.points()[axis] > 1; };
  const auto is_periodic = [&](int axis) { return has_waves(mesh, axis); };
  std::ranges::sort(axes, {}, [&](int axis) { return std::pair(!is_long(axis), axis); });
  // The axis that an engine halves must be periodic, if any is.
  const int halved = runs_on_cpu(mesh.executor()) && is_long(axes[1]) ? 1 : 0;
  if (!has_real_modes(mesh) && !is_periodic(axes.at(halved)))
    std::swap(axes.at(halved), *std::ranges::find_if(axes, is_periodic));
  return axes;
}

int slab_axis(const Mesh& mesh) {
  const std::array<int, 3> axes = transform_axes(mesh);
  return mesh.points()[axes[2]] > 1 ? axes[2] : runs_on_cpu(mesh.executor()) ? axes[0] : axes[1];
}

Box slab_of(const Mesh& mesh, int rank) {
  const int axis = slab_axis(mesh);
  const std::int64_t n = mesh.points()[axis];
  // Cut between whole strips, two vectors of floats wide, a periodic plane leaves no lanes idle and
  // has the bits of one process.
  const bool has_strips = axis == 0 && runs_on_cpu(mesh.executor()) && !mesh.has_walls();
  const std::int64_t unit =
      has_strips
          ? 2 * static_cast<std::int64_t>(vector_bytes(simd_of(mesh.executor())) / sizeof(float))
          : 1;
  const Stretch units = even_share(ceil_div(n, unit), mesh.executor().communicator().size(), rank);
  const std::int64_t first = std::min(units.first * unit, n);
  return with_stretch(mesh.global_box(), axis, {first, std::min(units.end() * unit, n) - first});
}

}  // namespace meshwave::detail
