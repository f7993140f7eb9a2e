#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <meshwave/fields/field.hpp>
#include <meshwave/io/picture/scale.hpp>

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

/// What a picture shows: the whole of a 1D or 2D field, or the three planes through point n/2 of a
/// 3D one, across z, y and x. Every point counts: a long line gives the least and the greatest
/// value of each stretch, and a plane is averaged down to the pixels that its map has. This is the
/// only way in which pictures read a field. Collective: only the first rank gets the values.
template <class T>
std::vector<Section> sections_of(const Field<T>& field);

}  // namespace meshwave::detail
