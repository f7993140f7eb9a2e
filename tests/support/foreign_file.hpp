#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include <gtest/gtest.h>
#include <hdf5.h>
#include <hdf5_hl.h>

namespace meshwave {

/// Writes HDF5 as other programs do, with none of the library's code.
class ForeignFile {
 public:
  explicit ForeignFile(const std::filesystem::path& path)
      : file_(ok(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT))) {}
  ForeignFile(const ForeignFile&) = delete;
  ForeignFile& operator=(const ForeignFile&) = delete;
  ~ForeignFile() { ok(H5Fclose(file_)); }

  /// `shape` has the slowest index first. The values are converted to the type `stored`.
  ForeignFile& add(const std::string& name, const std::vector<hsize_t>& shape,
                   const std::vector<double>& values, hid_t stored = H5T_NATIVE_DOUBLE,
                   hid_t creation = H5P_DEFAULT) {
    return add_raw(name, shape, values.data(), H5T_NATIVE_DOUBLE, stored, creation);
  }
  ForeignFile& add_raw(const std::string& name, const std::vector<hsize_t>& shape,
                       const void* values, hid_t given, hid_t stored,
                       hid_t creation = H5P_DEFAULT) {
    const hid_t links = ok(H5Pcreate(H5P_LINK_CREATE));
    ok(H5Pset_create_intermediate_group(links, 1));
    const hid_t space = ok(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
    const hid_t set =
        ok(H5Dcreate2(file_, name.c_str(), stored, space, links, creation, H5P_DEFAULT));
    ok(H5Dwrite(set, given, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    for (const hid_t id : {set, space, links}) ok(H5Idec_ref(id));
    return *this;
  }

  /// Adds a dimension scale, and attaches it to an index of a dataset.
  ForeignFile& scale(const std::string& dataset, unsigned index, const std::string& name,
                     const std::vector<double>& positions, hid_t stored = H5T_NATIVE_DOUBLE,
                     const char* title = nullptr) {
    add(name, {positions.size()}, positions, stored);
    const hid_t set = ok(H5Dopen2(file_, dataset.c_str(), H5P_DEFAULT));
    const hid_t scale = ok(H5Dopen2(file_, name.c_str(), H5P_DEFAULT));
    ok(H5DSset_scale(scale, title));
    ok(H5DSattach_scale(set, scale, index));
    for (const hid_t id : {set, scale}) ok(H5Dclose(id));
    return *this;
  }
  /// One letter for each index.
  ForeignFile& label(const std::string& dataset, const std::string& letters) {
    const hid_t set = ok(H5Dopen2(file_, dataset.c_str(), H5P_DEFAULT));
    for (unsigned i = 0; i < letters.size(); ++i)
      ok(H5DSset_label(set, i, letters.substr(i, 1).c_str()));
    ok(H5Dclose(set));
    return *this;
  }
  ForeignFile& attribute(const std::string& dataset, const char* name, double value) {
    ok(H5LTset_attribute_double(file_, dataset.c_str(), name, &value, 1));
    return *this;
  }
  ForeignFile& attribute(const std::string& dataset, const char* name, const char* text) {
    ok(H5LTset_attribute_string(file_, dataset.c_str(), name, text));
    return *this;
  }

  template <class Result>
  static Result ok(Result result) {
    EXPECT_GE(result, 0) << "HDF5 failed";
    return result;
  }

 private:
  hid_t file_;
};

/// So many points, `step` apart.
inline std::vector<double> evenly(std::size_t count, double first, double step) {
  std::vector<double> points(count);
  for (double i = 0; double& point : points) point = first + i++ * step;
  return points;
}

/// f(a), or f(a, b) with b running fastest.
std::vector<double> tabulated(const std::vector<double>& as, const auto& f) {
  std::vector<double> values(as.size());
  std::ranges::transform(as, values.begin(), f);
  return values;
}
std::vector<double> tabulated(const std::vector<double>& as, const std::vector<double>& bs,
                              const auto& f) {
  std::vector<double> values;
  for (const double a : as) {
    for (const double b : bs) values.push_back(f(a, b));
  }
  return values;
}

}  // namespace meshwave
