#pragma once

// The input.toml of an output folder: the input as it was run, under a comment that says so.

#include <filesystem>
#include <string>
#include <string_view>

namespace meshwave::detail {

/// The text of that file for an input, which may itself be one.
std::string input_record(std::string_view text);
bool is_input_record(std::string_view text);
bool holds_input_record(const std::filesystem::path& file);
/// Without that comment, if it has it.
std::string_view bare_input(std::string_view text);

/// Whether an input has every other comment of `other`.
bool has_comments_of(std::string_view text, std::string_view other);

}  // namespace meshwave::detail
