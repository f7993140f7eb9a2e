// Checks what is to be saved, and fits what is loaded to the mesh.
#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <meshwave/fields/operators/part_transform.hpp>
#include <meshwave/fields/resample.hpp>
#include <meshwave/io/field_file.hpp>
#include <meshwave/io/hdf5/hdf5_reader.hpp>
#include <meshwave/io/hdf5/snapshot.hpp>
#include <meshwave/io/hdf5/stored_grid.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave {
namespace {

const Mesh& mesh_of(const SavedField& saved) {
  return std::visit([](const auto* field) -> const Mesh& { return field->mesh(); },
                    detail::values_of(saved));
}

void require_savable(const std::vector<SavedField>& fields) {
  if (fields.empty()) throw InputError("save_fields: there is nothing to save. Give some fields.");
  std::set<std::string> names;
  for (const SavedField& saved : fields) {
    detail::require_mesh("save_fields", saved.name(), mesh_of(saved), mesh_of(fields.front()));
    const bool is_legal = !saved.name().empty() && saved.name() != "." &&
                          saved.name().find_first_of(std::string("/\0", 2)) == std::string::npos;
    if (is_legal && names.insert(saved.name()).second) continue;
    throw InputError(
        fmt::format(R"(save_fields: the name "{}" {}. Give another, as in {{"u", field}}.)",
                    saved.name(), is_legal ? "is used twice" : "cannot be that of a dataset"));
  }
}

/// Whether a dataset is the field as it is: indexed as a snapshot is, and on the mesh's points.
bool lies_on(const detail::StoredAxes& axes, const Mesh& mesh) {
  if (axes.indices != mesh.dimension()) return false;
  for (int a = 0; a < mesh.dimension(); ++a) {
    const detail::StoredAxis& axis = axes.along[a];
    if (axis.index != axes.indices - 1 - a || axis.size != mesh.points()[a]) return false;
    const bool is_periodic = mesh.boundary(a) == Boundary::periodic;
    if (axis.boundary && (*axis.boundary == Boundary::periodic) != is_periodic) return false;
    if (axis.boundary && !mesh.is_rectangular()) continue;
    for (std::int64_t i = 0; const double position : axis.positions) {
      if (std::abs(position - mesh.coordinates().along(a, i++)) > 1e-9 * mesh.spacing()[a])
        return false;
    }
  }
  return true;
}

/// The field's values on the mesh that the grid leads to.
template <class T>
Field<T> read_grid(const detail::StoredGrid& grid, const std::string& name, const Mesh& mesh) {
  using Real = RealOf<T>;
  const detail::StoredField real = grid.read(0, mesh);
  std::vector<T> values(real.values.size());
  std::ranges::transform(real.values, values.begin(),
                         [](double value) { return T(static_cast<Real>(value)); });
  if constexpr (!std::is_same_v<T, Real>) {
    const detail::StoredField imaginary = grid.read(1, mesh);
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i].im = static_cast<Real>(imaginary.values[i]);
  }
  MeshGeometry geometry = mesh.geometry();
  geometry.points = real.shape;
  Field<T> stored(Mesh(mesh.executor(), geometry), name);
  stored.assign(values);
  return stored;
}

}  // namespace

const detail::AnyField& detail::values_of(const SavedField& saved) { return saved.values_; }

void save_fields(const std::filesystem::path& path, const std::vector<SavedField>& fields,
                 const Moment& moment) {
  require_savable(fields);
  detail::SnapshotWriter file(path, mesh_of(fields.front()), moment.time, moment.step);
  for (const SavedField& saved : fields) {
    std::visit([&](const auto* field) { file.add(saved.name(), *field); },
               detail::values_of(saved));
  }
  file.publish();
}

template <class T>
void load_field(const std::filesystem::path& path, const std::string& name, Field<T>& field,
                const LoadOptions& options) {
  const detail::Hdf5Reader file(path);
  const Mesh& mesh = field.mesh();
  MeshGeometry geometry = mesh.geometry();
  geometry.length.clear();
  for (int a = 0; a < mesh.dimension(); ++a) geometry.length.push_back(mesh.length()[a]);

  const detail::StoredAxes axes = detail::find_axes(file, name, geometry, options.axes);
  if (lies_on(axes, mesh)) return detail::read_field(file, name, field);
  std::vector<std::int64_t> shape(axes.along.size());
  std::ranges::transform(axes.along, shape.begin(), &detail::StoredAxis::size);
  if (shape != geometry.points && !options.resample) {
    throw MeshMismatch(fmt::format(
        R"({}: "{}" has the shape [{}], x first, but "{}" has [{}]. Use a mesh of that shape, or )"
        "set LoadOptions::resample.",
        path.string(), name, fmt::join(shape, ", "), field.name(),
        fmt::join(geometry.points, ", ")));
  }
  if (options.keep_scale && !mesh.is_rectangular())
    throw MeshMismatch("load_field: keep_scale needs a rectangular mesh.");
  std::optional<detail::StoredGrid> grid;
  const detail::GridOptions how{
      options.axes, options.keep_scale ? detail::Fit::in_place : detail::Fit::cover,
      detail::field_boundaries("load_field", mesh, options.boundary), false};
  detail::together(mesh.executor().communicator(),
                   [&] { grid.emplace(path, name, geometry, how); });
  if (grid->is_complex() && std::is_floating_point_v<T>)
    file.refuse(fmt::format("\"{}\" does not hold real numbers, but complex ones.", name));
  resample(read_grid<T>(*grid, name, mesh), field, options.boundary);
}

MeshGeometry load_geometry(const std::filesystem::path& path, const std::string& name) {
  return detail::own_geometry(detail::Hdf5Reader(path), name);
}

std::optional<Moment> load_moment(const std::filesystem::path& path) {
  const detail::Hdf5Reader file(path);
  const auto number = [&](const char* name) -> std::optional<double> {
    const std::optional<std::vector<double>> all = file.numbers_attribute(name);
    return all && all->size() == 1 ? std::optional(all->front()) : std::nullopt;
  };
  const std::optional<double> time = number("time");
  const double step = number("step").value_or(0);
  if (!time || !(std::abs(step) < 0x1p63)) return std::nullopt;
  return Moment{*time, static_cast<std::int64_t>(step)};
}

std::vector<std::string> saved_field_names(const std::filesystem::path& path) {
  return detail::Hdf5Reader(path).contents();
}

template void load_field(const std::filesystem::path&, const std::string&, Field<float>&,
                         const LoadOptions&);
template void load_field(const std::filesystem::path&, const std::string&, Field<double>&,
                         const LoadOptions&);
template void load_field(const std::filesystem::path&, const std::string&, Field<Complex<float>>&,
                         const LoadOptions&);
template void load_field(const std::filesystem::path&, const std::string&, Field<Complex<double>>&,
                         const LoadOptions&);

}  // namespace meshwave
