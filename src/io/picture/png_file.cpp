#include <array>
#include <csetjmp>
#include <fstream>
#include <string_view>
#include <vector>

#include <png.h>
#include <zlib.h>

#include <meshwave/io/pending_file.hpp>
#include <meshwave/io/picture/png_file.hpp>

namespace meshwave::detail {
namespace {

std::ofstream& stream_of(png_structp png) {
  return *static_cast<std::ofstream*>(png_get_io_ptr(png));
}

void set_fast_compression(png_structp png) {
  // A row of a smooth field differs little from the one above, and the margins not at all.
  png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
  png_set_compression_level(png, Z_BEST_SPEED);
  png_set_compression_strategy(png, Z_DEFAULT_STRATEGY);
  png_set_check_for_invalid_index(png, 0);
}

/// libpng leaves by longjmp if it fails, so nothing here may need a destructor.
bool encode_png(png_structp png, png_infop info, const Canvas& canvas,
                std::span<const png_color> palette, std::span<const png_text> texts) {
  if (setjmp(png_jmpbuf(png)) != 0) return false;
  png_set_IHDR(png, info, canvas.width(), canvas.height(), 8, PNG_COLOR_TYPE_PALETTE,
               PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_set_PLTE(png, info, palette.data(), static_cast<int>(palette.size()));
  png_set_text(png, info, texts.data(), static_cast<int>(texts.size()));
  set_fast_compression(png);
  png_write_info(png, info);
  for (int y = 0; y < canvas.height(); ++y) png_write_row(png, canvas.row(y));
  png_write_end(png, nullptr);
  return true;
}

png_text text_chunk(int kind, std::string& key, std::string& text) {
  png_text chunk{};
  chunk.compression = kind;
  chunk.key = key.data();
  chunk.text = text.data();
  return chunk;
}

}  // namespace

void write_png(const std::filesystem::path& path, const Canvas& canvas, std::string title) {
  std::vector<png_color> palette;
  for (const Colour& colour : canvas.palette()) {
    palette.push_back({colour.red, colour.green, colour.blue});
  }
  std::array<std::string, 3> words{"Software", "meshwave", "Title"};
  const std::array texts{text_chunk(PNG_TEXT_COMPRESSION_NONE, words[0], words[1]),
                         text_chunk(PNG_ITXT_COMPRESSION_NONE, words[2], title)};

  PendingFile pending(path);
  std::ofstream file(pending.temporary(), std::ios::binary);
  if (!file) throw_cannot_write(path, last_system_error());

  // libpng's own handlers would print.
  png_structp png = png_create_write_struct(
      PNG_LIBPNG_VER_STRING, nullptr, [](png_structp self, const char*) { png_longjmp(self, 1); },
      [](png_structp, const char*) {});
  png_infop info = png_create_info_struct(png);
  png_set_write_fn(
      png, &file,
      [](png_structp self, png_bytep bytes, std::size_t count) {
        stream_of(self).write(reinterpret_cast<const char*>(bytes),
                              static_cast<std::streamsize>(count));
      },
      [](png_structp self) { stream_of(self).flush(); });
  const bool is_encoded = info != nullptr && encode_png(png, info, canvas, palette, texts);
  png_destroy_write_struct(&png, &info);

  if (!is_encoded) throw_cannot_write(path, "libpng could not encode the picture");
  file.close();
  if (!file) throw_cannot_write(path, last_system_error());
  pending.publish();
}

std::optional<std::string> own_png_title(const std::filesystem::path& path) {
  using namespace std::string_view_literals;
  // Only the header and the palette come before the text.
  std::string start(4096, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  constexpr std::string_view lead = "iTXtTitle\0\0\0\0\0"sv;
  const std::size_t chunk = start.find(lead, start.find("tEXtSoftware\0meshwave"sv));
  if (chunk == std::string::npos) return std::nullopt;
  // A chunk's size comes before its type, which it does not count.
  const std::size_t size = png_get_uint_32(reinterpret_cast<png_const_bytep>(&start[chunk - 4]));
  return start.substr(chunk + lead.size(), size + 4 - lead.size());
}

}  // namespace meshwave::detail
