#pragma once

#include <string_view>

#include <meshwave/io/value.hpp>

namespace meshwave::detail {

/// Checks that every key of an input exists, and that every section is a table.
/// @throws InputError with a suggestion for an unknown key, and for a reserved key that asks for
///         something which this version cannot do.
void check_keys(const Value& root);

/// @throws InputError that says that `feature` is not available in this version, then `advice`.
[[noreturn]] void refuse_unavailable(const Value& value, std::string_view feature,
                                     std::string_view advice);

}  // namespace meshwave::detail
