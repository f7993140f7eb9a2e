// The scales, frames, ticks and headings that all plots have.
#pragma once

#include <limits>
#include <span>
#include <string>
#include <vector>

#include <meshwave/io/picture/font.hpp>

namespace meshwave::detail {

/// The least and the greatest of some finite values.
struct ValueRange {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  /// Passes over values that are not finite.
  void include(std::span<const double> values);
  bool is_empty() const { return low > high; }
};

struct Tick {
  /// From 0 at the low end of its scale to 1 at the high end.
  double share = 0;
  std::string label;
};

/// Maps values onto an axis or a colour bar, and labels it with short, round numbers.
class AxisScale {
 public:
  /// A range that is empty, or one value to within rounding, is widened. `margin` is the share of
  /// the range that is added at each end.
  static AxisScale linear(ValueRange range, int most_ticks, double margin = 0);
  /// Over whole decades. The range must be positive.
  static AxisScale logarithmic(ValueRange range, int most_ticks);

  /// Not finite if the value has no place on the scale.
  double share(double value) const;
  /// Of a linear scale.
  ValueRange range() const { return {low_, high_}; }

  const std::vector<Tick>& ticks() const { return ticks_; }
  /// What turns a label into a value, such as "×10⁻⁶ + 0.25". Mostly empty.
  const std::string& note() const { return note_; }

 private:
  void place_round_ticks(int most_ticks);

  bool is_logarithmic_ = false;
  /// Their logarithms, on such a scale.
  double low_ = 0;
  double high_ = 1;
  std::vector<Tick> ticks_;
  std::string note_;
};

/// To that many significant digits at most, with a true minus sign.
std::string number_text(double value, int digits = 6);

/// The top line of a picture.
struct Heading {
  std::string title;
  /// The time, or the like.
  std::string moment{};
};

/// The pixels that show data: a parallelogram with a level base.
struct Frame {
  /// Room for the axes to the left of a frame and below it, and for notes above it.
  static constexpr int left_margin = 78;
  static constexpr int bottom_margin = 52;
  static constexpr int top_margin = 24;

  /// The lower left corner.
  int left = 0;
  int bottom = 0;
  int width = 0;
  int height = 0;
  /// How far the top lies to the right of the base.
  double lean = 0;

  /// From shares of the base and of the left side.
  Spot at(double across, double up) const {
    return {left + across * width + up * lean, bottom - up * height};
  }
  int top() const { return bottom - height; }
};

struct PlotAxis {
  std::string name;
  AxisScale scale;
};

inline constexpr int heading_height = 34;
inline constexpr int tick_length = 5;

/// The most ticks that have room on a level or an upright axis of this many pixels.
constexpr int ticks_across(int pixels) { return pixels / 55 + 1; }
constexpr int ticks_up(int pixels) { return pixels / 40 + 1; }

/// The centre of the nearest pixel, on which a thin line is sharp.
double sharp(double place);

void draw_heading(Canvas& canvas, Font& font, const Heading& heading, int left, int right);
/// Just outside the frame's pixels.
void draw_outline(Canvas& canvas, const Frame& frame);
/// The outline, ticks, labels and names.
void draw_axes(Canvas& canvas, Font& font, const Frame& frame, const PlotAxis& across,
               const PlotAxis& up);

}  // namespace meshwave::detail
