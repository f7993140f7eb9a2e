#pragma once

#include <vector>

#include <meshwave/run/bookkeeper.hpp>
#include <meshwave/run/phase_study.hpp>

namespace meshwave::detail {

/// Writes the tables and pictures of a comparison afresh, from its states so far.
/// @throws IoError
void show_comparison(const ScftInput& input, const std::vector<ComparedState>& states,
                     Bookkeeper& books);

/// What potential_of() is called for this mixture.
std::string name_of_potential(const Mixture& mixture);

}  // namespace meshwave::detail
