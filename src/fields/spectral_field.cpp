#include <utility>
#include <vector>

#include <meshwave/fields/spectral_field.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave {
namespace {

std::vector<double> all_tables(const detail::SpectralLayout& layout) {
  std::vector<double> all;
  for (const std::vector<double>& table : {layout.index_table(0), layout.index_table(1),
                                           layout.index_table(2), layout.weight_table()}) {
    all.insert(all.end(), table.begin(), table.end());
  }
  return all;
}

}  // namespace

detail::ModeTables::ModeTables(const SpectralLayout& layout, int components)
    : tables_(layout.mesh().executor(), all_tables(layout), "wavenumbers") {
  const auto half = [&](int axis) { return static_cast<double>(layout.mesh().points()[axis]) / 2; };
  const Mesh& mesh = layout.mesh();
  if (mesh.has_walls()) {
    throw InputError(
        "SpectralField and SpectralTransform need a periodic mesh. Between walls, use PdeSolver or "
        "finite differences.");
  }
  map_ = {.layout = layout.modes(),
          .tables = tables_.span(),
          .half_points = {half(0), half(1), half(2)},
          .along_x = mesh.reciprocal_edge(0),
          .along_y = mesh.reciprocal_edge(1),
          .along_z = mesh.reciprocal_edge(2),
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

template class SpectralField<float>;
template class SpectralField<double>;
template class SpectralField<Complex<float>>;
template class SpectralField<Complex<double>>;

}  // namespace meshwave
