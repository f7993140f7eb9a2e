#pragma once

#include <meshwave/fields/formula/parity.hpp>

namespace meshwave::detail {

/// Something whose mean over the points is the mean of `integrand` from wall to wall, along each of
/// these axes. That is the integrand itself where it is a cosine series.
Expr with_wall_weights(Expr integrand, Parity axes, const Mesh& mesh, Parities& parities);

}  // namespace meshwave::detail
