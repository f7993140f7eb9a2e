// Edges and phases that do not depend on rounding.

#pragma once

#include <vector>

#include <meshwave/fields/formula/graph.hpp>
#include <meshwave/mesh/mesh.hpp>

namespace meshwave::detail {

/// Gathers the uniform terms of a sum such as k*(x - c*t), and takes whole turns out of them under
/// sin, cos and tan. The host does that, in double precision, so a late phase keeps its digits.
std::vector<Expr> with_small_phases(Graph& graph, const std::vector<Expr>& formulas);

/// Makes comparisons, sign and floor of place or of wavenumbers take values that differ only by
/// rounding as equal. Those that move in time are left as they are, unless `moving_too`.
std::vector<Expr> with_exact_edges(Graph& graph, const Mesh& mesh,
                                   const std::vector<Expr>& formulas, bool moving_too);

}  // namespace meshwave::detail
