#pragma once

#include <meshwave/run/scft_trials.hpp>
#include <meshwave/run/verify.hpp>

namespace meshwave::detail {

/// Solves an input as a run would, and its last state again with a finer mesh, half the contour
/// step and a tighter tolerance. The step is the contour's, and the tolerance takes the place of
/// rounding. A comparison is judged by its own errors. Writes no files.
/// @throws InputError; DeviceError.
VerifyReport verify_scft(const ScftInput& input, TrialObserver& observer);

}  // namespace meshwave::detail
