// A checkpoint is a snapshot with a checksum and a group /state. See docs/reference/checkpoints.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <meshwave/io/hdf5/hdf5_reader.hpp>
#include <meshwave/io/hdf5/snapshot.hpp>
#include <meshwave/mesh/support/archive.hpp>

namespace meshwave::detail {

/// An earlier checkpoint stays until snapshot().publish(). Every member is collective, and
/// throws IoError. The arrays of the ranks are kept one after another.
class CheckpointWriter final : public Archive {
 public:
  CheckpointWriter(const std::filesystem::path& path, const Mesh& mesh, double time,
                   std::int64_t step, const Provenance& provenance);

  SnapshotWriter& snapshot() { return snapshot_; }

  bool is_loading() const override { return false; }
  bool has(const std::string& /*name*/) const override { return true; }
  using Archive::serialize;
  void serialize(const std::string& name, std::vector<double>& values) override;
  void serialize(const std::string& name, const MeshExecutor& executor, Span<float> array) override;
  void serialize(const std::string& name, const MeshExecutor& executor,
                 Span<double> array) override;

 private:
  SnapshotWriter snapshot_;
};

/// Every member is collective, and throws InputError, naming the file.
class CheckpointReader final : public Archive {
 public:
  /// Refuses a file that is damaged, newer, or from another problem than that of `input_text`.
  CheckpointReader(const std::filesystem::path& path, std::string_view input_text,
                   const Communicator& ranks = {});

  const Hdf5Reader& snapshot() const { return snapshot_; }
  /// As require_same_files, for a checkpoint that lacks the checksums of some.
  void compare_files(std::string_view input_text, const Communicator& ranks) const;

  bool is_loading() const override { return true; }
  bool has(const std::string& name) const override;
  using Archive::serialize;
  void serialize(const std::string& name, std::vector<double>& values) override;
  void serialize(const std::string& name, const MeshExecutor& executor, Span<float> array) override;
  void serialize(const std::string& name, const MeshExecutor& executor,
                 Span<double> array) override;

 private:
  Hdf5Reader snapshot_;
};

/// A file that a run reads, the key that names it, and a checksum of what it holds.
struct FileChecksum {
  std::filesystem::path path;
  std::string where;
  std::uint32_t checksum = 0;
};

/// Saves the checksums, or compares them with those saved. False if a checkpoint has none.
/// @throws InputError that names the first file that has changed.
bool serialize_checksums(Archive& archive, const std::string& name,
                         const std::vector<FileChecksum>& files);

}  // namespace meshwave::detail
