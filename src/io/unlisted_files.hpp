#pragma once

// What a run has written that its folder's ledger lacks, because the run was killed, or there is no
// ledger. These files are known by their contents, so not every change to one is noticed.

#include <filesystem>
#include <string_view>
#include <vector>

#include <meshwave/io/output_folder.hpp>

namespace meshwave::detail {

/// For a folder whose input.toml has a run's first line. The files are whole.
std::vector<std::filesystem::path> unlisted_results(const OutputFolder& folder,
                                                    const FileLedger& ledger);

/// The files that a killed run had begun.
std::vector<std::filesystem::path> unfinished_files(const OutputFolder& folder);

/// Whether `table`, which is one of the folder's, has the form that a run of this input gives it.
bool has_form_of_table(const OutputFolder& folder, const std::filesystem::path& table,
                       std::string_view input_text);

}  // namespace meshwave::detail
