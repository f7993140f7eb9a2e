#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include <meshwave/io/picture/colour_map.hpp>
#include <meshwave/io/picture/map_plot.hpp>
#include <meshwave/io/picture/map_raster.hpp>

namespace meshwave::detail {
namespace {

constexpr int bar_gap = 16;
constexpr int bar_width = 14;
constexpr int bar_margin = 72;

/// A plane's base, height and lean, in any unit.
struct PlaneShape {
  PlaneShape(const Section& plane, double unit)
      : base(plane.across.length / unit),
        height(plane.up.length / unit * std::sqrt(std::max(1 - plane.cosine * plane.cosine, 0.0))),
        lean(plane.up.length / unit * plane.cosine) {}
  double breadth() const { return base + std::abs(lean); }

  double base;
  double height;
  double lean;
};

struct Colouring {
  ColourMap map;
  ValueRange range;
};

Colouring choose_colouring(const std::vector<Section>& planes, MapKind kind) {
  if (kind == MapKind::angles) return {ColourMap::cyclic, {-std::numbers::pi, std::numbers::pi}};
  ValueRange range;
  // Not that of the averages: what is left of a wave too short to see must not fill the scale.
  for (const Section& plane : planes) range.include(std::array{plane.range.low, plane.range.high});
  // Where both signs matter, zero is in the middle.
  const double reach = std::max(-range.low, range.high);
  if (std::min(-range.low, range.high) > reach / 5) return {ColourMap::two_sided, {-reach, reach}};
  return {ColourMap::rising, range};
}

PlotAxis plot_axis(const SectionAxis& axis, int most_ticks) {
  return {axis.name, AxisScale::linear({axis.origin, axis.origin + axis.length}, most_ticks)};
}

void draw_colour_bar(Canvas& canvas, Font& font, const Frame& bar, const AxisScale& scale,
                     const MapPalette& palette) {
  for (int y = 0; y < bar.height; ++y) {
    const int level = (2 * y + 1) * MapPalette::levels / (2 * bar.height);
    std::fill_n(canvas.row(bar.bottom - 1 - y) + bar.left, bar.width, palette.first + level);
  }
  draw_outline(canvas, bar);
  const double right = bar.left + bar.width + 0.5;
  for (const Tick& tick : scale.ticks()) {
    const double y = sharp(bar.bottom + 0.5 - tick.share * (bar.height + 1));
    canvas.stroke({right, y}, {right + tick_length, y});
    font.write(canvas, tick.label, {right + tick_length + 4, y}, Align::left, small_text);
  }
  const double start = canvas.width() - 6 - font.width(scale.note(), small_text);
  font.write(canvas, scale.note(), {std::min<double>(bar.left, start), bar.top() - 14.0},
             Align::left, small_text);
}

}  // namespace

std::vector<Frame> lay_out_frames(const std::vector<Section>& planes) {
  constexpr double shortest_side = 96;
  const double square_side = planes.size() == 1 ? 384 : 256;
  double unit = 0;
  for (const Section& plane : planes) unit = std::max({unit, plane.across.length, plane.up.length});
  double pixels = std::numeric_limits<double>::infinity();
  for (const Section& plane : planes) {
    const PlaneShape shape(plane, unit);
    pixels = std::min({pixels, square_side / std::sqrt(shape.breadth() * shape.height),
                       2 * square_side / shape.breadth(), 1.5 * square_side / shape.height});
  }

  const auto side = [&](double length) {
    return static_cast<int>(std::lround(std::max(length * pixels, shortest_side)));
  };
  std::vector<Frame> frames;
  int right = 0;
  int tallest = 0;
  for (const Section& plane : planes) {
    const PlaneShape shape(plane, unit);
    const auto lean = static_cast<int>(std::lround(shape.lean * pixels));
    frames.push_back({.left = right + Frame::left_margin - std::min(lean, 0),
                      .width = side(shape.base),
                      .height = side(shape.height),
                      .lean = static_cast<double>(lean)});
    right = frames.back().left + frames.back().width + std::max(lean, 0);
    tallest = std::max(tallest, frames.back().height);
  }
  for (Frame& frame : frames) frame.bottom = heading_height + Frame::top_margin + tallest;
  return frames;
}

Canvas draw_maps(Font& font, const Heading& heading, const std::vector<Section>& planes,
                 MapKind kind) {
  const std::vector<Frame> frames = lay_out_frames(planes);
  const Frame& last = frames.back();
  const int right = last.left + last.width + static_cast<int>(std::max(last.lean, 0.0));
  const Frame bar{.left = right + bar_gap,
                  .bottom = last.bottom,
                  .width = bar_width,
                  .height = last.bottom - heading_height - Frame::top_margin};
  // Video encoders want even sizes.
  const auto even = [](int pixels) { return pixels + pixels % 2; };
  Canvas canvas(even(std::max(bar.left + bar.width + bar_margin, 400)),
                even(bar.bottom + Frame::bottom_margin));

  const Colouring colouring = choose_colouring(planes, kind);
  const AxisScale scale = AxisScale::linear(colouring.range, ticks_up(bar.height));
  const MapPalette palette{
      .first = canvas.add_colours(colours_of(colouring.map, MapPalette::levels)),
      .not_finite =
          canvas.add_colours(std::array{rgb(kind == MapKind::angles ? 0x808088 : 0xff00ff)}),
      .range = scale.range(),
      .is_cyclic = kind == MapKind::angles};

  for (std::size_t i = 0; i < planes.size(); ++i) {
    const Frame& frame = frames[i];
    paint_plane(canvas, frame, planes[i], palette);
    draw_axes(canvas, font, frame, plot_axis(planes[i].across, ticks_across(frame.width)),
              plot_axis(planes[i].up, ticks_up(frame.height)));
    const Spot corner = frame.at(1, 1);
    font.write(canvas, planes[i].place, {corner.x, corner.y - 11}, Align::right, small_text);
  }
  draw_colour_bar(canvas, font, bar, scale, palette);
  draw_heading(canvas, font, heading, Frame::left_margin, std::max(right, 380));
  return canvas;
}

}  // namespace meshwave::detail
