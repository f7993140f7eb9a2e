// Saves and loads fields, in the HDF5 format of snapshots.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <meshwave/fields/field.hpp>

// Where a function takes a `name`, it is that of a saved field, or the path of any dataset, which
// is read as a run reads its start. Among several ranks, saving and loading are collective.

namespace meshwave {

class SavedField;

namespace detail {
using AnyField = std::variant<const Field<float>*, const Field<double>*,
                              const Field<Complex<float>>*, const Field<Complex<double>>*>;
const AnyField& values_of(const SavedField& saved);
}  // namespace detail

/// Refers to a field of any type that is to be saved. The field must live until it has been.
class SavedField {
 public:
  /// Under its own name.
  template <class T>
  SavedField(const Field<T>& values) : SavedField(values.name(), values) {}
  /// Under another.
  template <class T>
  SavedField(std::string saved_as, const Field<T>& values)
      : name_(std::move(saved_as)), values_(&values) {}

  /// The dataset is /fields/NAME.
  const std::string& name() const { return name_; }

 private:
  friend const detail::AnyField& detail::values_of(const SavedField&);
  std::string name_;
  detail::AnyField values_;
};

/// When in a simulation a file was saved.
struct Moment {
  /// The simulation's own time.
  double time = 0;
  /// The steps taken to reach it.
  std::int64_t step = 0;
};

/// Saves fields of one mesh, each in its own type: `save_fields("a.h5", {u, {"density", rho}})`.
///
/// Waits for the device. The file appears, or replaces an older one, only when it is whole.
/// @throws IoError; MeshMismatch; InputError for no fields, or names that repeat or hold a slash.
void save_fields(const std::filesystem::path& path, const std::vector<SavedField>& fields,
                 const Moment& moment = {});

/// How a field is loaded.
struct LoadOptions {
  /// Whether a dataset with other numbers of points is resampled spectrally, or refused.
  bool resample = false;
  /// For resampling between walls, the field's own on each axis. Default: its mesh's.
  std::vector<Boundary> boundary{};
  /// The order of the dataset's indices, the slowest first, as in "xy". Default: as the file says.
  std::string axes{};
  /// Whether a dataset from another box keeps its coordinates, or is scaled to the mesh's cell.
  bool keep_scale = false;
};

/// Overwrites `field` with a dataset, which by default covers the cell of the field's mesh.
///
/// Either precision loads into either, and real numbers into a complex field. Values that
/// the file marks as missing are NaN.
/// @throws InputError if the file or the dataset cannot be read, or is complex and the field is
///         not; MeshMismatch for another shape; OutOfMemory. Nothing changes then.
template <class T>
void load_field(const std::filesystem::path& path, const std::string& name, Field<T>& field,
                const LoadOptions& options = {});

/// The mesh of a dataset. Where the file does not say, that is a periodic one of length 1.
/// @throws InputError
MeshGeometry load_geometry(const std::filesystem::path& path, const std::string& name);

/// A new field, on a new mesh of the file's geometry.
/// @throws InputError; OutOfMemory.
template <class T = double>
Field<T> load_field(const std::filesystem::path& path, const std::string& name,
                    const MeshExecutor& executor) {
  Field<T> field(Mesh(executor, load_geometry(path, name)), name);
  load_field(path, name, field);
  return field;
}

/// When a file was saved, if it says.
/// @throws InputError
std::optional<Moment> load_moment(const std::filesystem::path& path);

/// The names of a file's saved fields, in alphabetical order; of another file, all at its root.
/// @throws InputError
std::vector<std::string> saved_field_names(const std::filesystem::path& path);

}  // namespace meshwave
