// Colours planes, and lays them out with their axes and a colour bar.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include <meshwave/io/picture/canvas.hpp>
#include <meshwave/io/picture/map_plot.hpp>

namespace meshwave::detail {
namespace {

enum class ColourMap {
  rising,     ///< Viridis, from dark violet to yellow
  two_sided,  ///< From blue through near white to red
  cyclic,     ///< Ends as it starts, for angles
};

using ColourStops = std::array<std::uint32_t, 9>;

// Viridis is by Nathaniel Smith, Stéfan van der Walt and Eric Firing, and in the public domain.
constexpr ColourStops rising_stops{0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                                   0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};
constexpr ColourStops two_sided_stops{0x17407f, 0x2f6fb3, 0x6ba3d1, 0xb5d2e6, 0xf5f2ee,
                                      0xf5c4a8, 0xe58b68, 0xc44b3c, 0x861a26};
constexpr ColourStops cyclic_stops{0x2e1a3c, 0x4f3f9a, 0x5f86bf, 0xa3bfcf, 0xe6e0dc,
                                   0xd6ac8c, 0xbd6652, 0x7f294f, 0x2e1a3c};

/// Evenly spaced, from the low end to the high one.
std::vector<Colour> colours_of(ColourMap map, int count) {
  const ColourStops& stops = map == ColourMap::rising      ? rising_stops
                             : map == ColourMap::two_sided ? two_sided_stops
                                                           : cyclic_stops;
  constexpr int gaps = std::tuple_size_v<ColourStops> - 1;
  std::vector<Colour> colours;
  colours.reserve(count);
  for (int i = 0; i < count; ++i) {
    const double place = i * gaps / (count - 1.0);
    const int gap = std::min(static_cast<int>(place), gaps - 1);
    colours.push_back(mixed(rgb(stops[gap]), rgb(stops[gap + 1]), place - gap));
  }
  return colours;
}

/// How values become entries of a canvas's palette.
struct MapPalette {
  /// More could hardly be told apart, and would take longer to compress.
  static constexpr int levels = 127;

  std::uint8_t first = 0;
  std::uint8_t not_finite = 0;
  /// What the levels divide evenly.
  ValueRange range;
  /// Whether the two ends of the range are the same.
  bool is_cyclic = false;
};

constexpr auto level_count = static_cast<float>(MapPalette::levels);

/// The two samples around a place on an axis.
struct Neighbours {
  Neighbours(const SectionAxis& axis, double share) {
    const double place = (share - axis.first) / axis.step;
    const auto last = static_cast<int>(axis.samples - 1);
    before = std::clamp(static_cast<int>(place), 0, last);
    after = before < last ? before + 1 : axis.is_periodic ? 0 : last;
    weight = static_cast<float>(std::clamp(place - before, 0.0, 1.0));
  }

  int before;
  int after;
  /// Of the one after.
  float weight;
};

/// Each value's place among the levels, or NaN.
std::vector<float> levels_of(const std::vector<double>& values, ValueRange range) {
  const double per_unit = MapPalette::levels / (range.high - range.low);
  std::vector<float> levels(values.size());
  std::ranges::transform(values, levels.begin(), [=](double value) {
    const double level = (std::min(std::max(value, range.low), range.high) - range.low) * per_unit;
    return static_cast<float>(level + value * 0);  // infinity times 0 is NaN too
  });
  return levels;
}

template <bool IsCyclic>
float level_between(float a, float b, float weight) {
  if constexpr (!IsCyclic) return a + weight * (b - a);
  // The shorter way round.
  const float level = a + weight * (b - a - level_count * std::round((b - a) / level_count));
  return level - level_count * std::floor(level / level_count);
}

template <bool IsCyclic>
void paint_rows(Canvas& canvas, const Frame& frame, const Section& plane, MapPalette palette) {
  const std::vector<float> levels = levels_of(plane.values, palette.range);
  std::vector<Neighbours> columns;
  columns.reserve(frame.width);
  for (int x = 0; x < frame.width; ++x) columns.emplace_back(plane.across, (x + 0.5) / frame.width);

  std::vector<float> line(plane.across.samples);
  std::vector<float> stretched(frame.width);
  for (int y = 0; y < frame.height; ++y) {
    const double up = (y + 0.5) / frame.height;
    const Neighbours rows(plane.up, up);
    const auto below = levels.begin() + rows.before * plane.across.samples;
    const auto above = levels.begin() + rows.after * plane.across.samples;
    std::transform(below, below + plane.across.samples, above, line.begin(),
                   [=](float a, float b) { return level_between<IsCyclic>(a, b, rows.weight); });
    std::ranges::transform(columns, stretched.begin(), [&](const Neighbours& column) {
      return level_between<IsCyclic>(line[column.before], line[column.after], column.weight);
    });
    std::uint8_t* pixels = canvas.row(frame.bottom - 1 - y) + std::lround(frame.at(0, up).x);
    const auto missing = static_cast<float>(palette.not_finite - palette.first);
    std::ranges::transform(stretched, pixels, [=](float level) {
      const float entry = std::isnan(level) ? missing : std::min(level, level_count - 1);
      return static_cast<std::uint8_t>(palette.first + static_cast<int>(entry));
    });
  }
}

/// Fills the frame with the plane's whole cell, interpolating linearly between the samples.
void paint_plane(Canvas& canvas, const Frame& frame, const Section& plane,
                 const MapPalette& palette) {
  palette.is_cyclic ? paint_rows<true>(canvas, frame, plane, palette)
                    : paint_rows<false>(canvas, frame, plane, palette);
}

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
