#pragma once

#include <meshwave/io/pscf/parameter_tree.hpp>
#include <meshwave/solvers/scft/problem.hpp>

namespace meshwave::detail {

/// The valid mixture that a System block gives in polymerModel, Mixture and Interaction.
/// @throws InputError with a line number.
Mixture read_pscf_mixture(const ParameterItem& system);

}  // namespace meshwave::detail
