#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <meshwave/mesh/mesh.hpp>
#include <meshwave/solvers/scft/problem.hpp>

namespace meshwave {

class ScftSolver;

namespace detail {
class ScftSystem;
ScftSystem& system_of(ScftSolver& solver);
}  // namespace detail

/// How the residual is measured. These are PSCF's four norms of its coefficients in the basis, but
/// with fields in kT for each chain and stress for a relative change of the cell, so that no unit
/// matters.
enum class ErrorNorm : std::uint8_t { relative, absolute, rms, max };

/// When ScftSolver::iterate stops, and what it may move.
struct IterationOptions {
  /// It has converged when the error, in this norm, is below the tolerance.
  double tolerance = 1e-8;
  ErrorNorm norm = ErrorNorm::relative;
  int max_iterations = 1000;
  /// The most earlier steps that Anderson mixing uses.
  int history = 50;
  /// For each parameter of the cell, whether it moves until its stress is zero. Empty: none do.
  std::vector<bool> flexible{};
  /// The weight of stress in the residual.
  double stress_scale = 10;
  /// Whether the error is in PSCF's own units, unless that is far too lenient in the problem's.
  bool has_pscf_units = false;
};

/// What an IterationObserver is told.
struct IterationProgress {
  /// Counted from 0. On a coarse contour, the error is an estimate.
  int iteration = 0;
  double error = 0;
  /// Whether the contour was coarser than asked, as it is in early iterations.
  bool is_coarse = false;
  UnitCell cell;
};

/// Called after each iteration. Returning false stops.
using IterationObserver = std::function<bool(const IterationProgress&)>;

/// How an iteration ended.
struct IterationResult {
  /// `stopped` means by the observer.
  enum class Status : std::uint8_t { converged, not_converged, stopped };
  Status status = Status::not_converged;
  int iterations = 0;
  /// Of the fields that the solver now holds.
  double error = 0;
  /// Whether an ordered start ended as the disordered state.
  bool has_collapsed = false;
  /// Whether it gave up, as a length of the cell had grown or shrunk tenfold.
  bool has_run_away = false;
};

/// For each monomer, in kT.
struct Thermodynamics {
  /// A volume fraction, and the chemical potential of a molecule.
  struct Species {
    double phi = 0;
    double mu = 0;
  };
  /// Helmholtz's free energy, and the pressure.
  double free_energy = 0;
  double pressure = 0;
  /// The three parts of the free energy.
  double ideal = 0;
  double interaction = 0;
  double external = 0;
  std::vector<Species> polymers{};
  std::vector<Species> solvents{};
};

/// Self-consistent field theory of an incompressible melt or solution in a periodic cell:
///
///     w_i = sum_j chi_ij c_j + h_i + xi,     sum_i c_i = mask,
///
/// where c_i are the densities of ideal chains in the fields w_i. If all species are closed, the
/// mean of xi is 0. docs/scft.md has the numerics.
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
  void set_cell(const UnitCell& cell);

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
  GridValues mask() const;

  /// Solves the equations from the current fields and cell. If it does not converge or is stopped,
  /// the solver holds the best that it found.
  IterationResult iterate(const IterationOptions& options, const IterationObserver& observer = {});

  /// Of each type of monomer. This and all below throw BlowUp if the fields are too strong for it.
  std::vector<GridValues> densities();
  /// Of each block of each polymer, and then of each solvent.
  std::vector<GridValues> block_densities();
  Thermodynamics thermodynamics();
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
