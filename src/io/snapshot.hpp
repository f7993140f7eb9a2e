#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include <meshwave/fields/field.hpp>

namespace meshwave::detail {

/// Writes fields at one time to an HDF5 file, in the format that docs/output.md gives.
///
/// Fields are added one by one, so that one scratch field serves them all. Every member throws
/// IoError if the file cannot be written, and nothing is left of a file that is not published.
class SnapshotWriter {
 public:
  static constexpr int format_version = 1;

  SnapshotWriter(const std::filesystem::path& path, const Mesh& mesh, double time,
                 std::int64_t step);
  ~SnapshotWriter();

  /// Waits for the device.
  /// @throws MeshMismatch
  template <class T>
  void add(const std::string& name, const Field<T>& field);

  /// Closes the file and gives it its name.
  void publish();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace meshwave::detail
