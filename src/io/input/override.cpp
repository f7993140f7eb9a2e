#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include <fmt/format.h>

#include <meshwave/io/input/override.hpp>
#include <meshwave/io/input/toml_parser.hpp>
#include <meshwave/io/text.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/support/suggestion.hpp>

namespace meshwave::detail {
namespace {

/// The entry that `key = value` makes in the root table, if that is TOML.
std::optional<Value> parse_entry(std::string_view key, std::string_view value) {
  try {
    Value root = parse_toml(fmt::format("{} = {}", key, value), "");
    if (root.children.size() != 1) return std::nullopt;
    return std::move(root.children.front());
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::vector<std::string> key_parts(const Override& change) {
  const std::optional<Value> entry = parse_entry(change.key, "0");
  if (!entry) {
    throw InputError(fmt::format("{}: \"{}\" is not a key. Write a dotted one, such as time.end.{}",
                                 change.origin, change.key, advice_on_lookalikes(change.key)));
  }
  std::vector<std::string> parts;
  for (const Value* part = &*entry;; part = &part->children.front()) {
    parts.push_back(part->name);
    if (part->children.empty()) return parts;
  }
}

std::vector<std::string_view> split_outside_brackets(std::string_view items) {
  std::vector<std::string_view> parts;
  int depth = 0;
  std::size_t first = 0;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (items[i] == '(' || items[i] == '[') ++depth;
    if (items[i] == ')' || items[i] == ']') --depth;
    if (items[i] == ',' && depth == 0) {
      parts.push_back(items.substr(first, i - first));
      first = i + 1;
    }
  }
  parts.push_back(items.substr(first));
  return parts;
}

/// A shell strips the quotes from ["2*pi", 1], so the items of a list may be bare too.
Value parse_loosely(std::string_view text, const std::string& origin, int depth = 0) {
  if (depth > deepest_toml) {
    throw InputError(fmt::format("{}: lists are nested over {} deep.", origin, deepest_toml));
  }
  text = trimmed(text);
  if (std::optional<Value> value = parse_entry("value", text)) return std::move(*value);
  if (text.starts_with('[') && text.ends_with(']')) {
    Value list{.kind = Value::Kind::list};
    for (const std::string_view item : split_outside_brackets(text.substr(1, text.size() - 2))) {
      list.children.push_back(parse_loosely(item, origin, depth + 1));
    }
    return list;
  }
  if (text.empty()) throw InputError(origin + ": a value is missing.");
  if (text.find_first_of("[{\"'") == 0) {
    throw InputError(fmt::format(
        "{}: cannot read the value {}. Close its brackets and quotes, and put the whole argument "
        "in single quotes to keep it from the shell.",
        origin, text));
  }
  // They would become part of a folder's name, and the shell has not kept the words together.
  if (text.starts_with("“") || text.starts_with("„") || text.starts_with("‘")) {
    throw InputError(
        fmt::format("{}: cannot read the value {}.{}", origin, text, advice_on_lookalikes(text)));
  }
  return {.kind = Value::Kind::text, .text = std::string(text)};
}

void set_origin(Value& value, const std::string& key, const std::string& origin) {
  value.key = key;
  value.origin = origin;
  value.from_argument = true;
  for (Value& child : value.children) {
    set_origin(child, value.kind == Value::Kind::table ? value.key_of(child.name) : key, origin);
  }
}

bool is_list_of_sections(const Value& value) {
  return value.kind == Value::Kind::list && !value.children.empty() &&
         value.children.front().kind == Value::Kind::table;
}

Value& numbered_section(Value& list, const std::string& number, const std::string& origin) {
  for (std::size_t i = 0; i < list.children.size(); ++i) {
    if (number == std::to_string(i)) return list.children[i];
  }
  throw InputError(
      fmt::format("{0}: \"{1}\" is a list. Follow it with a number from 0 to {2}, as in {1}.0.",
                  origin, list.key, list.children.size() - 1));
}

Value& find_or_add(Value& table, const std::string& name, const std::string& origin) {
  if (is_list_of_sections(table)) return numbered_section(table, name, origin);
  if (table.kind != Value::Kind::table) {
    throw InputError(fmt::format("{}: \"{}\" is one value, with no keys inside. Set it as a whole.",
                                 origin, table.key));
  }
  if (Value* entry = table.find(name)) return *entry;
  Value& entry = table.children.emplace_back(Value{.name = name});
  set_origin(entry, table.key_of(name), origin);
  return entry;
}

std::string comments_within(const Value& value) {
  std::string comments = value.comments;
  for (const Value& child : value.children) comments += comments_within(child);
  return comments;
}

void apply_override(Value& root, const Override& change) {
  Value* target = &root;
  for (const std::string& part : key_parts(change)) {
    target = &find_or_add(*target, part, change.origin);
  }
  Value value = parse_loosely(change.value, change.origin);
  value.name = target->name;
  value.comments = comments_within(*target);
  set_origin(value, target->key, change.origin);
  *target = std::move(value);
}

bool is_part_of_name(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         static_cast<unsigned char>(c) >= 0x80;
}

bool mentions(const Value& value, const std::string& name) {
  const std::string text = ' ' + value.text + ' ';
  for (std::size_t at = text.find(name, 1); at < text.size() - name.size();
       at = text.find(name, at + 1)) {
    if (!is_part_of_name(text[at - 1]) && !is_part_of_name(text[at + name.size()])) return true;
  }
  return std::ranges::any_of(value.children, [&](const Value& v) { return mentions(v, name); });
}

std::vector<const Value*> named_formulas_in(const Value& root) {
  std::vector<const Value*> entries;
  for (const char* section : {"parameters", "define"}) {
    const Value* table = root.find(section);
    if (table == nullptr || table->kind != Value::Kind::table) continue;
    for (const Value& entry : table->children) entries.push_back(&entry);
  }
  return entries;
}

}  // namespace

Override Override::parse(std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) {
    throw InputError(
        fmt::format("--set {}: expected KEY=VALUE, as in --set time.end=5.", assignment));
  }
  const std::string key(trimmed(assignment.substr(0, equals)));
  return {key, std::string(assignment.substr(equals + 1)), "--set " + key};
}

void apply_overrides(Value& root, const std::vector<Override>& overrides) {
  std::vector<std::string> names_in_file;
  for (const Value* entry : named_formulas_in(root)) names_in_file.push_back(entry->name);
  const std::set<std::string> known(names_in_file.begin(), names_in_file.end());

  for (const Override& change : overrides) apply_override(root, change);

  for (const Value* entry : named_formulas_in(root)) {
    if (!known.contains(entry->name) && !mentions(root, entry->name)) {
      entry->refuse(fmt::format("the file has no \"{}\", and no formula uses it.{}", entry->name,
                                did_you_mean(entry->name, names_in_file)));
    }
  }
}

}  // namespace meshwave::detail
