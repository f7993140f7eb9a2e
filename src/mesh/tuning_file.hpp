#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include <meshwave/mesh/launch/launch_options.hpp>

namespace meshwave::detail {

/// The fastest blocks found so far, one on each line of a text file that many programs may share.
/// It is only a cache: lines that are damaged or of another version or device are passed over.
class TuningFile {
 public:
  /// A block, or none where the automatic plan won.
  using Winner = std::optional<BlockSize>;

  TuningFile(std::filesystem::path path, const std::string& device);

  /// `launch` names the kernel and the mesh.
  std::optional<Winner> find(const std::string& launch) const;
  /// Whether the file could be written.
  bool store(const std::string& launch, const Winner& winner) const;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  std::string prefix_;
};

}  // namespace meshwave::detail
