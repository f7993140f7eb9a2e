// The SCFT solver, and the memory that it needs.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include <meshwave/mesh/mesh.hpp>
#include <meshwave/solvers/scft/problem.hpp>

namespace meshwave {

class ScftSolver;

namespace detail {
class ScftSystem;
ScftSystem& system_of(ScftSolver& solver);

/// The least that any has. Ranks share the memory of a node or a GPU, but each has its own
/// `ulimit`. Collective.
std::size_t memory_for_each_rank(const MeshExecutor& executor);

/// What sets the memory of a solve. Unlike a whole problem, it is known before there is a cell.
struct SolveSize {
  const Mixture& mixture;
  Extents points;
  const SpaceGroup& group;
  IterationOptions options{};

  /// An estimate for all ranks together, which errs on the high side.
  double bytes(ChainMemory memory) const;
  /// @throws OutOfMemory with the bytes needed and available.
  void require_fit(const MeshExecutor& executor, ChainMemory memory) const;
};
}  // namespace detail

/// Self-consistent field theory of an incompressible melt or solution in a periodic cell:
///
///     w_i = sum_j chi_ij c_j + h_i + xi,     sum_i c_i = mask,
///
/// where c_i are the densities of ideal chains in the fields w_i. If all species are closed, the
/// mean of xi is 0. docs/explanation/scft.md has the numerics.
///
/// Results are worked out when first asked for, and again after any change. Grids that are given
/// are averaged over the space group. Whatever throws InputError has changed nothing.
/// Among several ranks, all make the same calls, and an observer must answer alike on all.
class ScftSolver {
 public:
  /// The fields start at zero.
  /// @throws InputError, OutOfMemory
  ScftSolver(const MeshExecutor& executor, ScftProblem problem,
             ChainMemory memory = ChainMemory::automatic);
  ScftSolver(ScftSolver&&) noexcept;
  ScftSolver& operator=(ScftSolver&&) noexcept;
  ~ScftSolver();

  /// The problem's points, in a box of length 1. GridValues cover its local_box().
  const Mesh& mesh() const;
  /// With the current cell.
  const ScftProblem& problem() const;
  /// Keeps the fields. The mesh, group, lattice and number of monomer types must stay the same.
  void set_problem(ScftProblem problem);
  void set_cell(const UnitCell& cell);  ///< The same for the cell alone

  /// w, with one grid for each type of monomer.
  void set_fields(const std::vector<GridValues>& fields);
  /// h, likewise. A film has its own, and refuses these two.
  void set_external_fields(const std::vector<GridValues>& fields);
  /// The total density wanted, whose mean must be positive.
  void set_mask(const GridValues& mask);

  /// w, for each type of monomer.
  std::vector<GridValues> fields() const;
  /// Empty if there are none.
  std::vector<GridValues> external_fields() const;
  GridValues mask() const;  ///< The total density wanted; empty if none is set

  /// Solves the equations from the current fields and cell. If it does not converge or is stopped,
  /// the solver holds the best that it found.
  IterationResult iterate(const IterationOptions& options, const IterationObserver& observer = {});

  /// Of each type of monomer. This and all below throw BlowUp if the fields are too strong for it.
  std::vector<GridValues> densities();
  /// Of each block of each polymer, and then of each solvent.
  std::vector<GridValues> block_densities();
  Thermodynamics thermodynamics();  ///< The free energy, pressure and chemical potentials
  /// The derivative of the free energy by each parameter of the cell, at a fixed mask.
  std::vector<double> stress();
  /// What a flexible cell brings to zero. It differs from stress() only in the thickness of a film
  /// with a bulk free energy.
  std::vector<double> film_stress();

  /// A thread has a slice at each end of each step. Beads have one each, and one at each vertex.
  int slice_count(int polymer, int block) const;
  /// The slices from `first` to `end` - 1. Direction 0 leaves the block's first vertex.
  std::vector<GridValues> propagator(int polymer, int block, int direction, int first, int end);

  /// The device memory that a solver would take, with a full history, on all ranks together.
  static std::size_t bytes(const ScftProblem& problem, const IterationOptions& options,
                           ChainMemory memory);
  /// So far, each once.
  const std::vector<std::string>& warnings() const;

 private:
  friend detail::ScftSystem& detail::system_of(ScftSolver& solver);
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace meshwave
