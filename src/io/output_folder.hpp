#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

namespace meshwave::detail {

/// The folder that a run writes to, and the names of the files in it.
class OutputFolder {
 public:
  /// Checks that the folder may be used, and changes nothing.
  /// @throws InputError if it holds an earlier run and `overwrite` is false, or holds somebody
  ///         else's file under a name that a run needs.
  OutputFolder(std::filesystem::path path, bool overwrite);

  /// Makes the folder, removes the files of an earlier run, and writes input.toml.
  /// @throws InputError as the constructor does; IoError.
  void begin(std::string_view input_text) const;

  /// Whether begin() would remove this file.
  bool would_remove(const std::filesystem::path& file) const;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path diagnostics() const { return path_ / "diagnostics.csv"; }
  std::filesystem::path spectra() const { return path_ / "spectra.csv"; }
  std::filesystem::path iterations() const { return path_ / "iterations.csv"; }
  std::filesystem::path states() const { return path_ / "states.csv"; }
  std::filesystem::path final_state() const { return path_ / "final.h5"; }
  std::filesystem::path snapshot(std::int64_t number) const;

 private:
  std::filesystem::path input() const { return path_ / "input.toml"; }
  std::filesystem::path snapshots() const { return path_ / "snapshots"; }
  std::vector<std::filesystem::path> existing_results() const;
  void check_usable() const;
  void write_input(std::string_view text) const;

  std::filesystem::path path_;
  bool overwrite_;
};

}  // namespace meshwave::detail
