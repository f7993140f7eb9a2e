#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace meshwave::detail {

/// Without the white space at either end.
std::string_view trimmed(std::string_view text);

/// With A to Z in lower case, whatever the locale.
std::string lower_case(std::string_view text);

/// The text of a file or pipe that a user wrote, without a byte-order mark, and with "\n" ending
/// its lines.
/// @throws InputError if it cannot be read, or is not text.
std::string read_text(const std::filesystem::path& path);

}  // namespace meshwave::detail
