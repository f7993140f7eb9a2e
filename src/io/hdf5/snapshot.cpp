#include <algorithm>
#include <array>
#include <sstream>
#include <type_traits>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <hdf5_hl.h>

#include <meshwave/io/hdf5/hdf5_file.hpp>
#include <meshwave/io/hdf5/snapshot.hpp>
#include <meshwave/io/hdf5/xdmf_aids.hpp>
#include <meshwave/io/input/input_record.hpp>

namespace meshwave::detail {
namespace {

constexpr std::array axis_names{"x", "y", "z"};
constexpr const char* edge_names[] = {"edge_x", "edge_y", "edge_z"};

template <class T>
Hdf5Handle stored_type(const Hdf5File& file) {
  const hid_t real = std::is_same_v<RealOf<T>, float> ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  return file.owned(std::is_floating_point_v<T> ? H5Tcopy(real) : create_complex_type(real));
}

std::string scale_path(int axis) { return std::string("coordinates/") + axis_names.at(axis); }

void write_scale(const Hdf5File& file, const Mesh& mesh, int axis) {
  const Coordinates coordinates = mesh.coordinates();
  std::vector<double> positions(static_cast<std::size_t>(mesh.points()[axis]));
  for (std::int64_t i = 0; double& position : positions) {
    // A skew mesh has no coordinates that depend on one index, so give distances along the edge.
    position = mesh.is_rectangular() ? coordinates.along(axis, i)
                                     : static_cast<double>(i) * mesh.length()[axis] /
                                           static_cast<double>(positions.size());
    ++i;
  }
  const Hdf5Handle scale =
      file.write_dataset(scale_path(axis), H5T_NATIVE_DOUBLE, {positions.size()}, positions.data());
  file.checked(H5DSset_scale(scale, axis_names[axis]));
}

void write_geometry(const Hdf5File& file, const Mesh& mesh) {
  const auto write_point = [&](const char* name, Point point) {
    const double components[] = {point.x, point.y, point.z};
    file.write_attribute(name, H5T_NATIVE_DOUBLE, components,
                         {static_cast<hsize_t>(mesh.dimension())});
  };
  std::string boundaries;
  for (int axis = 0; axis < mesh.dimension(); ++axis) {
    write_point(edge_names[axis], mesh.edge(axis));
    boundaries.append(axis > 0 ? " " : "").append(to_string(mesh.boundary(axis)));
  }
  write_point("origin", mesh.origin());
  file.write_attribute("boundary", boundaries);
}

std::vector<Boundary> stored_boundaries(const Hdf5Reader& file) {
  constexpr Boundary kinds[] = {Boundary::periodic, Boundary::neumann, Boundary::dirichlet};
  std::vector<Boundary> all;
  std::istringstream words(file.text_attribute("boundary").value_or(""));
  for (std::string word; words >> word;) {
    const auto* found =
        std::ranges::find_if(kinds, [&](Boundary kind) { return word == to_string(kind); });
    if (found == std::end(kinds)) file.refuse(fmt::format("\"{}\" is not a known boundary.", word));
    all.push_back(*found);
  }
  return all;
}

}  // namespace

struct SnapshotWriter::Impl {
  Impl(const std::filesystem::path& path, Mesh on, Sealing sealing)
      : mesh(std::move(on)), file(path, mesh.executor().communicator(), sealing) {}

  void write(const std::string& name, hid_t type, const void* values) {
    const int axes = mesh.dimension();
    file.write_shared("fields/" + name, type, Hyperslab::of(mesh.global_box(), axes).count,
                      Hyperslab::of(mesh.local_box(), axes), values);
    file.edit([&] {
      const Hdf5Handle dataset = file.open_dataset("fields/" + name);
      for (int axis = 0; axis < axes; ++axis) {
        // HDF5 lists the slowest axis first, and that is the mesh's last.
        const auto place = static_cast<unsigned>(axes - 1 - axis);
        file.checked(H5DSattach_scale(dataset, file.open_dataset(scale_path(axis)), place));
        file.checked(H5DSset_label(dataset, place, axis_names.at(axis)));
      }
    });
    if (aids_xdmf) add_field_aid(file, mesh, name, type, values);
  }

