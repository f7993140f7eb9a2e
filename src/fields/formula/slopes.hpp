// Exact derivatives of pointwise formulas.

#pragma once

#include <array>

#include <meshwave/fields/formula/graph.hpp>
#include <meshwave/mesh/mesh.hpp>

namespace meshwave::detail {

/// The chain rule: how an operation changes while its arguments change at these rates. Jumps are
/// left out.
Expr rate_of_change(Expr value, const std::array<Expr, 3>& rates);

/// The derivative of a profile: exact, but a difference across the cell wherever the profile jumps
/// within it, or is singular at its point.
Expr slope_of_profile(Expr profile, const Mesh& mesh, int axis);

}  // namespace meshwave::detail
