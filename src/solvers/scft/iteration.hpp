#pragma once

#include <meshwave/solvers/scft/system.hpp>

namespace meshwave::detail {

/// ScftSolver::iterate.
IterationResult iterate(ScftSystem& system, const IterationOptions& options,
                        const IterationObserver& observer);

/// The vectors the size of the fields that it takes.
int vectors_of_iteration(const IterationOptions& options);

}  // namespace meshwave::detail
