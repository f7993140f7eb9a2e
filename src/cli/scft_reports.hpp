#pragma once

// What `run` and `explain` do with an input that has [scft].

#include <vector>

#include <meshwave/cli/command.hpp>
#include <meshwave/cli/console.hpp>
#include <meshwave/io/input/scft_input.hpp>
#include <meshwave/io/output_folder.hpp>

namespace meshwave::cli {

ExitStatus run_scft_and_report(const detail::ScftInput& input, detail::EarlierRun earlier,
                               bool quiet, Format format);
ExitStatus explain_scft_and_report(const detail::ScftInput& input, Format format);

/// A list of {phi, mu}, as `pscf` reports it too.
Json species_as_json(const std::vector<Thermodynamics::Species>& all);

}  // namespace meshwave::cli
