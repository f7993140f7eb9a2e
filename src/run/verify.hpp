#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <meshwave/run/run.hpp>
#include <meshwave/run/verdict.hpp>

namespace meshwave::detail {

/// Hears of each run of a verification as of any other, and what it is for.
class VerifyObserver : public RunObserver {
 public:
  /// Comes before started(), with words such as "with finer steps".
  virtual void rerunning(const std::string& /*how*/) {}
};

struct VerifyReport {
  RunStatus status = RunStatus::done;
  /// Which run blew up, and how.
  std::string failure;
  /// As DeviceInfo::name.
  std::string device;
  /// Of the run as the input has it.
  double time = 0;
  std::int64_t steps = 0;
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> finer_shape;
  /// One for each diagnostic, or none if the first run blew up.
  std::vector<Verdict> verdicts;
  /// What they are of, and in which state.
  std::vector<std::string> names;
  std::string heading;
  /// What a reader of the digits should know.
  std::vector<std::string> notes;
};

/// Runs an input as it is, with finer steps, a finer mesh and other rounding, and compares the
/// diagnostics at the end. Writes no files. docs/command-line.md has the method.
/// @throws InputError, also for noise or no diagnostics; DeviceError.
VerifyReport verify(const Input& input, VerifyObserver& observer);

}  // namespace meshwave::detail
