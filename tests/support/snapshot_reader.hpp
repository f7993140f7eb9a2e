#pragma once

#include <complex>
#include <filesystem>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include <hdf5.h>
#include <hdf5_hl.h>

/// Reads a snapshot as a user's program would: from the documented format, with HDF5 alone.
class SnapshotReader {
 public:
  explicit SnapshotReader(const std::filesystem::path& path)
      : file_(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT)) {}

  double attribute(const char* name) const {
    double value = 0;
    checked(H5LTget_attribute_double(file_.id, "/", name, &value));
    return value;
  }

  bool has(const std::string& field) const {
    return checked(H5Lexists(file_.id, ("/fields/" + field).c_str(), H5P_DEFAULT)) > 0;
  }

  std::vector<hsize_t> shape(const std::string& field) const { return shape_of(open(field).id); }

  std::size_t bytes_per_value(const std::string& field) const {
    return H5Tget_size(Id(H5Dget_type(open(field).id)).id);
  }

  std::vector<double> values(const std::string& field) const {
    return read<double>(open(field).id, H5T_NATIVE_DOUBLE);
  }

  std::vector<double> dataset(const std::string& path) const {
    return read<double>(Id(H5Dopen2(file_.id, path.c_str(), H5P_DEFAULT)).id, H5T_NATIVE_DOUBLE);
  }

  /// HDF5 matches members by name, so this finds nothing unless they are called "r" and "i".
  std::vector<std::complex<double>> complex_values(const std::string& field) const {
    const Id type(H5Tcreate(H5T_COMPOUND, sizeof(std::complex<double>)));
    checked(H5Tinsert(type.id, "r", 0, H5T_NATIVE_DOUBLE));
    checked(H5Tinsert(type.id, "i", sizeof(double), H5T_NATIVE_DOUBLE));
    return read<std::complex<double>>(open(field).id, type.id);
  }

  /// The dimension scale that is attached to index number `index` of a field.
  std::vector<double> scale(const std::string& field, unsigned index) const {
    std::vector<double> positions;
    const auto keep = [](hid_t, unsigned, hid_t scale, void* kept) -> herr_t {
      *static_cast<std::vector<double>*>(kept) = read<double>(scale, H5T_NATIVE_DOUBLE);
      return 1;
    };
    checked(H5DSiterate_scales(open(field).id, index, nullptr, keep, &positions));
    return positions;
  }

 private:
  struct Id {
    explicit Id(hid_t opened) : id(checked(opened)) {}
    Id(const Id&) = delete;
    Id& operator=(const Id&) = delete;
    ~Id() { H5Idec_ref(id); }
    hid_t id;
  };

  static hid_t checked(hid_t result) {
    if (result < 0) throw std::runtime_error("HDF5 could not read the snapshot");
    return result;
  }

  Id open(const std::string& field) const {
    return Id(H5Dopen2(file_.id, ("/fields/" + field).c_str(), H5P_DEFAULT));
  }

  static std::vector<hsize_t> shape_of(hid_t dataset) {
    const Id space(H5Dget_space(dataset));
    std::vector<hsize_t> sizes(checked(H5Sget_simple_extent_ndims(space.id)));
    checked(H5Sget_simple_extent_dims(space.id, sizes.data(), nullptr));
    return sizes;
  }

  template <class T>
  static std::vector<T> read(hid_t dataset, hid_t type) {
    const std::vector<hsize_t> sizes = shape_of(dataset);
    std::vector<T> all(std::reduce(sizes.begin(), sizes.end(), hsize_t{1}, std::multiplies()));
    checked(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, all.data()));
    return all;
  }

  Id file_;
};
