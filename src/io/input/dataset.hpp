// How an input asks for a dataset of a file, and what it gets.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <meshwave/mesh/mesh.hpp>

namespace meshwave::detail {

/// What becomes of a dataset whose box is not the mesh's.
enum class Fit {
  in_place,  ///< It keeps its coordinates, and is refused where they do not give the field
  tile,      ///< It keeps them, and is cut or repeated as needed
  stretch,   ///< Its box becomes the mesh's
  cover,     ///< In place if it fills the box, perhaps in fractions of that; or else stretched
};

enum class Resampling { spectral, nearest };

/// How a dataset is to be taken.
struct GridOptions {
  /// As "xy": the order of its indices, the slowest first. If it is empty, the file decides.
  std::string axes{};
  Fit fit = Fit::in_place;
  /// The field's own along each axis.
  std::array<Boundary, 3> boundary{};
  /// Whether values that are NaN, infinite or marked as missing are refused.
  bool must_be_finite = true;
  /// If it is empty, that is `nearest` for a picture alone.
  std::optional<Resampling> resampling{};
};

/// Real values on a mesh of any size.
struct StoredField {
  /// The points along each axis, x first.
  std::vector<std::int64_t> shape;
  /// Of the part that was read. x runs fastest.
  std::vector<double> values;
};

}  // namespace meshwave::detail
