// One pass that ends a run and begins the next.

#pragma once

#include <optional>

#include <meshwave/fields/formula/schedule.hpp>

namespace meshwave::detail {

/// For a schedule that runs again and again: its last pass and then its first, as one. There is
/// none unless the first only sends fields on their way, in a manner that never changes.
std::optional<Pass> overlapping_pass(const Graph& graph, const Schedule& schedule);

}  // namespace meshwave::detail
