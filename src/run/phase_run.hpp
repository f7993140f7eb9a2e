#pragma once

#include <string>
#include <vector>

#include <meshwave/io/output_folder.hpp>
#include <meshwave/run/phase_study.hpp>

namespace meshwave::detail {

/// Hears how a comparison of phases is going.
class ComparisonObserver : public TrialObserver {
 public:
  /// The input is good, and the output folder exists. So many states come from a checkpoint.
  virtual void started(const DeviceInfo& /*device*/, int /*earlier_states*/) {}
  virtual void reached(const ComparedState& /*state*/) {}
};

struct ComparisonReport {
  /// As DeviceInfo::name.
  std::string device;
  bool was_stopped = false;
  /// These three are as in PhaseStudy.
  std::string failure;
  std::vector<ComparedState> states;
  std::vector<PhaseSolution> solutions;
  double seconds = 0;
};

/// Carries out an input's comparison on one rank, and fills its output folder.
/// @throws InputError; DeviceError; IoError.
ComparisonReport run_comparison(const ScftInput& input, EarlierRun earlier,
                                ComparisonObserver& observer);

}  // namespace meshwave::detail
