#pragma once

#include <optional>
#include <string>
#include <vector>

#include <meshwave/io/input/scft_input.hpp>
#include <meshwave/io/output_folder.hpp>
#include <meshwave/run/scft_course.hpp>

namespace meshwave::detail {

/// Hears how an SCFT run is going.
class ScftObserver : public TrialObserver {
 public:
  /// Called before started(), if the run goes on from a checkpoint.
  virtual void resumed(int /*state*/, int /*iteration*/) {}
  /// The input is good, and the output folder exists.
  virtual void started(const DeviceInfo& /*device*/, const ScftProblem& /*problem*/) {}
  virtual void iterated(const IterationProgress& /*progress*/) {}
  /// A state of a sweep has been saved.
  virtual void reached(const SweepState& /*state*/, double /*free_energy*/) {}
};

struct ScftReport {
  /// Wall-clock time.
  struct Seconds {
    double setup = 0;
    double iterating = 0;
    double output = 0;
  };

  /// As DeviceInfo::name.
  std::string device;
  /// For a sweep, of its last attempt, but with the iterations of all, and any state's collapse.
  IterationResult result;
  /// The first state that converged to another ordered structure than the phase that was named.
  std::optional<int> left_phase_at;
  ScftFindings findings;
  /// Whether it failed to refine a result that had converged, and so has left that in final.h5.
  bool keeps_earlier_result = false;
  /// Of the best fields, unless they are too strong to give any.
  std::optional<Thermodynamics> thermodynamics;
  std::vector<double> cell;
  std::vector<std::int64_t> shape;
  double ds = 0;
  /// The converged states of a sweep.
  int states = 0;
  Seconds seconds;

  bool is_unresolved() const { return findings.flaw != ScftFindings::Flaw::none; }
};

/// Solves an input's problem and fills its output folder. If it does not converge or is stopped,
/// final.h5 holds the best fields so far, or the result that it was to refine.
/// @throws InputError before anything on disk has changed; DeviceError; IoError.
ScftReport run_scft(const ScftInput& input, EarlierRun earlier, ScftObserver& observer);

}  // namespace meshwave::detail
