// Reads text files, and spots characters that were pasted in place of plain ones.

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstdint>
#include <fstream>
#include <iterator>
#include <system_error>

#include <fmt/format.h>
#include <iconv.h>

#include <meshwave/io/text.hpp>
#include <meshwave/mesh/backends/backend.hpp>

namespace meshwave::detail {
namespace {

[[noreturn]] void refuse_file(const std::filesystem::path& path, std::string_view reason) {
  throw InputError(fmt::format("{}: {}", path.string(), reason));
}

/// In place, since a field file may take much of the memory.
void make_line_ends_plain(std::string& text) {
  std::size_t size = std::min(text.find('\r'), text.size());
  char previous = 0;
  for (const char c : std::string_view(text).substr(size)) {
    if (c != '\n' || previous != '\r') text[size++] = c == '\r' ? '\n' : c;
    previous = c;
  }
  text.resize(size);
}

/// Moves `bytes` to the end of `text`, as far as they are UTF-8. False if what is left cannot be
/// the start of a character.
bool decode(std::string& bytes, std::string& text) {
  iconv_t decoder = iconv_open("UTF-8", "UTF-8");
  if (std::bit_cast<std::intptr_t>(decoder) == -1)
    throw IoError("iconv cannot read UTF-8: " + std::generic_category().message(errno) + '.');
  std::size_t left = bytes.size();
  std::size_t room = left;
  text.resize(text.size() + room);
  char* in = bytes.data();
  char* out = text.data() + text.size() - room;
  const bool is_valid = iconv(decoder, &in, &left, &out, &room) == 0 || errno == EINVAL;
  iconv_close(decoder);
  text.resize(text.size() - room);
  bytes.erase(0, bytes.size() - left);
  return is_valid;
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

std::string_view advice_on_lookalikes(std::string_view text) {
  const auto holds = [&](auto... parts) { return ((text.find(parts) != text.npos) || ...); };
  if (holds("“", "”", "„", "‘", "’")) return " Replace the curly quotes by straight ones (\").";
  if (holds("−", "–", "—", "‐", "‑")) return " Replace the long dash by a plain minus (-).";
  if (holds("\u00a0", "\u2009", "\u202f")) {
    return " Replace the no-break or thin space by a plain one.";
  }
  if (holds("\u200b", "\u2060", "\ufeff"))
    return " It holds an invisible character. Type it again.";
  return "";
}

std::string read_own_text(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse_file(path, "cannot read the file. Check its permissions.");
  std::string text{std::istreambuf_iterator(file), {}};
  make_line_ends_plain(text);
  return text;
}

std::string read_text(const std::filesystem::path& path, std::size_t most_bytes) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::error_code no_size;
  if (const std::uintmax_t size = file_size(path, no_size); size <= most_bytes) text.reserve(size);
  std::string bytes;
  // Piece by piece, so that neither a snapshot named by mistake nor an endless pipe is read whole.
  std::array<char, 1 << 16> piece{};
  for (bool is_valid = true; is_valid && !file.eof(); is_valid = decode(bytes, text)) {
    if (!file.read(piece.data(), piece.size()) && !file.eof()) {
      refuse_file(path, fmt::format("cannot read the file: {}. Check the path.",
                                    std::generic_category().message(errno)));
    }
    bytes.append(piece.data(), static_cast<std::size_t>(file.gcount()));
    if (text.size() + bytes.size() > most_bytes) {
      refuse_file(path, fmt::format("the file is over the limit of {}. Is it the right one?",
                                    describe_bytes(most_bytes)));
    }
    if (bytes.find('\0') != std::string::npos)
      refuse_file(path, "the file is not plain text, or is in UTF-16. Save it as text in UTF-8.");
  }
  make_line_ends_plain(text);
  if (!bytes.empty()) {
    throw InputError(fmt::format(
        "{}:{}: the byte 0x{:02X} is not UTF-8. Is the file in Windows-1252 or another older "
        "encoding? Save it as UTF-8.",
        path.string(), 1 + std::ranges::count(text, '\n'), bytes[0] & 0xff));
  }
  constexpr std::string_view byte_order_mark = "\ufeff";
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  return text;
}

}  // namespace meshwave::detail
