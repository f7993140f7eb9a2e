#pragma once

// What `run` does with an input that has scft.phases.

#include <meshwave/cli/command.hpp>
#include <meshwave/io/input/scft_input.hpp>
#include <meshwave/io/output_folder.hpp>

namespace meshwave::cli {

ExitStatus run_comparison_and_report(const detail::ScftInput& input, detail::EarlierRun earlier,
                                     bool quiet, Format format);

}  // namespace meshwave::cli
