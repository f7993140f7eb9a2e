// Planes of values, drawn as maps in colour.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <meshwave/io/picture/axes.hpp>

namespace meshwave::detail {

/// An edge of a mesh's cell, and evenly spaced samples along it.
struct SectionAxis {
  /// "x", "y" or "z"; in a skew cell "a", "b" or "c".
  std::string name{};
  double origin = 0;
  double length = 1;
  bool is_periodic = true;
  std::int64_t samples = 1;
  /// The place of the first sample and the distance to the next, as shares of the length.
  double first = 0;
  double step = 1;

  double position(std::int64_t sample) const {
    return origin + length * (first + static_cast<double>(sample) * step);
  }
};

/// A line or a plane of a field, on the host and small enough to draw.
struct Section {
  static constexpr std::int64_t most_samples_of_line = 2048;

  SectionAxis across{};
  /// A line has one sample, and no name, here.
  SectionAxis up{};
  /// Of the angle between the two.
  double cosine = 0;
  /// Where a plane cuts a 3D mesh, as in "z = 3.5".
  std::string place{};
  /// `across` runs fastest. A real field has no imaginary parts and no moduli.
  std::vector<double> values{};
  std::vector<double> imaginary{};
  std::vector<double> moduli{};
  /// Of a plane's values, or its moduli if it has any, before they were averaged.
  ValueRange range{};

  bool is_line() const { return up.name.empty(); }
};

enum class MapKind {
  values,
  angles,  ///< From -pi to pi, where the two ends are the same. NaN is grey.
};

/// Where maps of these planes go: in a row, and to one scale, except that a side too short to see
/// is stretched. It depends only on their edges.
std::vector<Frame> lay_out_frames(const std::vector<Section>& planes);

/// The real values of some planes, side by side and in their true shapes, with one colour bar.
Canvas draw_maps(Font& font, const Heading& heading, const std::vector<Section>& planes,
                 MapKind kind = MapKind::values);

}  // namespace meshwave::detail
