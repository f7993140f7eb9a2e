#pragma once

#include <vector>

#include <meshwave/io/picture/axes.hpp>
#include <meshwave/io/picture/section.hpp>

namespace meshwave::detail {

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
