// Draws smooth lines in a palette, and writes the result by libpng.
#include <algorithm>
#include <array>
#include <cmath>
#include <csetjmp>
#include <fstream>
#include <string_view>

#include <png.h>
#include <zlib.h>

#include <meshwave/io/pending_file.hpp>
#include <meshwave/io/picture/canvas.hpp>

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

Colour mixed(Colour from, Colour to, double share) {
  const auto channel = [&](double a, double b) {
    return static_cast<std::uint8_t>(std::lround(std::lerp(a, b, share)));
  };
  return {channel(from.red, to.red), channel(from.green, to.green), channel(from.blue, to.blue)};
}

Canvas::Canvas(int width, int height)
    : width_(width), height_(height), pixels_(static_cast<std::size_t>(width) * height) {
  add_ink(rgb(0x1a1a1a));
}

Ink Canvas::add_ink(Colour colour) {
  const Ink ink{static_cast<std::uint8_t>(palette_.size())};
  for (int shade = 0; shade < Ink::shades; ++shade) {
    palette_.push_back(mixed(rgb(0xffffff), colour, shade / (Ink::shades - 1.0)));
  }
  end_of_inks_ = static_cast<int>(palette_.size());
  return ink;
}

std::uint8_t Canvas::add_colours(std::span<const Colour> colours) {
  const auto first = static_cast<std::uint8_t>(palette_.size());
  palette_.insert(palette_.end(), colours.begin(), colours.end());
  return first;
}

void Canvas::cover(int x, int y, Ink ink, double share) {
  if (x < 0 || x >= width_ || y < 0 || y >= height_) return;
  const int shade = std::min(static_cast<int>(share * Ink::shades), Ink::shades - 1);
  std::uint8_t& pixel = row(y)[x];
  // Two colours cannot mix, so another one gives way to ink that covers more, or half of the pixel.
  const int there = pixel < end_of_inks_ ? pixel % Ink::shades : Ink::shades;
  const bool is_same_ink = pixel - there == ink.first && pixel < end_of_inks_;
  if (shade > (is_same_ink ? there : std::min(there, Ink::shades / 2))) {
    pixel = static_cast<std::uint8_t>(ink.first + shade);
  }
}

void Canvas::stroke(Spot from, Spot to, const Pen& pen) {
  const double reach = (pen.width + 1) / 2;
  const Spot run{to.x - from.x, to.y - from.y};
  const double inverse_square = 1 / std::max(run.x * run.x + run.y * run.y, 1e-12);
  const auto pixel_at = [](double place) { return static_cast<int>(std::floor(place)); };
  const auto x_at = [&](double y, double if_level) {
    return from.x + run.x * (run.y == 0 ? if_level : std::clamp((y - from.y) / run.y, 0.0, 1.0));
  };

  const int last_row = pixel_at(std::max(from.y, to.y) + reach);
  for (int y = pixel_at(std::min(from.y, to.y) - reach); y <= last_row; ++y) {
    const double above = x_at(y + 0.5 - reach, 0);
    const double below = x_at(y + 0.5 + reach, 1);
    const int last = pixel_at(std::max(above, below) + reach);
    for (int x = pixel_at(std::min(above, below) - reach); x <= last; ++x) {
      const Spot off{x + 0.5 - from.x, y + 0.5 - from.y};
      const double along = std::clamp((off.x * run.x + off.y * run.y) * inverse_square, 0.0, 1.0);
      const Spot gap{off.x - along * run.x, off.y - along * run.y};
      const double depth = reach - std::sqrt(gap.x * gap.x + gap.y * gap.y);
      if (depth > 0) cover(x, y, pen.ink, std::min(depth, 1.0) * pen.strength);
    }
  }
}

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
  const std::string start = first_bytes(path, 4096);
  constexpr std::string_view lead = "iTXtTitle\0\0\0\0\0"sv;
  const std::size_t chunk = start.find(lead, start.find("tEXtSoftware\0meshwave"sv));
  if (chunk == std::string::npos) return std::nullopt;
  // A chunk's size comes before its type, which it does not count.
  const std::size_t size = png_get_uint_32(reinterpret_cast<png_const_bytep>(&start[chunk - 4]));
  return start.substr(chunk + lead.size(), size + 4 - lead.size());
}

}  // namespace meshwave::detail
