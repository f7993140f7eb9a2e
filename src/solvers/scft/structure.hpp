// What the densities of a solution show. Among several ranks, every function is collective.
#pragma once

#include <array>
#include <vector>

#include <meshwave/solvers/scft/scft_solver.hpp>

namespace meshwave::detail {

/// For each connected domain in which `grid` lies above this share of its range, the number of
/// directions in which it goes on for ever: 0 for a sphere, and 3 for a network.
std::vector<int> extents_of_domains(const GridValues& grid, double share,
                                    const ScftProblem& problem, const MeshExecutor& executor);

/// Whether the density `found` still has the first strong diffraction peaks of the density `start`.
bool keeps_peaks(const GridValues& start, const GridValues& found, const ScftProblem& problem,
                 const MeshExecutor& executor = MeshExecutor("cpu"));

/// That of the strongest wave, if it is among the longest and the grid is not random; else 0.
double leading_period(const GridValues& grid, const ScftProblem& problem,
                      const MeshExecutor& executor);

/// For each axis, the energy in the highest quarter of its waves, in kT for each chain.
std::array<double, 3> energies_of_tails(ScftSolver& solver);

}  // namespace meshwave::detail
