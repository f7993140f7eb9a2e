// The only file that sees toml++, which is slow to compile.
#define TOML_HEADER_ONLY 1
#define TOML_ENABLE_FORMATTERS 0
#define TOML_ENABLE_UNRELEASED_FEATURES 1

#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <toml++/toml.h>

#include <meshwave/io/text.hpp>
#include <meshwave/io/toml_parser.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {
namespace {

void fill_from(const toml::node& node, Value& value, const std::string& file_name);

std::string line_in(const std::string& file_name, const toml::source_region& region) {
  return fmt::format("{}:{}", file_name, region.begin.line);
}

void fill_table(const toml::table& table, Value& value, const std::string& file_name) {
  // toml++ sorts by name, but fields and diagnostics keep the order of the file.
  std::vector<std::pair<const toml::key*, const toml::node*>> entries;
  for (const auto& [key, node] : table) entries.emplace_back(&key, &node);
  std::ranges::sort(entries, [](const auto& a, const auto& b) {
    return a.first->source().begin < b.first->source().begin;
  });

  for (const auto& [key, node] : entries) {
    Value entry{.name = std::string(key->str()),
                .key = value.key_of(key->str()),
                .origin = line_in(file_name, key->source())};
    fill_from(*node, entry, file_name);
    value.children.push_back(std::move(entry));
  }
}

void fill_from(const toml::node& node, Value& value, const std::string& file_name) {
  if (const auto* table = node.as_table()) {
    fill_table(*table, value, file_name);
  } else if (const auto* list = node.as_array()) {
    value.kind = Value::Kind::list;
    for (const toml::node& item : *list) {
      value.children.push_back({.key = value.key, .origin = line_in(file_name, item.source())});
      fill_from(item, value.children.back(), file_name);
    }
  } else if (const auto* text = node.as_string()) {
    value.kind = Value::Kind::text;
    value.text = text->get();
  } else if (const auto* integer = node.as_integer()) {
    value.kind = Value::Kind::integer;
    value.integer = integer->get();
  } else if (const auto* real = node.as_floating_point()) {
    value.kind = Value::Kind::real;
    value.real = real->get();
  } else if (const auto* boolean = node.as_boolean()) {
    value.kind = Value::Kind::boolean;
    value.boolean = boolean->get();
  } else {
    value.refuse("no key takes a date or a time of day. Put it in quotes if it is meant as text.");
  }
}

std::string_view numbered_line(std::string_view text, std::size_t number) {
  for (; number > 1; --number) {
    const std::size_t end = text.find('\n');
    if (end == std::string_view::npos) return {};
    text.remove_prefix(end + 1);
  }
  return trimmed(text.substr(0, text.find('\n')));
}

/// What the author of a line that is not TOML probably has to change, or nothing.
std::string_view likely_fix(std::string_view line, std::string_view complaint) {
  const auto holds = [&](std::string_view part) { return line.find(part) != std::string::npos; };
  if (complaint.find("redefine") != std::string::npos) return "Give each key and section once.";
  if (complaint.find("utf-8") != std::string::npos) return "Save the file as UTF-8.";

  line = line.substr(0, line.find('#'));
  if (holds("“") || holds("”") || holds("‘") || holds("’")) {
    return "Replace the curly quotes by straight ones (\").";
  }
  if (holds("−") || holds("–")) return "Replace the long dash by a plain minus (-).";
  if (holds("\u00a0")) return "Replace the no-break space by a plain one.";
  if (!holds("=")) return line.starts_with('[') ? "" : "Write key = value, or # before a comment.";

  const std::string_view value = trimmed(line.substr(line.find('=') + 1));
  if (value.empty()) return "Write a value after the equals sign.";
  if (std::ranges::count(value, '"') % 2 != 0) return "Close the quotes on the same line.";
  if (holds("\\")) return "Write / for \\, or use 'single quotes'.";
  if (value.find_first_not_of("0123456789+-eE.,") == std::string::npos) {
    return "Write a number as 0.5 or 5e-1, with digits on both sides of a point, and a list as "
           "[1, 2].";
  }
  return holds("\"") ? "" : "Put formulas and words in quotes, as in \"2*pi\".";
}

}  // namespace

Value parse_toml(std::string_view text, const std::string& file_name) {
  try {
    Value root{.origin = file_name};
    fill_table(toml::parse(text), root, file_name);
    return root;
  } catch (const toml::parse_error& error) {
    const std::string_view line = numbered_line(text, error.source().begin.line);
    std::string message = fmt::format("{}: not valid TOML. {}.", line_in(file_name, error.source()),
                                      error.description());
    for (const std::string_view more : {line, likely_fix(line, error.description())}) {
      if (!more.empty()) message += fmt::format("\n    {}", more.substr(0, 200));
    }
    throw InputError(message);
  }
}

}  // namespace meshwave::detail
