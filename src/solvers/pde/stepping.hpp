// The choice of how a problem's steps are checked.

#pragma once

#include <meshwave/solvers/pde/compiled_problem.hpp>

namespace meshwave::detail {

/// `rounding` is that of the precision.
/// @throws InputError if the problem has an error control that cannot work for it.
Stepping choose_stepping(const Mesh& mesh, const PdeProblem& problem, double rounding);

/// After the parameter in `slot` has changed. If after_step uses it, that is tried out again.
/// @throws InputError if it now needs another kind of stepping.
void require_same_after_step(const CompiledProblem& compiled, const Mesh& mesh,
                             const PdeProblem& problem, int slot);

}  // namespace meshwave::detail
