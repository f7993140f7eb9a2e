// Chooses round ticks, and draws axes with them.
#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include <meshwave/io/picture/axes.hpp>

namespace meshwave::detail {
namespace {

/// Within these, no sum, difference or ratio below overflows.
constexpr double largest_drawn = 1e300;
constexpr double least_span = 1e-290;

int decade_of(double value) { return static_cast<int>(std::floor(std::log10(value) + 1e-9)); }

std::string with_true_minus(std::string number) {
  for (std::size_t at = 0; (at = number.find('-', at)) != std::string::npos;) {
    number.replace(at, 1, "−");
  }
  return number;
}

std::string power_of_ten(int exponent) {
  constexpr std::array raised{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  std::string text = exponent < 0 ? "10⁻" : "10";
  for (const char digit : std::to_string(std::abs(exponent))) text += raised.at(digit - '0');
  return text;
}

/// The least of 1, 2 and 5 times a power of ten that is no less than `least`.
double round_step(double least) {
  const double unit = std::pow(10.0, decade_of(least));
  for (const double factor : {1.0, 2.0, 5.0}) {
    if (factor * unit >= least * (1 - 1e-9)) return factor * unit;
  }
  return 10 * unit;
}

ValueRange drawable(ValueRange range) {
  if (range.is_empty()) return {-1, 1};
  const double low = std::clamp(range.low, -largest_drawn, largest_drawn);
  const double high = std::clamp(range.high, -largest_drawn, largest_drawn);
  const double size = std::max(std::abs(low), std::abs(high));
  if (high - low > std::max(1e-11 * size, least_span)) return {low, high};
  const double reach = size > 1e3 * least_span ? size / 10 : 1;
  return {low - reach, high + reach};
}

void draw_level_axis(Canvas& canvas, Font& font, const Frame& frame, const PlotAxis& axis) {
  const double base = frame.bottom + 0.5;
  double taken_to = 0;
  for (const Tick& tick : axis.scale.ticks()) {
    const double x = sharp(frame.left - 0.5 + tick.share * (frame.width + 1));
    canvas.stroke({x, base}, {x, base + tick_length});
    const double reach = font.width(tick.label, small_text) / 2;
    if (x - reach < taken_to) continue;
    font.write(canvas, tick.label, {x, base + 16}, Align::centre, small_text);
    taken_to = x + reach + 8;
  }
  const std::string& note = axis.scale.note();
  const std::string name = font.fitted(axis.name, label_text, frame.width);
  font.write(canvas, note.empty() ? name : name + "  (" + note + ")",
             {frame.at(0.5, 0).x, base + 35}, Align::centre, label_text);
}

void draw_upright_axis(Canvas& canvas, Font& font, const Frame& frame, const PlotAxis& axis) {
  double widest = 0;
  for (const Tick& tick : axis.scale.ticks()) {
    const Spot spot{frame.at(0, tick.share).x - 0.5,
                    sharp(frame.bottom + 0.5 - tick.share * (frame.height + 1))};
    canvas.stroke(spot, {spot.x - tick_length, spot.y});
    font.write(canvas, tick.label, {spot.x - tick_length - 4, spot.y}, Align::right, small_text);
    widest = std::max(widest, font.width(tick.label, small_text));
  }
  const Spot middle = frame.at(0, 0.5);
  font.write(canvas, axis.name, {std::max(middle.x - widest - 24, 8.0), middle.y}, Align::centre,
             label_text);
  const Spot top = frame.at(0, 1);
  font.write(canvas, axis.scale.note(), {top.x, top.y - 11}, Align::left, small_text);
}

}  // namespace

void ValueRange::include(std::span<const double> values) {
  double least = low;
  double greatest = high;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    least = std::min(least, value);
    greatest = std::max(greatest, value);
  }
  *this = {least, greatest};
}

AxisScale AxisScale::linear(ValueRange range, int most_ticks, double margin) {
  const auto [low, high] = drawable(range);
  AxisScale scale;
  scale.low_ = low - margin * (high - low);
  scale.high_ = high + margin * (high - low);
  scale.place_round_ticks(most_ticks);
  return scale;
}

void AxisScale::place_round_ticks(int most_ticks) {
  const double span = high_ - low_;
  // Steps grow by up to 2.5 times, so with fewer than five there might be room for only one tick.
  const double step = round_step(span / std::max(most_ticks - 1, 4));
  // Digits that all labels would share go into the note.
  const double coarse = std::pow(10.0, decade_of(span) + 1);
  const double offset = std::abs(low_) > 1e3 * span ? std::round(low_ / coarse) * coarse : 0;
  const double low = low_ - offset;
  const double high = high_ - offset;
  const int decade = decade_of(std::max(std::abs(low), std::abs(high)));
  const int exponent = decade >= 5 || decade_of(step) < -4 || decade < -2 ? decade : 0;
  const double unit = std::pow(10.0, exponent);
  const int decimals = std::max(exponent - decade_of(step), 0);

  const auto last = static_cast<int>(std::floor(high / step + 1e-9));
  for (auto i = static_cast<int>(std::ceil(low / step - 1e-9)); i <= last; ++i) {
    ticks_.push_back({(i * step - low) / span,
                      with_true_minus(fmt::format("{:.{}f}", i * step / unit, decimals))});
  }
  if (exponent != 0) note_ = "×" + power_of_ten(exponent) + (offset != 0 ? " " : "");
  if (offset != 0) note_ += (offset > 0 ? "+ " : "− ") + number_text(std::abs(offset), 14);
}

AxisScale AxisScale::logarithmic(ValueRange range, int most_ticks) {
  const int low = decade_of(range.low);
  const int high = std::max(static_cast<int>(std::ceil(std::log10(range.high))), low + 1);
  AxisScale scale;
  scale.is_logarithmic_ = true;
  scale.low_ = low;
  scale.high_ = high;
  const auto step =
      static_cast<int>(std::lround(round_step(std::max(1.0, (high - low) / (most_ticks - 1.0)))));
  for (int decade = low; decade <= high; ++decade) {
    if (decade % step != 0) continue;
    scale.ticks_.push_back({(decade - scale.low_) / (high - low), power_of_ten(decade)});
  }
  return scale;
}

double AxisScale::share(double value) const {
  const double place = is_logarithmic_ ? std::log10(value) : value;
  return std::isfinite(place) ? (std::clamp(place, low_, high_) - low_) / (high_ - low_) : place;
}

std::string number_text(double value, int digits) {
  return with_true_minus(fmt::format("{:.{}g}", value + 0.0, digits));
}

double sharp(double place) { return std::floor(place) + 0.5; }

void draw_heading(Canvas& canvas, Font& font, const Heading& heading, int left, int right) {
  constexpr double middle = heading_height - 13;
  const double room = right - left;
  const double for_title = std::min(font.width(heading.title, title_text), room / 3);
  const std::string moment = font.fitted(heading.moment, label_text, room - for_title - 20);
  font.write(canvas, moment, {left + room, middle + 1}, Align::right, label_text);
  const double rest = room - font.width(moment, label_text) - 16;
  font.write(canvas, font.fitted(heading.title, title_text, rest), {left + 0.0, middle},
             Align::left, title_text);
}

void draw_outline(Canvas& canvas, const Frame& frame) {
  const auto corner = [&](double across, double up) {
    const Spot spot = frame.at(across, up);
    return Spot{spot.x + across - 0.5, spot.y - up + 0.5};
  };
  const std::array corners{corner(0, 0), corner(1, 0), corner(1, 1), corner(0, 1), corner(0, 0)};
  for (std::size_t i = 1; i < corners.size(); ++i) {
    // A slanting side is thicker, to hide the steps at the ends of the rows.
    const bool slants = i % 2 == 0 && frame.lean != 0;
    canvas.stroke(corners[i - 1], corners[i], {.width = slants ? 1.6 : 1});
  }
}

void draw_axes(Canvas& canvas, Font& font, const Frame& frame, const PlotAxis& across,
               const PlotAxis& up) {
  draw_outline(canvas, frame);
  draw_level_axis(canvas, font, frame, across);
  draw_upright_axis(canvas, font, frame, up);
}

}  // namespace meshwave::detail
