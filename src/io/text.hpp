// Text as users write it, and messages about it.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {

/// Without the white space at either end.
std::string_view trimmed(std::string_view text);

/// With A to Z in lower case, whatever the locale.
std::string lower_case(std::string_view text);

/// Advice, with a space before it, if `text` holds a character that a word processor or a web page
/// puts in place of a plain one.
std::string_view advice_on_lookalikes(std::string_view text);

/// Returns `work()`, and puts `where` before the message of any InputError from it.
template <class Work>
decltype(auto) blaming(const std::string& where, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError(where + ": " + error.what());
  }
}

/// Far above any input that is not a field.
inline constexpr std::size_t most_bytes_of_input = std::size_t{16} << 20;

/// The text of a file or pipe that a user wrote, without a byte-order mark, and with "\n" ending
/// its lines.
/// @throws InputError if it cannot be read, is not text in UTF-8, or is longer than `most_bytes`.
std::string read_text(const std::filesystem::path& path,
                      std::size_t most_bytes = most_bytes_of_input);
/// A file that a run wrote, in which the names of files may be in any encoding.
std::string read_own_text(const std::filesystem::path& path);

}  // namespace meshwave::detail
