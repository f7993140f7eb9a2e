// Ranks phases, or traces their boundaries, in memory.

#pragma once

#include <string>
#include <vector>

#include <meshwave/run/phase_solver.hpp>
#include <meshwave/solvers/scft/boundary_search.hpp>

namespace meshwave::detail {

struct PhaseBoundary : Crossing {
  /// How far the errors of the two phases' meshes, and of ds, may move it.
  double mesh_error = 0;
  double contour_error = 0;

  double error() const { return mesh_error + contour_error + uncertainty; }
};

/// What a comparison has found in one state of its sweep.
struct ComparedState {
  struct Sample {
    /// Within the range of the boundaries.
    double value = 0;
    /// NaN for a phase that was not found, or not needed.
    std::vector<double> potentials;
    /// The least of those, or -1.
    int stable = -1;
  };
  double progress = 0;
  std::vector<Sample> samples;
  std::vector<PhaseBoundary> boundaries{};
};

/// Ranks the phases of an input, or finds their boundaries, in each state of its sweep. Writes
/// nothing.
class PhaseStudy {
 public:
  /// Both must outlive this.
  PhaseStudy(const ScftInput& input, const MeshExecutor& executor, Observer& observer);

  bool is_finished() const { return std::ssize(states_) > steps_; }
  /// Adds a state.
  /// @throws InputError, OutOfMemory, StepAbandoned
  void advance();
  const std::vector<ComparedState>& states() const { return states_; }
  /// Of the state that advance() added last, best first. If boundaries are sought, each phase is
  /// where it did best, and they are in the input's order.
  const std::vector<PhaseSolution>& solutions() const { return solutions_; }
  /// Why any state so far cannot be trusted, or else empty.
  const std::string& failure() const { return failure_; }

  /// The states, but no fields: after loading, each phase begins again from its own start.
  void serialize(Archive& archive);

 private:
  ComparedState rank(double progress);
  ComparedState trace(double progress);
  std::vector<Crossing> expected_crossings() const;
  PhaseBoundary with_errors(const Crossing& crossing, double progress);
  /// Tightens the coarser of two phases if their meshes may err by more than `allowed`.
  void part(const PhaseSolution& a, const PhaseSolution& b, double allowed);
  /// Does that for each phase that might yet be the lowest in this sample.
  void part_rivals(const ComparedState::Sample& sample, const ComparedState& state);
  /// Notes a failure if the solution leaves the comparison in doubt.
  const PhaseSolution& solved(int phase, double progress, double value);
  /// Likewise if the disordered state is the lowest that was found, but cannot last.
  void require_stable(const ComparedState::Sample& sample, double progress);
  void fail(const std::string& cause, double progress, std::optional<double> value = {});

  const ScftInput& input_;
  const PhaseComparison& comparison_;
  Observer& observer_;
  int steps_;
  PhaseSolver solver_;
  std::vector<ComparedState> states_;
  std::vector<PhaseSolution> solutions_;
  std::vector<double> homes_;
  std::string failure_;
  /// Whether the state in hand must be gone through again.
  bool has_tightened_ = false;
};

/// As in "chiN = 20, f = 0.4". Empty if nothing varies.
std::string place_in_words(const PhaseComparison& comparison, double progress,
                           std::optional<double> value = {});

}  // namespace meshwave::detail
