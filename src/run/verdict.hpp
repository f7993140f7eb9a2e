#pragma once

#include <cstdint>

namespace meshwave::detail {

/// What the runs of a verification show about one diagnostic.
struct Evidence {
  /// As the input is.
  double value = 0;
  /// What the finer mesh and the finer step add to it. Not finite if that run blew up.
  double mesh_change = 0;
  double step_change = 0;
  /// The relative rounding that a run gathers in its fields, and how far that moves the diagnostic:
  /// at the fields' last size, and at their size at the start if that was larger.
  double rounding = 0;
  double rounding_change = 0;
  double early_rounding_change = 0;
  /// What a run with other rounding adds to it, after all that the equations make of that.
  double grown_rounding_change = 0;
  /// Whether that run was in a higher precision.
  bool is_rerun_more_precise = false;
};

/// How far one diagnostic can be trusted.
struct Verdict {
  enum class Limit : std::uint8_t { mesh, step, rounding, tolerance };

  explicit Verdict(const Evidence& found);

  Evidence evidence;
  /// An estimate that errs on the large side, if the runs converge to first order at least.
  double error;
  /// Significant digits: the relative error is below 10^-digits. Then the same for each cause.
  int digits;
  int mesh_digits;
  int step_digits;
  Limit limit = Limit::rounding;
  /// It cannot be told from zero, and so has no digits.
  bool is_zero;
};

const char* to_string(Verdict::Limit limit);

}  // namespace meshwave::detail
