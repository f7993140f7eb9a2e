// The names of pictures' files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace meshwave::detail {

/// For each name, a start for the names of its files that has no dot, is legal on any system, and
/// differs from the others even where letter case and the encoding of accents do not count.
std::vector<std::string> file_stems(const std::vector<std::string>& names);

/// What the name of a picture's file says.
struct PictureName {
  /// One of file_stems(), or the name of a table.
  std::string stem;
  bool is_of_table = false;
  /// Absent for a table, or a final result.
  std::optional<std::int64_t> snapshot{};
};

/// Nothing if no picture is named so.
std::optional<PictureName> parse_picture_name(const std::filesystem::path& file);

/// Whether meshwave wrote this file, and under this name, as far as its title tells.
bool is_own_picture(const std::filesystem::path& file);

}  // namespace meshwave::detail
