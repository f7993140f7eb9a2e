// Formats numbers into a buffer, and empties that into a file or a stream.
#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <memory>
#include <utility>

#include <unistd.h>

#include <meshwave/io/pending_file.hpp>
#include <meshwave/io/pscf/text_writer.hpp>

namespace meshwave::detail {
namespace {

namespace fs = std::filesystem;

/// Small enough to stay in cache.
constexpr std::size_t buffer_size = 1 << 16;

/// All that a double holds exactly.
constexpr std::array<double, 23> powers_of_ten = [] {
  std::array<double, 23> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

/// Writes `number` as "%.*e" would, by one multiplication, which is several times as fast as
/// to_chars. Returns the end of the text, or null where that product's rounding might show.
char* try_quick_scientific(char* out, double number, int decimals) {
  const double size = std::abs(number);
  if (decimals > 13 || !std::isnormal(size)) return nullptr;
  // 1233 / 4096 is log10(2). The estimate is right, or one too low.
  int exponent = (std::ilogb(size) * 1233) >> 12;
  if (decimals - exponent < 1 || decimals - exponent > 22) return nullptr;
  if (size * powers_of_ten[decimals - exponent] >= powers_of_ten[decimals + 1]) ++exponent;
  const double scaled = size * powers_of_ten[decimals - exponent];
  auto digits = static_cast<std::int64_t>(scaled);
  const double rest = scaled - static_cast<double>(digits);
  if (std::abs(rest - 0.5) < 0.01) return nullptr;
  digits += rest > 0.5 ? 1 : 0;

  if (number < 0) *out++ = '-';
  char* const end = std::to_chars(out + 1, out + 20, digits).ptr;
  if (end - out != decimals + 2) return nullptr;
  out[0] = out[1];
  out[1] = '.';
  end[0] = 'e';
  end[1] = exponent < 0 ? '-' : '+';
  end[2] = static_cast<char>('0' + std::abs(exponent) / 10);
  end[3] = static_cast<char>('0' + std::abs(exponent) % 10);
  return end + 4;
}

void write_to(const TextSource& source, TextWriter::Sink sink) {
  TextWriter writer(std::move(sink));
  source(writer);
  writer.flush();
}

/// `name` is what messages call the file.
void write_to_file(const fs::path& path, const char* mode, const fs::path& name,
                   const TextSource& source) {
  const auto close = [](std::FILE* open) { std::fclose(open); };
  std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), mode));
  if (!file) throw_cannot_write(name, last_system_error());
  std::setvbuf(file.get(), nullptr, _IONBF, 0);
  write_to(source, [&](std::string_view piece) {
    if (std::fwrite(piece.data(), 1, piece.size(), file.get()) == piece.size()) return;
    throw_cannot_write(name, last_system_error());
  });
  if (std::fclose(file.release()) != 0) throw_cannot_write(name, last_system_error());
}

/// The name that a chain of symbolic links leads to, whether or not a file has it yet.
fs::path end_of_links(fs::path path) {
  constexpr int most_links = 40;
  std::error_code error;
  for (int links = 0; links < most_links && fs::is_symlink(path, error); ++links)
    path = path.parent_path() / fs::read_symlink(path, error);
  return path;
}

}  // namespace

TextWriter::TextWriter(Sink sink) : sink_(std::move(sink)), buffer_(buffer_size) {}

char* TextWriter::claim(std::size_t size) {
  if (used_ + size > buffer_.size()) flush();
  return buffer_.data() + std::exchange(used_, used_ + size);
}

void TextWriter::flush() { sink_({buffer_.data(), std::exchange(used_, 0)}); }

TextWriter& TextWriter::text(std::string_view words) {
  for (const char c : words) *claim(1) = c;
  return *this;
}

TextWriter& TextWriter::word(std::string_view word, std::size_t width) {
  if (word.size() >= width) return text(" ").text(word);
  char* const out = claim(width);
  std::memset(out, ' ', width - word.size());
  std::ranges::copy(word, out + (width - word.size()));
  return *this;
}

TextWriter& TextWriter::whole(std::int64_t number, std::size_t width) {
  char digits[24];
  return word({digits, std::to_chars(digits, std::end(digits), number).ptr}, width);
}

TextWriter& TextWriter::real(double number, std::size_t width, int decimals) {
  char digits[32];
  char* end = try_quick_scientific(digits, number, decimals);
  if (end == nullptr) {
    end = std::to_chars(digits, std::end(digits), number, std::chars_format::scientific, decimals)
              .ptr;
  }
  return word({digits, end}, width);
}

std::string text_from(const TextSource& source) {
  std::string text;
  write_to(source, [&](std::string_view piece) { text += piece; });
  return text;
}

bool is_stream(const fs::path& path) {
  if (path == "/dev/stdout" || path == "/dev/stderr" || path.parent_path() == "/dev/fd")
    return true;
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

void require_unprotected(const fs::path& path) {
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT)
    throw_cannot_write(path, last_system_error());
}

void write_text(const fs::path& path, const TextSource& source) {
  if (is_stream(path)) return write_to_file(path, "a", path, source);
  require_unprotected(path);
  PendingFile file(end_of_links(path));
  write_to_file(file.temporary(), "w", path, source);
  file.publish();
}

void append_text(const fs::path& path, const TextSource& source) {
  std::error_code error;
  if (!fs::exists(path, error)) return write_text(path, source);
  const std::uintmax_t size = fs::file_size(path, error);
  try {
    write_to_file(path, "a", path, source);
  } catch (...) {
    if (!error) fs::resize_file(path, size, error);
    throw;
  }
}

}  // namespace meshwave::detail
