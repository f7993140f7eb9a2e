#include <algorithm>
#include <iterator>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <meshwave/io/input/value.hpp>
#include <meshwave/mesh/error.hpp>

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

}  // namespace meshwave::detail
