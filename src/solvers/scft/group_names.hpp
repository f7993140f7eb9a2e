#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <meshwave/solvers/scft/space_group.hpp>

namespace meshwave::detail {

/// The operations of the group that PSCF calls `name`.
/// @throws InputError, with a suggestion.
std::vector<SymmetryOperation> operations_of_group(std::string_view name, int dimension);

std::vector<std::string> group_names(int dimension);

}  // namespace meshwave::detail
