#pragma once

// Values as the types that a run needs, in each of the forms that people type.
// Every function throws an InputError that starts with the value's place.

#include <cstdint>
#include <string>
#include <vector>

#include <meshwave/fields/formula/formula.hpp>
#include <meshwave/io/value.hpp>

namespace meshwave::detail {

/// Text that is not blank.
std::string as_text(const Value& value);

/// One of `choices`, which are in lower case, typed in any case.
std::string as_choice(const Value& value, const std::vector<std::string>& choices);

/// Text, or a finite number.
Formula as_formula(const Value& value);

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

}  // namespace meshwave::detail
