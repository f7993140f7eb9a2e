#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include <meshwave/fields/operators/part_transform.hpp>
#include <meshwave/fields/operators/wave_table.hpp>
#include <meshwave/fields/resample.hpp>
#include <meshwave/fields/spectra.hpp>
#include <meshwave/mesh/slabs.hpp>

// The operations that find waves by their indices: resampling and the whole structure factor.

namespace meshwave {
namespace {

using namespace detail;

/// The part of a table whose waves have indices of these sizes along an axis.
Box with_sizes(const Box& waves, int axis, Stretch sizes) {
  return intersection(waves, with_stretch(waves, axis, {2 * sizes.first - 1, 2 * sizes.count}));
}

/// The part that holds this rank's modes of a periodic mesh.
template <class Real>
Box waves_of_modes(const Box& waves, const Mesh& mesh) {
  const Communicator& ranks = mesh.executor().communicator();
  if (ranks.size() == 1) return waves;
  const SpectralLayout layout(mesh, sizeof(Real));
  return with_sizes(waves, layout.mesh_axis(layout.half_axis()),
                    layout.frequencies_of(ranks.rank()));
}

/// The part that holds the waves with the indices of this rank's points, wrapped round.
Box waves_of_points(const Box& waves, const Mesh& mesh) {
  if (mesh.local_box().empty()) return {};
  const int axis = slab_axis(mesh);
  const std::int64_t n = mesh.points()[axis];
  const std::int64_t first = mesh.local_box().first[axis];
  const std::int64_t last = first + mesh.local_box().extents[axis] - 1;
  const std::int64_t least = std::min(first, n - last);
  return with_sizes(waves, axis, {least, std::min(last, n - first) - least + 1});
}

/// Owns a WaveTable, and brings it from the ranks and the device that fill it to those that read
/// it.
template <class Real>
class StoredWaves {
  using Share = Complex<Real>;

 public:
  /// Of the `waves` of a periodic mesh, this rank reads those `wanted`. Collective.
  StoredWaves(const Mesh& mesh, const Box& waves, const MeshExecutor& reader, const Box& wanted)
      : points_(mesh.points()),
        held_(waves_of_modes<Real>(waves, mesh)),
        wanted_(wanted),
        own_(mesh.executor(), held_.count(), name) {
    const MeshExecutor& executor = mesh.executor();
    executor.for_each(held_, ClearWaves<Real>{{own_.data(), held_}});
    if (executor.communicator().size() > 1 || wanted != held_) {
      exchange_.emplace(executor, held_, wanted);
      fetched_.emplace(executor, wanted.count(), name);
    }
    if (reader != executor) on_reader_.emplace(reader, wanted.count(), name);
  }

  /// The table lasts until the next call. Collective.
  template <class T>
  WaveTable<Real> take(PartTransform<Real>& transform, const Field<T>& u, int part) {
    const View<Share> own(own_.data(), held_);
    transform.from_points(u, part);
    transform.legs().to_modes(StoreWaves<Real>{own});
    const DeviceArray<Share>& here = fetched_ ? *fetched_ : own_;
    if (exchange_) exchange_->run(own, {here.data(), wanted_});
    if (on_reader_) on_reader_->assign(here.to_host());
    return {{(on_reader_ ? *on_reader_ : here).data(), wanted_}, points_};
  }

 private:
  static constexpr const char* name = "table of waves";

