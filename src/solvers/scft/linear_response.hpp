#pragma once

#include <vector>

#include <meshwave/solvers/scft/problem.hpp>

namespace meshwave::detail {

/// For each monomer and each k^2: how far the total density of uniform ideal chains falls, for a
/// weak wave in that monomer's field. This is the random-phase approximation, but of the chains as
/// they are discretised, whose response does not vanish at high k. `phi` is by species.
std::vector<std::vector<double>> density_response(const Mixture& mixture,
                                                  const std::vector<double>& phi,
                                                  const std::vector<double>& k_squared);

}  // namespace meshwave::detail
