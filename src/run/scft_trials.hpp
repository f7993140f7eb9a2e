#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <vector>

#include <meshwave/io/input/scft_input.hpp>
#include <meshwave/run/observer.hpp>
#include <meshwave/solvers/scft/domains.hpp>

namespace meshwave::detail {

/// A solution, or a guess at one.
struct ScftState {
  ScftProblem problem;
  std::vector<GridValues> fields;

  static ScftState of(const ScftSolver& solver) { return {solver.problem(), solver.fields()}; }
};

/// What became of a start.
enum class Fate : std::uint8_t { found, collapsed, left_phase, ran_away, not_converged };
/// The enumerator's name.
std::string to_string(Fate fate);

/// What a stable phase has least of, for each monomer: the free energy, less what the species with
/// a mu bring with them. If all have one, that is minus the pressure.
double potential_of(const Thermodynamics& state, const Mixture& mixture);

/// Hears of the work beside a run's own iterations.
class TrialObserver : public Observer {
 public:
  /// With words such as "a finer mesh".
  virtual void trying(const std::string& /*what*/) {}
  /// Asked after each iteration of a trial: whether to abandon it, by TrialAbandoned.
  virtual bool wants_to_abandon() { return false; }
};

struct TrialAbandoned : std::exception {};

struct ScftTrial {
  ScftState state;
  Fate fate;
  /// These two are known if it converged.
  Thermodynamics thermodynamics{};
  double potential = 0;

  bool has_converged() const { return fate < Fate::ran_away; }
};

/// Solves problems near an input's, in memory. Every member is collective.
class ScftTrials {
 public:
  /// An iteration that is still this far off after so many is not getting there.
  static constexpr int stalled_iterations = 150;
  static constexpr double stalled_error = 1e-3;

  /// `input` and `observer` must outlive this.
  ScftTrials(const ScftInput& input, MeshExecutor executor, TrialObserver& observer);

  const ScftInput& input() const { return input_; }
  const MeshExecutor& executor() const { return executor_; }
  TrialObserver& observer() const { return observer_; }
  /// Those of the input's formulas, so far.
  std::vector<std::string>& warnings() { return warnings_; }

  /// @throws InputError, OutOfMemory
  ScftSolver solver_for(const ScftState& state);
  /// The input's start, for a problem and a core that may be other than its own.
  ScftState start_of(const ScftProblem& problem, const Monomers& core);
  ScftState on_mesh(ScftState state, Extents points) const;

  /// `tolerance` is relative. With no core, the structure is not examined.
  /// @throws OutOfMemory, TrialAbandoned
  ScftTrial solve(const ScftState& guess, double tolerance, const Monomers& core = {});
  /// The same, but the cell moves only once the fields have settled in it, and then down the free
  /// energy. That is slower and surer; solve() turns to it if the cell runs away.
  ScftTrial solve_by_descent(const ScftState& guess, double tolerance, const Monomers& core = {});
  /// Of an iteration that ended so. Walls and external fields are meant to change a phase.
  Fate fate_of(ScftSolver& solver, const IterationResult& result, const Monomers& core) const;
  /// @throws TrialAbandoned
  void poll() const;

 private:
  /// Until it converges or stalls.
  IterationResult iterate(ScftSolver& solver, double tolerance, bool holds_cell) const;
  ScftTrial outcome_of(ScftSolver& solver, const IterationResult& result,
                       const Monomers& core) const;

  const ScftInput& input_;
  MeshExecutor executor_;
  TrialObserver& observer_;
  std::vector<std::string> warnings_;
};

}  // namespace meshwave::detail