  Extents points_;
  Box held_;
  Box wanted_;
  DeviceArray<Share> own_;
  std::optional<BoxExchange<Share>> exchange_;
  std::optional<DeviceArray<Share>> fetched_;
  std::optional<DeviceArray<Share>> on_reader_;
};

/// Lengths that were worked out in two ways may differ in their last bits.
bool have_one_cell(const Mesh& a, const Mesh& b) {
  const auto distance = [](Point p, Point q) {
    return std::hypot(p.x - q.x, p.y - q.y, p.z - q.z);
  };
  if (a.dimension() != b.dimension()) return false;
  for (int axis = 0; axis < a.dimension(); ++axis) {
    const double slack = 1e-12 * a.length()[axis];
    if (distance(a.edge(axis), b.edge(axis)) > slack ||
        std::abs(a.origin()[axis] - b.origin()[axis]) > slack ||
        (a.boundary(axis) == Boundary::periodic) != (b.boundary(axis) == Boundary::periodic)) {
      return false;
    }
  }
  return true;
}

/// Between walls the first point is half a spacing in, and so moves with the spacing.
Point shift_between(const Mesh& from, const Mesh& to) {
  const auto along = [&](int axis) {
    if (from.boundary(axis) == Boundary::periodic) return 0.0;
    return std::numbers::pi / 2 *
           (1 / static_cast<double>(to.points()[axis]) -
            1 / static_cast<double>(from.points()[axis]));
  };
  return {along(0), along(1), along(2)};
}

template <class T>
void resample_waves(const Field<T>& u, Field<T>& out, const AxisBoundaries& boundary) {
  using Real = RealOf<T>;
  PartTransform<Real> source(u.mesh(), boundary, parts_of<T>);
  PartTransform<Real> target(out.mesh(), boundary, parts_of<T>);
  const Mesh& from = source.legs().mesh();
  const Mesh& to = target.legs().mesh();
  const Box waves = shared_waves(from.points(), to.points());
  StoredWaves<Real> stored(from, waves, to.executor(), waves_of_modes<Real>(waves, to));
  for (int part = 0; part < parts_of<T>; ++part) {
    target.legs().from_modes(
        GatherWaves<Real>{stored.take(source, u, part), shift_between(u.mesh(), out.mesh())});
    target.to_points(out, part);
  }
}

/// Workspace has names of its own, which would not tell a user which call ran out of memory.
template <class Work>
void naming_fields(const char* operation, const std::string& source, const std::string& target,
                   const Work& work) {
  try {
    work();
  } catch (const OutOfMemory& error) {
    throw OutOfMemory(
        fmt::format(R"({} from "{}" to "{}": {})", operation, source, target, error.what()));
  }
}

}  // namespace

template <class T>
void resample(const Field<T>& u, Field<T>& out, const std::vector<Boundary>& boundary) {
  if (!have_one_cell(u.mesh(), out.mesh())) {
    throw MeshMismatch(fmt::format(
        "resample: \"{}\" and \"{}\" differ in their cell, origin or walls. Make the second mesh "
        "from the geometry() of the first, changing only its points.",
        u.name(), out.name()));
  }
  const AxisBoundaries own = field_boundaries("resample", u.mesh(), boundary);
  if (u.mesh().executor() == out.mesh().executor()) require_same_or_apart("resample", u, out);
  naming_fields("resample", u.name(), out.name(), [&] {
    if (u.mesh().points() != out.mesh().points()) return resample_waves(u, out, own);
    u.mesh() == out.mesh() ? out.copy_from(u)
                           : out.assign(fetch_to_host(u, out.mesh().local_box()));
  });
}

template <class T>
void structure_factor(const Field<T>& u, Field<RealOf<T>>& out) {
  using Real = RealOf<T>;
  constexpr const char* operation = "structure_factor";
  const Mesh mesh = periodic_mesh(operation, u.mesh());
  require_mesh(operation, out.name(), out.mesh(), mesh);
  naming_fields(operation, u.name(), out.name(), [&] {
    PartTransform<Real> transform(mesh);
    const Box waves = shared_waves(mesh.points(), mesh.points());
    std::vector<StoredWaves<Real>> stored;
    std::vector<WaveTable<Real>> parts;
    for (int part = 0; part < parts_of<T>; ++part) {
      stored.emplace_back(mesh, waves, mesh.executor(), waves_of_points(waves, mesh));
      parts.push_back(stored.back().take(transform, u, part));
    }
    mesh.executor().for_each(
        mesh.local_box(), WriteStructureFactor<Real>{parts.front(), parts.back(), parts.size() == 2,
                                                     static_cast<Real>(mesh.volume()), out.view()});
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define MESHWAVE_INSTANTIATE(T)                                                     \
  template void resample(const Field<T>&, Field<T>&, const std::vector<Boundary>&); \
  template void structure_factor(const Field<T>&, Field<RealOf<T>>&)
// NOLINTEND(bugprone-macro-parentheses)
MESHWAVE_INSTANTIATE(float);
MESHWAVE_INSTANTIATE(double);
MESHWAVE_INSTANTIATE(Complex<float>);
MESHWAVE_INSTANTIATE(Complex<double>);
#undef MESHWAVE_INSTANTIATE

}  // namespace meshwave
