#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <meshwave/io/input/conversions.hpp>
#include <meshwave/io/text.hpp>
#include <meshwave/mesh/support/suggestion.hpp>

namespace meshwave::detail {
namespace {

/// The value, and for a formula also what it came to.
std::string shown_with_result(const Value& value, double result) {
  const std::string typed = to_toml(value);
  return value.kind == Value::Kind::text ? fmt::format("{} = {}", typed, result) : typed;
}

}  // namespace

std::string as_text(const Value& value) {
  if (value.kind != Value::Kind::text || trimmed(value.text).empty()) {
    value.refuse_as_not("text in quotes");
  }
  return value.text;
}

std::string as_choice(const Value& value, const std::vector<std::string>& choices) {
  std::string word = lower_case(trimmed(value.text));
  if (std::ranges::find(choices, word) != choices.end()) return word;
  value.refuse(fmt::format("{} is not one of \"{}\".{}{}", to_toml(value),
                           fmt::join(choices, "\", \""), did_you_mean(word, choices),
                           advice_on_lookalikes(word)));
}

Formula as_formula(const Value& value) {
  switch (value.kind) {
    case Value::Kind::text: return {value.text, value.where()};
    case Value::Kind::real:
      if (!std::isfinite(value.real)) value.refuse_as_not("a finite number");
      [[fallthrough]];
    case Value::Kind::integer: return {to_toml(value), value.where()};
    default: value.refuse_as_not("a number, or a formula in quotes");
  }
}

Formula as_formula_or_vector(const Value& value) {
  if (value.kind != Value::Kind::list) return as_formula(value);
  if (value.children.empty() || value.children.size() > 3) {
    value.refuse_as_not("one to three components");
  }
  std::vector<std::string> components;
  components.reserve(value.children.size());
  for (const Value& item : value.children) components.push_back(as_formula(item).text);
  return {fmt::format("[{}]", fmt::join(components, ", ")), value.where()};
}

double as_number(const Value& value, const std::vector<NamedFormula>& names) {
  if (value.kind == Value::Kind::integer) return static_cast<double>(value.integer);
  if (value.kind == Value::Kind::real && std::isfinite(value.real)) return value.real;
  return evaluate_constant(as_formula(value), names);
}

double as_positive(const Value& value, const std::vector<NamedFormula>& names) {
  const double number = as_number(value, names);
  if (number > 0) return number;
  value.refuse("expected a number above 0, but found " + shown_with_result(value, number) + '.');
}

std::int64_t as_whole(const Value& value, const std::vector<NamedFormula>& names,
                      std::int64_t least, std::int64_t most) {
  const double number = as_number(value, names);
  const double nearest = std::round(number);
  // A formula such as "length/0.1" may miss a whole number by rounding.
  if (std::abs(number - nearest) <= 1e-14 * std::abs(number)) {
    const bool typed_whole = value.kind == Value::Kind::integer;
    if (typed_whole || std::abs(nearest) < 0x1p63) {
      const std::int64_t whole = typed_whole ? value.integer : static_cast<std::int64_t>(nearest);
      if (whole >= least && whole <= most) return whole;
    }
  }
  value.refuse(fmt::format("expected a whole number from {} to {}, but found {}.", least, most,
                           shown_with_result(value, number)));
}

bool is_auto(const Value& value) {
  return value.kind == Value::Kind::text && lower_case(value.text) == "auto";
}

bool means_off(const Value& value) {
  switch (value.kind) {
    case Value::Kind::boolean: return !value.boolean;
    case Value::Kind::table: return value.children.empty();
    case Value::Kind::text: {
      const std::string word = lower_case(trimmed(value.text));
      return word == "none" || word == "off" || word == "false";
    }
    default: return false;
  }
}

const Value* find_unless_off(const Value& table, std::string_view entry) {
  const Value* value = table.find(entry);
  return value != nullptr && !means_off(*value) ? value : nullptr;
}

bool as_switch(const Value& value) {
  if (means_off(value)) return false;
  const std::string word = lower_case(trimmed(value.text));
  if (!value.boolean && word != "on" && word != "true") value.refuse_as_not("true or false");
  return true;
}

std::vector<Value> as_list(const Value& value) {
  return value.kind == Value::Kind::list ? value.children : std::vector{value};
}

std::vector<Value> as_per_axis(const Value& value, std::size_t axes) {
  std::vector<Value> items = as_list(value);
  if (value.kind != Value::Kind::list) items.resize(axes, value);
  if (items.size() != axes) {
    value.refuse(fmt::format("found {} value{}, but mesh.shape has {}. Give one for each axis.",
                             items.size(), items.size() == 1 ? "" : "s", axes));
  }
  return items;
}

}  // namespace meshwave::detail
