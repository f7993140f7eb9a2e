#pragma once

// What a formula of a problem uses, itself or through the names in it.

#include <meshwave/solvers/pde/problem.hpp>

namespace meshwave::detail {

/// Whether a start draws random numbers, or builds on the start of a field that does.
bool is_random_start(const Formula& initial, const PdeProblem& problem);

/// Whether a diagnostic takes the least or the greatest value over the points.
bool takes_extreme(const Formula& diagnostic, const PdeProblem& problem);

}  // namespace meshwave::detail
