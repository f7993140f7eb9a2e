// The memory of a spectrum, and the tables that tell its modes.

#include <utility>
#include <vector>

#include <meshwave/fields/spectral_field.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave {
namespace {

/// On a folded line between walls, a wave is no sum of parts for its row and its column.
bool has_one_row(const detail::SpectralLayout& layout) {
  return layout.is_folded() && layout.has_real_modes();
}

/// Of the wave along an axis of the mesh, or for the axis 3 of the weight.
std::vector<double> mode_table(const detail::SpectralLayout& layout, detail::Parity parity,
                               int axis) {
  const detail::StripLayout& modes = layout.modes();
  if (has_one_row(layout)) {
    std::vector<double> table(modes.count() + 2);
    detail::SimdLanes().over_box({}, modes.extents, [&](Index place) {
      const bool is_repeat = place.z == 1 && layout.is_self_conjugate(place.x);
      const std::int64_t own = axis == layout.mesh_axis(0) ? layout.folded_index(place) : 0;
      table[modes.linear_index(place)] = static_cast<double>(
          axis == 3 ? (is_repeat ? 0 : 1) : layout.mesh().basis(axis, parity).wave_at(own));
    });
    return table;
  }
  if (axis < 3) return layout.index_table(axis, parity);
  std::vector<double> weights;
  for (int along = 0; along < 3; ++along) {
    for (std::int64_t i = 0; i < modes.extents[along]; ++i) {
      const bool is_halved = along == layout.half_axis();
      weights.push_back((along == 0 ? 1 : 0) + (is_halved && !layout.is_self_conjugate(i) ? 1 : 0));
    }
  }
  return weights;
}

}  // namespace

Point detail::fundamental_wave(const Mesh& mesh, int axis) {
  if (mesh.basis(axis).is_periodic()) return mesh.reciprocal_edge(axis);
  const double k = mesh.basis(axis).fundamental();
  return {axis == 0 ? k : 0, axis == 1 ? k : 0, axis == 2 ? k : 0};
}

std::vector<double> detail::mode_tables(const SpectralLayout& layout, Parity parity) {
  std::vector<double> all;
  for (int axis = 0; axis < 4; ++axis) {
    const std::vector<double> table = mode_table(layout, parity, axis);
    all.insert(all.end(), table.begin(), table.end());
  }
  return all;
}

detail::ModeTables::ModeTables(const SpectralLayout& layout, int components,
                               std::optional<Parity> parity)
    : tables_(layout.mesh().executor(), mode_tables(layout, parity.value_or(0)), "wavenumbers") {
  const Mesh& mesh = layout.mesh();
  if (mesh.has_walls() && !parity) {
    throw InputError(
        "SpectralField and SpectralTransform need a periodic mesh. Between walls, use PdeSolver or "
        "finite differences.");
  }
  // Between walls waves have one sign, so none is taken for its opposite.
  const auto half = [&](int axis) {
    return mesh.basis(axis).is_periodic() ? static_cast<double>(mesh.points()[axis]) / 2 : 0.5;
  };
  const std::int64_t count = layout.modes().count();
  map_ = {.layout = has_one_row(layout) ? StripLayout{{count}, count} : layout.modes(),
          .is_one_row = has_one_row(layout),
          .tables = tables_.span(),
          .half_points = {half(0), half(1), half(2)},
          .along_x = fundamental_wave(mesh, 0),
          .along_y = fundamental_wave(mesh, 1),
          .along_z = fundamental_wave(mesh, 2),
          .is_skew = !mesh.is_rectangular(),
          .weight_scale = 1.0 / components};
}

template <class T>
SpectralField<T>::SpectralField(const Mesh& mesh, std::string name)
    : SpectralField(detail::SpectralLayout(mesh, sizeof(Real)), std::move(name)) {}

template <class T>
SpectralField<T>::SpectralField(const detail::SpectralLayout& layout, std::string name)
    : mesh_(layout.mesh()),
      amplitudes_(mesh_.executor(), components * layout.modes().count(), std::move(name)),
      tables_(layout, components) {}

template <class T>
SpectralField<T> SpectralField<T>::copy(std::string name) const {
  SpectralField result(mesh_, std::move(name));
  result.amplitudes_.copy_from(amplitudes_);
  return result;
}

MESHWAVE_INSTANTIATE_CLASS(SpectralField);

}  // namespace meshwave
