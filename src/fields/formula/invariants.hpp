#pragma once

#include <vector>

#include <meshwave/fields/formula/graph.hpp>

namespace meshwave::detail {

/// Moves what never changes, such as a potential or the spectrum of a steady force, out of
/// `repeated` and into new arrays. Returns the assignments that fill those, to be run once.
std::vector<Assignment> hoist_invariants(Graph& graph, std::vector<Assignment>& repeated,
                                         std::span<Expr> results = {});

}  // namespace meshwave::detail
