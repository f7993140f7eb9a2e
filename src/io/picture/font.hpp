// Text in pictures.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <meshwave/io/picture/canvas.hpp>

namespace meshwave::detail {

enum class Align { left, centre, right };

/// Sizes of text, in pixels.
inline constexpr int small_text = 13;
inline constexpr int label_text = 15;
inline constexpr int title_text = 19;

/// DejaVu Sans, which is built into the library. Text is UTF-8, on one line.
class Font {
 public:
  /// @throws IoError if FreeType fails, as the others do.
  Font();
  Font(const Font&) = delete;
  Font& operator=(const Font&) = delete;
  ~Font();

  /// `anchor.y` is half way up a capital letter.
  void write(Canvas& canvas, std::string_view text, Spot anchor, Align align, int size);
  double width(std::string_view text, int size);
  /// The text, cut short with an ellipsis if it is wider than `room`.
  std::string fitted(std::string_view text, int size, double room);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace meshwave::detail
