#include <cmath>
#include <numbers>
#include <optional>

#include <meshwave/fields/resample.hpp>
#include <meshwave/fields/spectra.hpp>
#include <meshwave/fields/spectral/part_transform.hpp>
#include <meshwave/fields/spectral/wave_table.hpp>

// The operations that find waves by their indices: resampling and the whole structure factor.

namespace meshwave {
namespace {

using namespace detail;

/// Owns a WaveTable.
template <class Real>
class StoredWaves {
 public:
  StoredWaves(const MeshExecutor& executor, Extents points, const Box& waves)
      : shares_(executor, waves.count(), "table of waves"),
        table_{{shares_.data(), waves}, points} {
    executor.for_each(waves, ClearWaves<Real>{table_.shares});
  }

  template <class T>
  void take(PartTransform<Real>& transform, const Field<T>& u, int part) {
    transform.from_points(u, part);
    transform.legs().to_modes(StoreWaves<Real>{table_.shares});
  }
  void take(const StoredWaves& on_other_device) {
    shares_.upload(on_other_device.shares_.to_host().data());
  }

  const WaveTable<Real>& table() const { return table_; }

 private:
  DeviceArray<Complex<Real>> shares_;
  WaveTable<Real> table_;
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
  PartTransform<Real> source(u.mesh(), boundary);
  PartTransform<Real> target(out.mesh(), boundary);
  const Extents points = source.legs().mesh().points();
  const Box waves = shared_waves(points, target.legs().mesh().points());
  StoredWaves<Real> here(u.mesh().executor(), points, waves);
  std::optional<StoredWaves<Real>> there;
  if (u.mesh().executor() != out.mesh().executor())
    there.emplace(out.mesh().executor(), points, waves);

  for (int part = 0; part < parts_of<T>; ++part) {
    here.take(source, u, part);
    if (there) there->take(here);
    target.legs().from_modes(
        GatherWaves<Real>{(there ? *there : here).table(), shift_between(u.mesh(), out.mesh())});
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
    u.mesh() == out.mesh() ? out.copy_from(u) : out.assign(u.to_host());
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
    std::vector<StoredWaves<Real>> parts;
    for (int part = 0; part < parts_of<T>; ++part) {
      parts.emplace_back(mesh.executor(), mesh.points(), shared_waves(mesh.points(), mesh.points()))
          .take(transform, u, part);
    }
    mesh.executor().for_each(
        mesh.local_box(),
        WriteStructureFactor<Real>{parts.front().table(), parts.back().table(), parts.size() == 2,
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
