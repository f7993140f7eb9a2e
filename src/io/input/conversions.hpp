#pragma once

// Values as the types that a run needs, in each of the forms that people type.
// Every function throws an InputError that starts with the value's place.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <meshwave/fields/formula/formula.hpp>
#include <meshwave/io/input/value.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {

/// Text that is not blank.
std::string as_text(const Value& value);

/// One of `choices`, which are in lower case, typed in any case.
std::string as_choice(const Value& value, const std::vector<std::string>& choices);

/// Text, or a finite number.
Formula as_formula(const Value& value);
/// The same, or a list of them as the formula "[a, b]".
Formula as_formula_or_vector(const Value& value);

bool is_auto(const Value& value);
/// Whether it is false, "none", "off" or an empty table.
bool means_off(const Value& value);
/// An entry of a table, or null if it is absent or switched off.
const Value* find_unless_off(const Value& table, std::string_view entry);
/// true or "on", or what means off.
bool as_switch(const Value& value);

/// A finite number, or a constant formula that may use `names`.
double as_number(const Value& value, const std::vector<NamedFormula>& names);
double as_positive(const Value& value, const std::vector<NamedFormula>& names);
/// The same, if it is whole and from `least` to `most`.
std::int64_t as_whole(const Value& value, const std::vector<NamedFormula>& names,
                      std::int64_t least, std::int64_t most);

/// The items of a list, or else the value itself.
std::vector<Value> as_list(const Value& value);
/// A list with one item for each axis, or one value that serves them all.
std::vector<Value> as_per_axis(const Value& value, std::size_t axes);

/// The result of `action`. If that refuses its input, `value` takes the blame.
auto blaming(const Value& value, const auto& action) {
  try {
    return action();
  } catch (const InputError& error) {
    value.refuse(error.what());
  }
}

}  // namespace meshwave::detail
