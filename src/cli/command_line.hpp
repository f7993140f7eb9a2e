#pragma once

#include <string>
#include <vector>

#include <meshwave/cli/command.hpp>

namespace meshwave::cli {

/// Finds the command that `words` name, and gives its arguments their values.
/// Returns null once it has printed the help or the version, if they ask for that.
/// @throws InputError
Command* parse_command_line(const Commands& commands, const std::vector<std::string>& words);

}  // namespace meshwave::cli
