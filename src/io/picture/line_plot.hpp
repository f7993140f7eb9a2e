// Plots of curves.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <meshwave/io/picture/axes.hpp>

namespace meshwave::detail {

struct Curve {
  std::string name;
  /// One for each position. Those that are not finite leave a gap.
  std::vector<double> values;
};

/// Curves on one pair of axes, with their names above them.
struct LinePlot {
  std::string across;
  std::vector<double> positions;
  std::vector<Curve> curves{};
  /// Default: that of the positions.
  std::optional<ValueRange> extent{};
  /// Whether positive values that span many decades get a logarithmic axis.
  bool may_be_logarithmic = false;

  /// A name at a position and a value.
  struct Label {
    std::string text;
    double position = 0;
    double value = 0;
  };
  /// For curves that part regions. Their values then run across, and the positions up.
  struct Map {
    std::string across;
    ValueRange extent;
    /// These take the place of the curves' names.
    std::vector<Label> labels{};
  };
  std::optional<Map> map{};
};

/// The plots, of which there must be one at least, in a grid.
Canvas draw_plots(Font& font, const Heading& heading, std::span<const LinePlot> plots);

}  // namespace meshwave::detail
