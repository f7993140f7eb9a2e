#pragma once

#include <vector>

#include <meshwave/fields/transform/spectral_layout.hpp>

namespace meshwave::detail {

/// The values of a geometry node with this tag. They are a separable table, unless the mesh is
/// folded: then they are a whole array, as sums of two parts would be rounded differently.
std::vector<double> geometry_table(const SpectralLayout& layout, int tag);

}  // namespace meshwave::detail
