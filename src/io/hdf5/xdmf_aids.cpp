#include <algorithm>
#include <charconv>
#include <limits>

#include <fmt/format.h>

#include <meshwave/io/hdf5/xdmf_aids.hpp>
#include <meshwave/mesh/collectives.hpp>

namespace meshwave::detail {
namespace {

bool is_plain_in_xdmf(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

/// The path under /xdmf for a name, in letters, digits, "_" and "%" alone.
std::string aid_path(const std::string& name) {
  std::string path = "/xdmf/";
  for (const char c : name) {
    path += is_plain_in_xdmf(c) ? std::string{c} : fmt::format("%{:02X}", c & 0xff);
  }
  return path;
}

void prepare_for_aids(const Hdf5File& file) {
  if (file.checked(H5Lexists(file.root(), "/xdmf", H5P_DEFAULT)) == 0) file.create_group("xdmf");
}

/// With one more axis, the fastest.
std::vector<hsize_t> shape_with_components(const Hdf5File& file, hid_t space, hsize_t components) {
  std::vector<hsize_t> shape(file.checked(H5Sget_simple_extent_ndims(space)));
  file.checked(H5Sget_simple_extent_dims(space, shape.data(), nullptr));
  shape.push_back(components);
  return shape;
}

/// Writes so many components at each point, in a dataset with that axis after the mesh's `axes`.
void write_components(Hdf5File& file, const std::string& path, const Mesh& mesh, int axes,
                      hsize_t components, hid_t type, const void* values) {
  file.write_shared(path, type,
                    Hyperslab::of(mesh.global_box(), axes).with_components(components).count,
                    Hyperslab::of(mesh.local_box(), axes).with_components(components), values);
}

}  // namespace

std::string name_of_aid(const std::string& link) {
  std::string name;
  for (std::size_t at = 0; at < link.size(); ++at) {
    auto byte = static_cast<unsigned char>(link[at]);
    if (byte == '%' && at + 2 < link.size()) {
      std::from_chars(&link[at + 1], &link[at + 3], byte, 16);
      at += 2;
    }
    name += static_cast<char>(byte);
  }
  return name;
}

void add_field_aid(Hdf5File& file, const Mesh& mesh, const std::string& name, hid_t type,
                   const void* values) {
  const bool is_complex = file.checked(H5Tget_class(type)) == H5T_COMPOUND;
  if (!is_complex && std::ranges::all_of(name, is_plain_in_xdmf)) return;
  const std::string path = aid_path(name);
  bool needs_copy = false;
  file.edit([&] {
    const Hdf5Handle dataset = file.open_dataset("fields/" + name);
    needs_copy = is_complex && H5Dget_offset(dataset) > haddr_t{std::numeric_limits<int>::max()};
    if (!is_complex || needs_copy) prepare_for_aids(file);
    if (!is_complex)
      file.checked(H5Lcreate_hard(dataset, ".", dataset, path.c_str(), H5P_DEFAULT, H5P_DEFAULT));
  });
  if (!on_any_rank(file.ranks(), needs_copy)) return;
  write_components(file, path, mesh, mesh.dimension(), 2, file.owned(H5Tget_member_type(type, 0)),
                   values);
}

void add_vector_aid(const Hdf5File& file, const std::string& name,
                    const std::vector<std::string>& components) {
  const Hdf5Handle first = file.open_dataset("fields/" + components.front());
  const Hdf5Handle source = file.owned(H5Dget_space(first));
  const std::vector<hsize_t> shape = shape_with_components(file, source, 3);
  const Hdf5Handle space =
      file.owned(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
  const Hdf5Handle properties = file.owned(H5Pcreate(H5P_DATASET_CREATE));
  file.checked(H5Pset_obj_track_times(properties, false));
  // For the components that a 1D or 2D vector lacks.
  const double zero = 0;
  file.checked(H5Pset_fill_value(properties, H5T_NATIVE_DOUBLE, &zero));

  std::vector<hsize_t> start(shape.size());
  std::vector<hsize_t> count = shape;
  count.back() = 1;
  for (const std::string& component : components) {
    file.checked(
        H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
    file.checked(H5Pset_virtual(properties, space, ".", ("/fields/" + component).c_str(), source));
    ++start.back();
  }
  file.checked(H5Sselect_all(space));
  prepare_for_aids(file);
  Hdf5Handle vector =
      file.owned(H5Dcreate2(file.root(), aid_path(name).c_str(), file.owned(H5Dget_type(first)),
                            space, H5P_DEFAULT, properties, H5P_DEFAULT));
  file.checked(H5Dclose(vector.release()));
}

void add_positions_aid(Hdf5File& file, const Mesh& mesh) {
  const auto [first, n] = mesh.local_box();
  const Coordinates coordinates = mesh.coordinates();
  std::vector<float> positions;
  positions.reserve(3 * n.count());
  for (std::int64_t i = 0; i < n.count(); ++i) {
    const Point point =
        coordinates({first.x + i % n.x, first.y + i / n.x % n.y, first.z + i / (n.x * n.y)});
    for (int c = 0; c < 3; ++c) positions.push_back(static_cast<float>(point[c]));
  }
  write_components(file, positions_path, mesh, 3, 3, H5T_NATIVE_FLOAT, positions.data());
}

}  // namespace meshwave::detail
