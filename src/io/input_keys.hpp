#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <meshwave/io/value.hpp>

namespace meshwave::detail {

enum class Support {
  full,
  only_off,  ///< reserved, but may be false, "none" or an empty table
  none,      ///< reserved
  foreign,   ///< belongs to another kind of problem
};

struct InputKey {
  /// "*" stands for any name of the user's.
  std::string name;
  /// Empty unless the key is a section.
  std::vector<InputKey> entries{};
  /// Whether it is a list of sections, each written [[name]].
  bool repeats = false;
  Support support = Support::full;
  /// What a reserved key would ask for, or why a foreign one does not apply.
  std::string_view note{};
};

InputKey reserved_key(std::string name, std::string_view feature,
                      Support support = Support::only_off);

/// The keys for one kind of problem.
struct InputFormat {
  InputKey root;
  /// What other programs call our keys, in lower case, each with our dotted key.
  std::vector<std::pair<std::string_view, std::string_view>> synonyms;
};

const InputFormat& pde_format();
const InputFormat& scft_format();

/// Checks that every key of an input exists, and that every section is a table.
/// @throws InputError with a suggestion for an unknown key, and for a reserved key that asks for
///         something which this version cannot do.
void check_keys(const Value& root, const InputFormat& format);

/// @throws InputError that says that `feature` is not available in this version, then `advice`.
[[noreturn]] void refuse_unavailable(const Value& value, std::string_view feature,
                                     std::string_view advice);

}  // namespace meshwave::detail
