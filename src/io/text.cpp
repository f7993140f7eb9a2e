#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include <fmt/format.h>

#include <meshwave/io/text.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {
namespace {

/// Stops at a zero byte, so that a snapshot of many gigabytes, named by mistake, is not read whole.
std::string read_until_binary(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  std::array<char, 1 << 16> chunk{};
  while (file) {
    file.read(chunk.data(), chunk.size());
    const std::string_view part(chunk.data(), static_cast<std::size_t>(file.gcount()));
    bytes += part;
    if (file.eof() || part.find('\0') != std::string::npos) return bytes;
  }
  throw InputError(fmt::format("{}: cannot read the file: {}. Check the path.", path.string(),
                               std::generic_category().message(errno)));
}

std::string with_plain_line_ends(std::string_view text) {
  std::string plain;
  char previous = 0;
  for (const char c : text) {
    if (c != '\n' || previous != '\r') plain += c == '\r' ? '\n' : c;
    previous = c;
  }
  return plain;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  const std::size_t first = text.find_first_not_of(space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(space) - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string read_text(const std::filesystem::path& path) {
  const std::string bytes = read_until_binary(path);
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    throw InputError(path.string() + ": the file is in UTF-16. Save it as UTF-8.");
  }
  if (bytes.find('\0') != std::string::npos) {
    throw InputError(path.string() + ": the file is not plain text. Give a text file in UTF-8.");
  }
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  const std::size_t first = bytes.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
  return with_plain_line_ends(std::string_view(bytes).substr(first));
}

}  // namespace meshwave::detail
