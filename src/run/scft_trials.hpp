// Solves problems near an SCFT input's in memory, and from them estimates a solution's errors.

#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <meshwave/io/input/scft_input.hpp>
#include <meshwave/run/messages.hpp>
#include <meshwave/solvers/scft/domains.hpp>

namespace meshwave::detail {

/// A solution, or a guess at one.
struct ScftState {
  ScftProblem problem;
  std::vector<GridValues> fields;

  static ScftState of(const ScftSolver& solver) { return {solver.problem(), solver.fields()}; }
};

/// What became of a start.
enum class ScftOutcome : std::uint8_t { found, collapsed, left_phase, ran_away, not_converged };
/// The enumerator's name.
std::string to_string(ScftOutcome outcome);

/// What a stable phase has least of, for each monomer: the free energy, less what the species with
/// a mu bring with them. If all have one, that is minus the pressure.
double potential_of(const Thermodynamics& state, const Mixture& mixture);

struct ScftTrial {
  ScftState state;
  ScftOutcome outcome;
  /// These two are known if it converged.
  Thermodynamics thermodynamics{};
  double potential = 0;

  bool has_converged() const { return outcome < ScftOutcome::ran_away; }
};

/// Solves problems near an input's, in memory. Every member is collective.
class ScftTrials {
 public:
  /// An iteration that is still this far off after so many is not getting there.
  static constexpr int stalled_iterations = 150;
  static constexpr double stalled_error = 1e-3;

  /// `input` and `observer` must outlive this.
  ScftTrials(const ScftInput& input, MeshExecutor executor, Observer& observer);

  const ScftInput& input() const { return input_; }
  const MeshExecutor& executor() const { return executor_; }
  Observer& observer() const { return observer_; }
  /// Those of the input's formulas, so far.
  std::vector<std::string>& warnings() { return warnings_; }

  /// @throws InputError, OutOfMemory
  ScftSolver solver_for(const ScftState& state);
  /// The input's start, for a problem and a core that may be other than its own.
  ScftState start_of(const ScftProblem& problem, const Monomers& core);
  ScftState on_mesh(ScftState state, Extents points) const;

  /// `tolerance` is relative. With no core, the structure is not examined.
  /// @throws OutOfMemory, StepAbandoned
  ScftTrial solve(const ScftState& guess, double tolerance, const Monomers& core = {});
  /// The same, but the cell moves only once the fields have settled in it, and then down the free
  /// energy. That is slower and surer; solve() turns to it if the cell runs away.
  ScftTrial solve_by_descent(const ScftState& guess, double tolerance, const Monomers& core = {});
  /// Of an iteration that ended so. Walls and external fields are meant to change a phase.
  ScftOutcome outcome_of(ScftSolver& solver, const IterationResult& result,
                         const Monomers& core) const;
  /// @throws StepAbandoned
  void poll() const;

 private:
  /// Until it converges or stalls.
  IterationResult iterate(ScftSolver& solver, double tolerance, bool holds_cell) const;
  ScftTrial trial_of(ScftSolver& solver, const IterationResult& result, const Monomers& core) const;

  const ScftInput& input_;
  MeshExecutor executor_;
  Observer& observer_;
  std::vector<std::string> warnings_;
};

/// What a finer mesh or contour changes, or a bound on that.
struct Discrepancy {
  /// In kT a chain, for the contour with its sign; and as a share of the cell.
  double energy = 0;
  double cell = 0;

  double size() const { return std::max(std::abs(energy), cell); }
};

/// Measures the errors of one solution. A cheap sign comes first, and the problem is solved again
/// only if that leaves a doubt. Every member is collective, and throws OutOfMemory or
/// StepAbandoned.
class ErrorEstimator {
 public:
  struct Reading {
    /// Not finite if the finer problem could not be solved.
    Discrepancy error;
    /// The solution on the finer mesh or contour, if one was sought.
    std::optional<ScftTrial> finer{};
  };

  /// The solver has converged to the input's tolerance, or else `is_precise`.
  ErrorEstimator(ScftTrials& trials, ScftSolver& solver, bool is_precise = false);

  /// Along those `wanted` axes that err most. An error below `negligible` may be only a bound.
  Reading of_mesh(std::array<bool, 3> wanted, Discrepancy negligible);
  Reading of_contour(Discrepancy negligible);

  /// What trials are solved to.
  double tolerance() const;

 private:
  /// The most that an error of this energy is likely to come with.
  Discrepancy bound_from(double energy, double strain) const;
  bool clears_cell(Discrepancy bound, Discrepancy negligible) const;
  Reading compare_with(const ScftState& finer);

  ScftTrials& trials_;
  ScftTrial solution_;
  bool is_precise_;
  double chain_length_;
  std::array<double, 3> tails_;
  /// Of the cell against strain, in kT a chain.
  double least_modulus_ = 0;
};

/// More points along some axes, by a factor at least, in a mesh that fits the group.
Extents finer_points(const ScftProblem& problem, std::array<bool, 3> axes, double factor);

}  // namespace meshwave::detail
