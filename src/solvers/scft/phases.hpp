// The well-known phases of block polymers, with all that a solver needs to find them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <meshwave/solvers/scft/starting_fields.hpp>

// To find a phase:
//
//     const std::vector<int> core = minority_monomers(mixture);
//     ScftSolver solver(executor, phase_problem(Phase::gyroid, mixture, {32, 32, 32}, core));
//     start_from_densities(solver,
//                          phase_densities(Phase::gyroid, solver.problem(), core, executor));
//     solver.iterate({.flexible = {true}});
//
// Each function throws InputError if an argument is not valid. docs/reference/scft-input.md lists
// the phases.

namespace meshwave {

/// Each brings a lattice, a space group and a start.
enum class Phase : std::uint8_t {
  lamellar,                 ///< Flat layers
  hexagonal,                ///< Cylinders on a hexagonal lattice
  bcc,                      ///< Spheres on a body-centred cubic lattice
  fcc,                      ///< Spheres on a face-centred cubic lattice
  gyroid,                   ///< Two cubic networks with threefold nodes
  double_diamond,           ///< Two cubic networks with fourfold nodes
  fddd,                     ///< The orthorhombic network O70
  a15,                      ///< Frank-Kasper spheres, 8 in a cubic cell
  c14,                      ///< The hexagonal Laves phase of spheres
  c15,                      ///< The cubic Laves phase of spheres
  sigma,                    ///< Frank-Kasper spheres, 30 in a tetragonal cell
  hcp,                      ///< Spheres in hexagonal close packing
  square,                   ///< Cylinders on a square lattice
  cscl,                     ///< Two kinds of sphere, at the corner and the centre of a cube
  alternating_gyroid,       ///< A gyroid network of each end block
  perforated_lamellae,      ///< Layers with holes, stacked ab
  perforated_lamellae_abc,  ///< The same, stacked abc
};

/// @private From and to the enumerator's name, as input files have it.
Phase phase_named(std::string_view name);
/// @private
std::string to_string(Phase phase);

/// The phase's lattice and group, with a cell of about the size that the mixture will choose.
///
/// `points` has a count for each axis. With more axes than the phase needs, lamellae are normal
/// to x and cylinders lie along z. Whether the mesh fits the group is left to validate().
ScftProblem phase_problem(Phase phase, const Mixture& mixture,
                          const std::vector<std::int64_t>& points, const std::vector<int>& core);

/// The density of each monomer in one cell of the phase. The problem's own group plays no part.
std::vector<GridValues> phase_densities(Phase phase, const ScftProblem& problem,
                                        const std::vector<int>& core,
                                        const MeshExecutor& executor = MeshExecutor("cpu"));

namespace detail {
/// Every sphere, cylinder or layer in one cell of the phase. A network has none.
std::vector<Sphere> spheres_of(Phase phase);
/// The axes along which it varies.
int axes_of(Phase phase);
/// Whether these densities have the phase's domains, as many and joined in the same way, and its
/// first diffraction peaks.
bool has_structure_of(Phase phase, const std::vector<GridValues>& densities,
                      const ScftProblem& problem, const std::vector<int>& core,
                      const MeshExecutor& executor = MeshExecutor("cpu"));
}  // namespace detail
}  // namespace meshwave