  Mesh mesh;
  Hdf5File file;
  bool aids_xdmf = false;
};

SnapshotWriter::SnapshotWriter(const std::filesystem::path& path, const Mesh& mesh, double time,
                               std::int64_t step, Sealing sealing)
    : impl_(std::make_unique<Impl>(path, mesh, sealing)) {
  file().edit([&] {
    file().write_attribute("format_version", H5T_NATIVE_INT, &format_version);
    file().write_attribute("meshwave_version", MESHWAVE_VERSION);
    file().write_attribute("time", H5T_NATIVE_DOUBLE, &time);
    file().write_attribute("step", H5T_NATIVE_INT64, &step);
    write_geometry(file(), mesh);
    file().create_group("coordinates");
    file().create_group("fields");
    for (int axis = 0; axis < mesh.dimension(); ++axis) write_scale(file(), mesh, axis);
  });
}

SnapshotWriter::~SnapshotWriter() = default;

template <class T>
void SnapshotWriter::add(const std::string& name, const Field<T>& field) {
  require_mesh("SnapshotWriter::add", name, field.mesh(), impl_->mesh);
  const bool is_on_host = field.is_dense() && runs_on_cpu(field.mesh().executor());
  const std::vector<T> copy = is_on_host ? std::vector<T>() : field.to_host();
  impl_->write(name, stored_type<T>(impl_->file),
               is_on_host ? field.host_view().data() : copy.data());
}

void SnapshotWriter::add(const std::string& name, const std::vector<double>& values) {
  impl_->write(name, H5T_NATIVE_DOUBLE, values.data());
}

void SnapshotWriter::aid_xdmf(bool may_be_skew) {
  impl_->aids_xdmf = true;
  if (may_be_skew) add_positions_aid(impl_->file, impl_->mesh);
}

void SnapshotWriter::add_vector(const std::string& name,
                                const std::vector<std::string>& components) {
  file().edit([&] { add_vector_aid(file(), name, components); });
}

void SnapshotWriter::add_spectra(const std::vector<double>& wavenumbers,
                                 const std::vector<std::string>& names,
                                 const std::vector<std::vector<double>>& spectra) {
  const Hdf5File& file = impl_->file;
  const auto write = [&](const std::string& path, const std::vector<double>& values) {
    return file.write_dataset(path, H5T_NATIVE_DOUBLE, {values.size()}, values.data());
  };
  file.edit([&] {
    const Hdf5Handle scale = write("coordinates/k", wavenumbers);
    file.checked(H5DSset_scale(scale, "k"));
    file.create_group("spectra");
    for (std::size_t i = 0; i < names.size(); ++i) {
      file.checked(H5DSattach_scale(write("spectra/" + names[i], spectra[i]), scale, 0));
    }
  });
}

void SnapshotWriter::add_provenance(const Provenance& provenance) {
  add_attribute("input", std::string(bare_input(provenance.input)));
  add_attribute("device", impl_->mesh.executor().device().name);
  file().edit([&] { file().write_attribute("seed", H5T_NATIVE_UINT64, &provenance.seed); });
}

void SnapshotWriter::add_attribute(const char* name, double value) {
  file().edit([&] { file().write_attribute(name, H5T_NATIVE_DOUBLE, &value); });
}

void SnapshotWriter::add_attribute(const char* name, const std::vector<double>& values) {
  if (values.empty()) return;
  file().edit(
      [&] { file().write_attribute(name, H5T_NATIVE_DOUBLE, values.data(), {values.size()}); });
}

void SnapshotWriter::add_attribute(const char* name, const std::string& text) {
  file().edit([&] { file().write_attribute(name, text); });
}

Hdf5File& SnapshotWriter::file() { return impl_->file; }

void SnapshotWriter::publish() { impl_->file.publish(); }

template void SnapshotWriter::add(const std::string&, const Field<float>&);
template void SnapshotWriter::add(const std::string&, const Field<double>&);
template void SnapshotWriter::add(const std::string&, const Field<Complex<float>>&);
template void SnapshotWriter::add(const std::string&, const Field<Complex<double>>&);

MeshGeometry stored_geometry(const Hdf5Reader& file, const std::string& name) {
  MeshGeometry geometry{.points = file.shape_of(name)};
  const std::size_t axes = geometry.points.size();
  if (axes < 1 || axes > 3) {
    file.refuse(fmt::format("\"{}\" has {} axes, but a field has 1, 2 or 3.", name, axes));
  }
  const auto numbers = [&](const char* attribute) {
    return file.numbers_attribute(attribute).value_or(std::vector<double>());
  };
  if (numbers("format_version").empty() || numbers(edge_names[0]).size() != axes) return geometry;

  geometry.origin = numbers("origin");
  geometry.boundary = stored_boundaries(file);
  bool is_whole = geometry.origin.size() == axes && geometry.boundary.size() == axes;
  for (std::size_t axis = 0; axis < axes; ++axis) {
    std::vector<double> edge = numbers(edge_names[axis]);
    is_whole &= edge.size() == axes;
    edge.resize(3);
    geometry.edges.push_back({edge[0], edge[1], edge[2]});
  }
  if (!is_whole)
    file.refuse("its origin, boundary and edges do not all have one entry for each axis.");
  return geometry;
}

}  // namespace meshwave::detail
