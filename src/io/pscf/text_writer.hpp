// Writes large text files quickly and safely.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace meshwave::detail {

/// Writes columns of numbers quickly, whatever the locale, and hands the text on in pieces.
class TextWriter {
 public:
  using Sink = std::function<void(std::string_view)>;

  explicit TextWriter(Sink sink);

  TextWriter& text(std::string_view words);
  /// These three align to the right in `width` characters, and always leave a space before.
  TextWriter& word(std::string_view word, std::size_t width);
  TextWriter& whole(std::int64_t number, std::size_t width);
  /// With the digits of printf's "%.*e". At most 16 decimals.
  TextWriter& real(double number, std::size_t width, int decimals);
  TextWriter& end_line() { return text("\n"); }

  void flush();

 private:
  /// Where the next `size` characters go. They must fit an empty buffer.
  char* claim(std::size_t size);

  Sink sink_;
  std::vector<char> buffer_;
  std::size_t used_ = 0;
};

using TextSource = std::function<void(TextWriter&)>;

std::string text_from(const TextSource& source);

/// Whether this names a pipe, a device or an open descriptor, which is written to and not replaced.
bool is_stream(const std::filesystem::path& path);

/// Renaming would replace even a file that is protected against writing.
/// @throws IoError if this one is.
void require_unprotected(const std::filesystem::path& path);

/// If either fails, the file is left as it was.
/// @throws IoError, and whatever `source` throws.
void write_text(const std::filesystem::path& path, const TextSource& source);
void append_text(const std::filesystem::path& path, const TextSource& source);

}  // namespace meshwave::detail
