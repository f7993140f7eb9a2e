// Converts values, and writes them back as TOML.
#include <algorithm>
#include <cmath>
#include <iterator>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <meshwave/io/input/value.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/support/text.hpp>

namespace meshwave::detail {
namespace {

std::string toml_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') {
      quoted += {'\\', c};
    } else if (c == '\n') {
      quoted += "\\n";
    } else if (static_cast<unsigned char>(c) < 0x20 || c == 0x7f) {
      quoted += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      quoted += c;
    }
  }
  return quoted + '"';
}

/// Greek names are quoted too, so that any TOML reader takes the file.
std::string toml_key(const std::string& name) {
  constexpr std::string_view bare =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
  return !name.empty() && name.find_first_not_of(bare) == std::string::npos ? name
                                                                            : toml_string(name);
}

std::string toml_real(double number) {
  const std::string shortest = fmt::format("{}", number);
  const bool looks_whole = shortest.find_first_not_of("-0123456789") == std::string::npos;
  return looks_whole ? shortest + ".0" : shortest;
}

std::string toml_entry(const Value& entry) { return toml_key(entry.name) + " = " + to_toml(entry); }

std::string joined(const std::vector<Value>& values, std::string (*write)(const Value&)) {
  std::vector<std::string> parts;
  std::ranges::transform(values, std::back_inserter(parts), write);
  return fmt::format("{}", fmt::join(parts, ", "));
}

void append_table(std::string& file, const Value& table, const std::string& header) {
  std::string entries;
  for (const Value& entry : table.children) {
    if (entry.kind != Value::Kind::table) entries += entry.comments + toml_entry(entry) + '\n';
  }
  const bool has_header = !header.empty() && (!entries.empty() || table.children.empty());
  if (has_header && !file.empty()) file += '\n';
  if (!header.empty()) file += table.comments;
  if (has_header) file += fmt::format("[{}]\n", header);
  file += entries;
  for (const Value& entry : table.children) {
    if (entry.kind != Value::Kind::table) continue;
    append_table(file, entry, (header.empty() ? "" : header + '.') + toml_key(entry.name));
  }
}

/// The value, and for a formula also what it came to.
std::string shown_with_result(const Value& value, double result) {
  const std::string typed = to_toml(value);
  return value.kind == Value::Kind::text ? fmt::format("{} = {}", typed, result) : typed;
}

}  // namespace

const Value* Value::find(std::string_view entry) const {
  const auto found = std::ranges::find(children, entry, &Value::name);
  return found != children.end() ? &*found : nullptr;
}

Value* Value::find(std::string_view entry) {
  const auto found = std::ranges::find(children, entry, &Value::name);
  return found != children.end() ? &*found : nullptr;
}

const Value& Value::require(std::string_view entry, std::string_view example) const {
  if (const Value* found = find(entry)) return *found;
  throw InputError(fmt::format("{}: \"{}\" is missing. Add a line such as {} = {} under [{}].",
                               origin, key_of(entry), entry, example, key));
}

std::string Value::key_of(std::string_view entry) const {
  return fmt::format("{}{}{}", key, key.empty() ? "" : ".", entry);
}

std::string Value::where() const {
  return from_argument || key.empty() ? origin : origin + ": " + key;
}

void Value::refuse(std::string_view reason) const {
  throw InputError(fmt::format("{}: {}", where(), reason));
}

void Value::refuse_as_not(std::string_view expected) const {
  refuse(fmt::format("expected {}, but found {}.", expected,
                     kind == Kind::table ? "a table" : to_toml(*this)));
}

Value section_of(const Value& table, const std::string& name) {
  if (const Value* section = table.find(name)) return *section;
  return {.name = name, .key = table.key_of(name), .origin = table.origin};
}

std::string to_toml(const Value& value) {
  switch (value.kind) {
    case Value::Kind::table: return '{' + joined(value.children, toml_entry) + '}';
    case Value::Kind::list: return '[' + joined(value.children, to_toml) + ']';
    case Value::Kind::text: return toml_string(value.text);
    case Value::Kind::integer: return std::to_string(value.integer);
    case Value::Kind::real: return toml_real(value.real);
    case Value::Kind::boolean: break;
  }
  return value.boolean ? "true" : "false";
}

std::string to_toml_file(const Value& root) {
  std::string file;
  append_table(file, root, "");
  return root.comments + file;
}

std::string as_text(const Value& value) {
  if (value.kind != Value::Kind::text || trimmed(value.text).empty()) {
    value.refuse_as_not("text in quotes");
  }
  return value.text;
}

std::size_t as_choice(const Value& value, const std::vector<std::string>& choices) {
  const std::string word = lower_case(trimmed(value.text));
  const auto found = std::ranges::find(choices, word);
  if (found != choices.end()) return found - choices.begin();
  value.refuse(fmt::format("{} is not one of \"{}\".{}{}", to_toml(value),
                           fmt::join(choices, "\", \""), did_you_mean(word, choices),
                           advice_on_lookalikes(word)));
}

Formula as_formula(const Value& value) {
  switch (value.kind) {
    case Value::Kind::text: return {value.text, value.where(), value.indices};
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
  for (const Value& item : value.children) components.push_back(as_formula_or_vector(item).text);
  return {fmt::format("[{}]", fmt::join(components, ", ")), value.where(), value.indices};
}

double as_number(const Value& value, const NamedFormulas& names) {
  if (value.kind == Value::Kind::integer) return static_cast<double>(value.integer);
  if (value.kind == Value::Kind::real && std::isfinite(value.real)) return value.real;
  return evaluate_constant(as_formula(value), names);
}

double as_positive(const Value& value, const NamedFormulas& names) {
  const double number = as_number(value, names);
  if (number > 0) return number;
  value.refuse("expected a number above 0, but found " + shown_with_result(value, number) + '.');
}

std::int64_t as_whole(const Value& value, const NamedFormulas& names, std::int64_t least,
                      std::int64_t most) {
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
