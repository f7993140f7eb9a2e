// Starts for an SCFT solver: from spheres, from densities, and from another mesh.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include <meshwave/solvers/scft/scft_solver.hpp>

// Each function throws InputError if an argument is not valid.
//
// A `core` lists the types of monomer that fill the domains; the others lie around them, in
// the order that they have along the chains.
// Among several ranks, give each function the solver's executor, which cuts the grids into slabs.

namespace meshwave {

/// The usual core: the rarest monomer of a copolymer, with those that mix well with it, such as a
/// selective solvent. In a chain of three or more monomers, only those at its ends count.
std::vector<int> minority_monomers(const Mixture& mixture);

/// In a 2D cell it is a disc, and in a 1D cell a layer.
struct Sphere {
  /// In fractions of the cell's edges.
  std::array<double, 3> centre{};
  /// A length. Spheres without one share what is left of the core's volume.
  std::optional<double> radius{};
  /// The size of its share.
  double weight = 1;
};

/// The density of each monomer, with the core in the spheres and their copies by the problem's
/// group.
std::vector<GridValues> sphere_densities(const ScftProblem& problem,
                                         const std::vector<Sphere>& spheres,
                                         const std::vector<int>& core,
                                         const MeshExecutor& executor = MeshExecutor("cpu"));

/// Gives the solver fields from which it is likely to converge to a solution like these densities.
/// They are fractions of what the mask leaves, so set any mask and external fields first.
/// The monomers whose grids are empty share what the others leave, in proportion to their amounts.
void start_from_densities(ScftSolver& solver, const std::vector<GridValues>& densities);

/// The same Fourier series on another mesh, without the waves that this cannot hold. The cell's
/// shape decides which wave each amplitude stands for.
GridValues resample(const GridValues& grid, Extents from, Extents to, const UnitCell& cell,
                    const MeshExecutor& executor = MeshExecutor("cpu"));

namespace detail {

/// A function of 2 pi times the fractions of the cell's edges.
using LevelFunction = double (*)(double x, double y, double z);

/// The shape of some domains, at any size.
struct Pattern {
  /// With all their copies. They extend along the axes from `dimension` on, as cylinders or layers.
  std::vector<Sphere> spheres{};
  int dimension = 3;
  /// Or else the domains are where this is highest.
  LevelFunction level = nullptr;
};

/// Densities with the core in the `pattern`, and the other monomers around it in their shells. If
/// there are three shells or more, the outermost fills any `second` pattern instead.
std::vector<GridValues> densities_of(const Pattern& pattern, const std::optional<Pattern>& second,
                                     const ScftProblem& problem, const std::vector<int>& core,
                                     const MeshExecutor& executor);

/// The spheres and their images in one cell. Those within a hundredth of each edge count as one, so
/// that a third may be given as 0.333.
std::vector<Sphere> with_copies(const std::vector<Sphere>& spheres, const SpaceGroup& group);

/// `shape`, scaled to hold this many spheres of the size that the mixture is likely to form.
UnitCell estimate_cell(const UnitCell& shape, std::int64_t spheres, const Mixture& mixture,
                       const std::vector<int>& core);

/// Fills each empty grid, so that those monomers share the volume that the others leave, in
/// proportion to their amounts.
std::vector<GridValues> completed_densities(const ScftProblem& problem,
                                            std::vector<GridValues> densities,
                                            const MeshExecutor& executor = MeshExecutor("cpu"));

}  // namespace detail
}  // namespace meshwave
