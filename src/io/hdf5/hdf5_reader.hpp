// Reads the datasets and attributes of any HDF5 file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <meshwave/io/input/dataset.hpp>
#include <meshwave/mesh/box.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/mesh.hpp>

namespace meshwave::detail {

/// That of the snapshots and checkpoints that this version writes.
inline constexpr int format_version = 1;

/// A file is from a later version of meshwave.
class NewerFormat : public InputError {
 public:
  using InputError::InputError;
};

/// What a file says of one index of a dataset.
struct DatasetIndex {
  std::int64_t size = 0;
  /// Its label, and then the names of its dimension scale.
  std::vector<std::string> names{};
  /// The values of that scale, if it has any.
  std::vector<double> positions{};
};

/// How a dataset lies in its file.
struct DatasetStorage {
  std::int64_t values = 0;
  int bytes_of_each = 0;
  bool is_complex = false;
  /// Where its bytes start. One that is compressed has the largest number here.
  std::uint64_t offset = 0;
};

/// Reads an HDF5 file that a user names. Every member throws InputError, naming the file.
class Hdf5Reader {
 public:
  /// @throws NewerFormat too.
  explicit Hdf5Reader(std::filesystem::path path);
  Hdf5Reader(const Hdf5Reader&) = delete;
  Hdf5Reader& operator=(const Hdf5Reader&) = delete;
  ~Hdf5Reader();

  const std::filesystem::path& path() const;

  /// Attributes of the root group, if it has them.
  std::optional<std::string> text_attribute(const char* name) const;
  std::optional<std::vector<double>> numbers_attribute(const char* name) const;

  /// `name` is that of a snapshot's field, or the path of any dataset of numbers.
  bool has_numbers(const std::string& name) const;
  std::string path_of(const std::string& name) const;
  /// The slowest first.
  std::vector<DatasetIndex> indices_of(const std::string& name) const;
  /// An attribute of the dataset, or nothing if it has no such numbers.
  std::vector<double> numbers_of(const std::string& name, const char* attribute) const;
  /// The fastest index first.
  std::vector<std::int64_t> shape_of(const std::string& name) const;
  bool is_complex(const std::string& name) const;
  DatasetStorage storage_of(const std::string& name) const;
  /// Its values, or those in `part`, which must be real and finite.
  StoredField read(const std::string& name, const std::optional<Box>& part = {}) const;
  /// Likewise any values, x fastest, converted to T: float, double, or Complex of either.
  /// What netCDF has packed is unpacked, and what it marks as missing is NaN.
  template <class T>
  std::vector<T> values(const std::string& name, const std::optional<Box>& part = {}) const;
  /// Likewise a stretch of each index, the slowest first.
  template <class T>
  std::vector<T> slab(const std::string& name, const std::vector<Stretch>& part) const;
  /// Whether there is an object at this path, whose parent groups must exist.
  bool has(const std::string& path) const;
  /// In alphabetical order.
  std::vector<std::string> links_in(const char* group) const;
  /// What a snapshot has under /fields, or another file at its root.
  std::vector<std::string> contents() const;

  /// @throws InputError that names the file.
  [[noreturn]] void refuse(const std::string& reason) const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace meshwave::detail
