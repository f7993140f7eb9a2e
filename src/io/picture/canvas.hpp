// A picture in memory, and its PNG file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace meshwave::detail {

struct Colour {
  std::uint8_t red = 0;
  std::uint8_t green = 0;
  std::uint8_t blue = 0;
};

/// From 0xRRGGBB.
constexpr Colour rgb(std::uint32_t code) {
  return {static_cast<std::uint8_t>(code >> 16), static_cast<std::uint8_t>(code >> 8),
          static_cast<std::uint8_t>(code)};
}

/// The colour that lies `share` of the way from one to the other.
Colour mixed(Colour from, Colour to, double share);

/// In pixels, to the right and down. A pixel's centre has coordinates that end in a half.
struct Spot {
  double x = 0;
  double y = 0;
};

/// A run of the palette that goes from white to one colour, for smooth edges.
struct Ink {
  static constexpr int shades = 16;
  /// The default is black, which every canvas has.
  std::uint8_t first = 0;
};

struct Pen {
  Ink ink{};
  double width = 1;
  double strength = 1;
};

/// A picture on white with a palette of up to 256 colours. One byte a pixel makes it three times as
/// quick to compress as true colour.
class Canvas {
 public:
  Canvas(int width, int height);

  int width() const { return width_; }
  int height() const { return height_; }
  const std::vector<Colour>& palette() const { return palette_; }
  std::uint8_t* row(int y) { return pixels_.data() + std::ptrdiff_t{y} * width_; }
  const std::uint8_t* row(int y) const { return pixels_.data() + std::ptrdiff_t{y} * width_; }

  /// Inks come before all plain colours.
  Ink add_ink(Colour colour);
  /// Returns the palette's index of the first.
  std::uint8_t add_colours(std::span<const Colour> colours);

  /// Inks a share of one pixel, unless that is off the canvas.
  void cover(int x, int y, Ink ink, double share);
  /// A smooth line with round ends, so a dot if they are the same.
  void stroke(Spot from, Spot to, const Pen& pen = {});

 private:
  int width_;
  int height_;
  std::vector<std::uint8_t> pixels_;
  std::vector<Colour> palette_;
  int end_of_inks_ = 0;
};

/// The file appears only when whole. It records `title`, and that meshwave wrote it.
/// @throws IoError
void write_png(const std::filesystem::path& path, const Canvas& canvas, std::string title);

/// Its title, if write_png wrote this file.
std::optional<std::string> own_png_title(const std::filesystem::path& path);

}  // namespace meshwave::detail
