#pragma once

#include <optional>
#include <vector>

#include <meshwave/fields/formula/lowering.hpp>

namespace meshwave::detail {

std::vector<Expr> formulas_of(const std::vector<Lowering::Series>& all);

/// The rate at which some formulas change, one for each of the n real components, while component i
/// changes at the rate of the field n + i. Empty if they depend on time, or have a corner or a jump
/// in the fields.
std::optional<std::vector<Lowering::Series>> tangents_of(std::vector<Lowering::Series> formulas);

}  // namespace meshwave::detail
