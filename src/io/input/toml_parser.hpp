#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <meshwave/io/input/value.hpp>

namespace meshwave::detail {

/// For the parts of a dotted key, and for lists and tables inside each other.
inline constexpr int deepest_toml = 32;

/// The root table of `text`, which messages call `file_name`. Keys may hold any letters.
/// @throws InputError with the line, and with the likely cause where that can be told.
Value parse_toml(std::string_view text, const std::string& file_name);

struct TomlComment {
  /// From the #, without the white space at its end.
  std::string_view text;
  /// The line that it speaks of: its own, or else the next that is more than a comment. It is 0 for
  /// the comments that open the file.
  std::size_t line = 0;
};

/// In order. They refer to `text`.
std::vector<TomlComment> comments_in(std::string_view text);

}  // namespace meshwave::detail
