// Fills ghosts, and fetches a slab's neighbours from other ranks.

#include <algorithm>
#include <vector>

#include <meshwave/fields/box_exchange.hpp>
#include <meshwave/fields/operand_checks.hpp>
#include <meshwave/fields/operators/halo.hpp>
#include <meshwave/mesh/mesh.hpp>

namespace meshwave {
namespace detail {
namespace {

bool is_shared(const Mesh& mesh) { return mesh.executor().communicator().size() > 1; }

/// Sets the points of `values` around `source.stored`, which lies within them.
template <class T>
void fill_rim(const MeshExecutor& executor, const GhostView<T>& source, const View<T>& values) {
  const FillGhosts<RealOf<T>> kernel{as_reals(source), real_view(values)};
  for (int slab = 0; slab < rim_slabs; ++slab) {
    const Box ghosts = rim_slab(kernel.field.box(), kernel.source.stored, slab);
    if (!ghosts.empty()) executor.for_each(ghosts, kernel);
  }
}

/// Sets `values`, which are some layers of a shared mesh and a rim around them. Collective.
///
/// The rim is wide enough to hold the mirror image of each of its points that lies beyond a wall.
template <class T>
void fill_from_all_ranks(const Mesh& mesh, GhostView<T> source, View<T> values) {
  const int axis = slab_axis(mesh);
  const Stretch layers{values.box().first[axis], values.box().extents[axis]};
  const bool wraps = mesh.basis(axis).is_periodic();
  Box fetched = intersection(values.box(), mesh.global_box());
  if (wraps) fetched = with_stretch(fetched, axis, layers);
  BoxExchange<T>(mesh.executor(), mesh.local_box(), fetched,
                 {axis, wraps ? mesh.points()[axis] : 0})
      .run(source.values, values);
  if (fetched.empty()) return;
  if (wraps) {
    // The layers have wrapped already, so they now stand for the whole axis.
    values = shifted(values, axis, -layers.first);
    fetched = shifted(fetched, axis, -layers.first);
    (axis == 0 ? source.x : axis == 1 ? source.y : source.z).points = layers.count;
  }
  source.values = values;
  source.stored = fetched;
  fill_rim(mesh.executor(), source, values);
}

template <class T>
bool reads_ghosts(const Mesh& mesh, const GhostView<T>& source) {
  return source.stored != mesh.local_box();
}

template <class T>
void launch_on_face(const Mesh& mesh, std::span<const GhostView<T>> sources, Index reach,
                    const Box& face, const PartLaunch<T>& launch) {
  const Box needed = face.empty() ? Box() : face.grown(reach);
  const DeviceArray<T> memory(mesh.executor(), std::ssize(sources) * needed.count(),
                              "face of a slab");
  std::vector<GhostView<T>> copies(sources.begin(), sources.end());
  for (std::size_t s = 0; s < copies.size(); ++s) {
    if (reads_ghosts(mesh, sources[s])) continue;
    const View<T> copy(memory.data() + s * needed.count(), needed);
    fill_from_all_ranks(mesh, sources[s], copy);
    copies[s].values = copy;
    copies[s].stored = needed;
  }
  if (!face.empty()) launch(face, copies);
}

}  // namespace

template <class T>
void for_each_part(const Mesh& mesh, std::span<const GhostView<T>> sources, Index reach,
                   const PartLaunch<T>& launch) {
  const Box slab = mesh.local_box();
  const auto has_ghosts = [&](const GhostView<T>& source) { return reads_ghosts(mesh, source); };
  if (!is_shared(mesh) || std::ranges::all_of(sources, has_ghosts)) return launch(slab, sources);

  const int axis = slab_axis(mesh);
  const Stretch all{slab.first[axis], slab.extents[axis]};
  const std::int64_t low = std::min(reach[axis], all.count);
  const std::int64_t high = std::min(reach[axis], all.count - low);
  for (const Stretch face : {Stretch{all.first, low}, Stretch{all.end() - high, high}})
    launch_on_face(mesh, sources, reach, with_stretch(slab, axis, face), launch);
  launch(with_stretch(slab, axis, {all.first + low, all.count - low - high}), sources);
}

}  // namespace detail

template <class T>
void fill_ghosts(Field<T>& u, const Boundaries& boundaries) {
  const detail::GhostView<T> source = detail::ghost_view("fill_ghosts", u, boundaries);
  if (detail::is_shared(u.mesh())) return detail::fill_from_all_ranks(u.mesh(), source, u.view());
  detail::fill_rim(u.mesh().executor(), source, u.view());
}

#define MESHWAVE_INSTANTIATE(T)                                                          \
  template void detail::for_each_part(const Mesh&, std::span<const GhostView<T>>, Index, \
                                      const PartLaunch<T>&);                             \
  template void fill_ghosts(Field<T>&, const Boundaries&)
MESHWAVE_FOR_EACH_SCALAR(MESHWAVE_INSTANTIATE);
#undef MESHWAVE_INSTANTIATE

}  // namespace meshwave
