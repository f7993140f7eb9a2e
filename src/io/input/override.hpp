#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <meshwave/io/input/value.hpp>

namespace meshwave::detail {

/// A value from the command line that replaces or adds a key of the input.
struct Override {
  /// Dotted, as in "time.end".
  std::string key;
  /// A TOML value. Anything else, alone or as an item of a list, is taken as text.
  std::string value;
  /// Starts messages about the value, as in "--set time.end" or "--device".
  std::string origin;

  /// Reads the argument of `--set`.
  /// @throws InputError unless it has the form KEY=VALUE.
  static Override parse(std::string_view assignment);
};

/// Applies `overrides` in order. A replaced key keeps its place, and a new one goes last.
/// @throws InputError for a malformed key or value, and for a new parameter or definition that no
///         formula uses, since that is a misspelling which would otherwise change nothing.
void apply_overrides(Value& root, const std::vector<Override>& overrides);

}  // namespace meshwave::detail
