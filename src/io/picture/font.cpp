// Sets text by FreeType, in a font that is built in.
#include <cmath>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <ft2build.h>
#include <pugixml.hpp>
#include FT_FREETYPE_H
#include <meshwave_font_file.hpp>

#include <meshwave/io/picture/font.hpp>
#include <meshwave/mesh/error.hpp>

// The assembler copies the file in, so that pictures need no font on the machine that runs.
asm(".pushsection .rodata\n"
    ".global meshwave_font_first, meshwave_font_end\n"
    ".hidden meshwave_font_first, meshwave_font_end\n"
    "meshwave_font_first: .incbin \"" MESHWAVE_FONT_FILE
    "\"\n"
    "meshwave_font_end: .byte 0\n"
    ".popsection");

extern "C" const unsigned char meshwave_font_first[];
extern "C" const unsigned char meshwave_font_end[];

namespace meshwave::detail {
namespace {

struct Glyph {
  /// Of its first pixel, from the start of the baseline.
  int left = 0;
  int top = 0;
  int width = 0;
  int rows = 0;
  double advance = 0;
  std::vector<std::uint8_t> coverage{};
};

void check_freetype(FT_Error error) {
  if (error == 0) return;
  throw IoError(fmt::format(
      "cannot draw text: FreeType reports error {}. Set output.images = false to do without.",
      error));
}

}  // namespace

struct Font::Impl {
  const Glyph& glyph(char32_t character, int size) {
    const auto found = glyphs.find({character, size});
    if (found != glyphs.end()) return found->second;

    check_freetype(FT_Set_Pixel_Sizes(face, 0, size));
    check_freetype(FT_Load_Char(face, character, FT_LOAD_RENDER | FT_LOAD_NO_AUTOHINT));
    const FT_GlyphSlotRec& slot = *face->glyph;
    Glyph made{.left = slot.bitmap_left,
               .top = -slot.bitmap_top,
               .width = static_cast<int>(slot.bitmap.width),
               .rows = static_cast<int>(slot.bitmap.rows),
               .advance = static_cast<double>(slot.advance.x) / 64};
    for (std::ptrdiff_t y = 0; y < made.rows; ++y) {
      const unsigned char* row = slot.bitmap.buffer + y * slot.bitmap.pitch;
      made.coverage.insert(made.coverage.end(), row, row + made.width);
    }
    return glyphs[{character, size}] = std::move(made);
  }

  std::unique_ptr<FT_LibraryRec_, FT_Error (*)(FT_Library)> library{nullptr, FT_Done_FreeType};
  /// The library owns it.
  FT_Face face = nullptr;
  std::map<std::pair<char32_t, int>, Glyph> glyphs;
};

Font::Font() : impl_(std::make_unique<Impl>()) {
  FT_Library library = nullptr;
  check_freetype(FT_Init_FreeType(&library));
  impl_->library.reset(library);
  const std::span<const unsigned char> data(meshwave_font_first, meshwave_font_end);
  check_freetype(FT_New_Memory_Face(library, data.data(), std::ssize(data), 0, &impl_->face));
}

Font::~Font() = default;

void Font::write(Canvas& canvas, std::string_view text, Spot anchor, Align align, int size) {
  constexpr double capital_height = 0.73;
  const auto baseline = static_cast<int>(std::lround(anchor.y + size * capital_height / 2));
  double pen = anchor.x;
  if (align != Align::left) pen -= width(text, size) / (align == Align::centre ? 2 : 1);
  for (const char32_t character : pugi::as_wide(std::string(text))) {
    const Glyph& glyph = impl_->glyph(character, size);
    const int left = static_cast<int>(std::lround(pen)) + glyph.left;
    auto coverage = glyph.coverage.begin();
    for (int y = 0; y < glyph.rows; ++y) {
      for (int x = 0; x < glyph.width; ++x) {
        canvas.cover(left + x, baseline + glyph.top + y, {}, *coverage++ / 255.0);
      }
    }
    pen += glyph.advance;
  }
}

double Font::width(std::string_view text, int size) {
  double sum = 0;
  for (const char32_t c : pugi::as_wide(std::string(text))) sum += impl_->glyph(c, size).advance;
  return sum;
}

std::string Font::fitted(std::string_view text, int size, double room) {
  if (width(text, size) <= room) return std::string(text);
  room -= width("…", size);
  std::wstring kept;
  for (const wchar_t character : pugi::as_wide(std::string(text))) {
    room -= impl_->glyph(character, size).advance;
    if (room < 0) break;
    kept += character;
  }
  return pugi::as_utf8(kept) + "…";
}

}  // namespace meshwave::detail
