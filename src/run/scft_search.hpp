#pragma once

// Other ways to a solution than straight from the input's start. Every function is collective.

#include <optional>

#include <meshwave/run/scft_trials.hpp>

namespace meshwave::detail {

/// Within this share of the spinodal, or past it, a collapse is as likely the iteration's fault.
inline constexpr double near_spinodal = 0.01;

/// The input's start, for a problem like its own. If a flexible cell is far from the size that the
/// mixture is likely to choose, it gets that size: in a cell that is too large, domains split
/// sooner than shrink.
/// @throws InputError
ScftState first_guess(ScftTrials& trials, const ScftProblem& problem, const Monomers& core);

/// A rough solution with the start's structure, if there is one to be found: from first_guess(), by
/// descent in the cell, by continuation in chi, or from the cell as it was typed. `first` is what
/// became of the first, if that has been tried.
/// @throws TrialAbandoned
std::optional<ScftTrial> search_for_solution(ScftTrials& trials, const ScftProblem& problem,
                                             const Monomers& core, std::optional<Fate> first);

}  // namespace meshwave::detail
