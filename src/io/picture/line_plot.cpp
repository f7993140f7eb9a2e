// Lays out plots of curves, with their grids and legends.
#include <algorithm>
#include <array>
#include <cmath>

#include <meshwave/io/picture/line_plot.hpp>

namespace meshwave::detail {
namespace {

constexpr std::array curve_colours{rgb(0x1f66b0), rgb(0xd9600f), rgb(0x1b9468), rgb(0xb03a86),
                                   rgb(0x7a5cc2), rgb(0xb8960a), rgb(0x2aa7c9), rgb(0x6b6b6b)};
using CurveInks = std::array<Ink, curve_colours.size()>;

AxisScale upright_scale(const LinePlot& plot, int most_ticks) {
  ValueRange range;
  for (const Curve& curve : plot.curves) range.include(curve.values);
  if (plot.may_be_logarithmic && range.low > 0 && range.high > 1e3 * range.low) {
    return AxisScale::logarithmic(range, most_ticks);
  }
  return AxisScale::linear(range, most_ticks, 0.05);
}

void draw_grid(Canvas& canvas, const Frame& frame, const AxisScale& across, const AxisScale& up) {
  const Pen faint{.strength = 0.1};
  for (const Tick& tick : across.ticks()) {
    const double x = sharp(frame.left - 0.5 + tick.share * (frame.width + 1));
    canvas.stroke({x, frame.bottom - 0.5}, {x, frame.top() + 0.5}, faint);
  }
  for (const Tick& tick : up.ticks()) {
    const double y = sharp(frame.bottom + 0.5 - tick.share * (frame.height + 1));
    canvas.stroke({frame.left + 0.5, y}, {frame.left + frame.width - 0.5, y}, faint);
  }
}

bool is_drawable(Spot spot) { return std::isfinite(spot.x) && std::isfinite(spot.y); }

/// Spots in one column of pixels become one upright stroke, so a long table costs little more than
/// a short one and loses no peak.
void draw_curve(Canvas& canvas, const std::vector<Spot>& spots, Ink ink) {
  const Pen pen{.ink = ink, .width = 1.8};
  for (std::size_t first = 0, end = 1; first < spots.size(); first = end++) {
    const Spot spot = spots[first];
    if (!is_drawable(spot)) continue;
    if (first > 0 && is_drawable(spots[first - 1])) canvas.stroke(spots[first - 1], spot, pen);
    Spot top = spot;
    Spot bottom = spot;
    for (; end < spots.size() && is_drawable(spots[end]); ++end) {
      if (sharp(spots[end].x) != sharp(spot.x)) break;
      if (spots[end].y < top.y) top = spots[end];
      if (spots[end].y > bottom.y) bottom = spots[end];
    }
    constexpr std::size_t most_marked = 32;
    canvas.stroke(top, bottom, pen);
    if (spots.size() <= most_marked) canvas.stroke(spot, spot, {.ink = ink, .width = 5.5});
  }
}

/// Above the frame, and to the right of the scale's note.
void draw_legend(Canvas& canvas, Font& font, const Frame& frame, const LinePlot& plot,
                 const CurveInks& inks, double note_width) {
  const double y = frame.top() - 12;
  const double room = frame.width - note_width - 12;
  double right = frame.left + frame.width;
  if (plot.curves.size() == 1) {
    const std::string name = font.fitted(plot.curves.front().name, label_text, room);
    return font.write(canvas, name, {right, y}, Align::right, label_text);
  }
  constexpr double key_width = 26;
  // The longest names are cut first.
  std::vector<double> widths;
  widths.reserve(plot.curves.size());
  for (const Curve& curve : plot.curves) widths.push_back(font.width(curve.name, small_text));
  std::ranges::sort(widths);
  double left = room - key_width * static_cast<double>(widths.size());
  double room_for_each = 0;
  for (std::size_t i = 0; i < widths.size(); ++i) {
    room_for_each = left / static_cast<double>(widths.size() - i);
    left -= std::min(widths[i], room_for_each);
  }
  for (std::size_t i = plot.curves.size(); i-- > 0;) {
    const std::string name = font.fitted(plot.curves[i].name, small_text, room_for_each);
    font.write(canvas, name, {right, y}, Align::right, small_text);
    right -= font.width(name, small_text);
    canvas.stroke({right - 16, y}, {right - 5, y}, {.ink = inks[i % inks.size()], .width = 2.5});
    right -= key_width;
  }
}

void draw_plot(Canvas& canvas, Font& font, const Frame& frame, const LinePlot& plot,
               const CurveInks& inks) {
  ValueRange extent = plot.extent.value_or(ValueRange());
  extent.include(plot.positions);
  const PlotAxis across{
      plot.map ? plot.map->across : plot.across,
      AxisScale::linear(plot.map ? plot.map->extent : extent, ticks_across(frame.width))};
  const PlotAxis up = plot.map
                          ? PlotAxis{plot.across, AxisScale::linear(extent, ticks_up(frame.height))}
                          : PlotAxis{"", upright_scale(plot, ticks_up(frame.height))};
  draw_grid(canvas, frame, across.scale, up.scale);
  draw_axes(canvas, font, frame, across, up);
  const auto spot_of = [&](double position, double value) {
    if (plot.map) std::swap(position, value);
    return frame.at(across.scale.share(position), up.scale.share(value));
  };

  std::vector<Spot> spots(plot.positions.size());
  for (std::size_t i = 0; i < plot.curves.size(); ++i) {
    std::ranges::transform(plot.positions, plot.curves[i].values, spots.begin(), spot_of);
    draw_curve(canvas, spots, inks[plot.map ? 0 : i % inks.size()]);
  }
  if (!plot.map)
    return draw_legend(canvas, font, frame, plot, inks, font.width(up.scale.note(), small_text));
  for (const auto& [text, position, value] : plot.map->labels) {
    Spot spot = spot_of(position, value);
    spot.y = std::clamp(spot.y, frame.top() + 10.0, frame.bottom - 10.0);
    font.write(canvas, text, spot, Align::centre, small_text);
  }
}

}  // namespace

Canvas draw_plots(Font& font, const Heading& heading, std::span<const LinePlot> plots) {
  constexpr int right_margin = 24;
  const auto count = static_cast<int>(plots.size());
  const int columns = count == 4 ? 2 : std::min(count, 3);
  const int rows = (count + columns - 1) / columns;
  const int width = count == 1 ? 540 : 320;
  const int height = count == 1 ? 300 : 220;
  const int across = Frame::left_margin + width + right_margin;
  const int down = Frame::top_margin + height + Frame::bottom_margin + 4;

  Canvas canvas(columns * across, heading_height + rows * down);
  CurveInks inks;
  std::ranges::transform(curve_colours, inks.begin(),
                         [&](Colour colour) { return canvas.add_ink(colour); });
  draw_heading(canvas, font, heading, Frame::left_margin, canvas.width() - right_margin);
  for (int i = 0; i < count; ++i) {
    const Frame frame{.left = i % columns * across + Frame::left_margin,
                      .bottom = heading_height + (i / columns + 1) * down - Frame::bottom_margin,
                      .width = width,
                      .height = height};
    draw_plot(canvas, font, frame, plots[i], inks);
  }
  return canvas;
}

}  // namespace meshwave::detail
