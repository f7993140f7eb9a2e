#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <system_error>

#include <fmt/format.h>

#include <meshwave/io/checksum.hpp>
#include <meshwave/io/input/input_changes.hpp>
#include <meshwave/io/input/toml_parser.hpp>
#include <meshwave/io/text.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {
namespace {

constexpr std::array keys_that_may_change{
    "time.end",      "time.stop_when",      "execution",      "mesh.check",
    "checkpoint",    "output.directory",    "output.every",   "output.diagnostics_every",
    "output.images", "scft.max_iterations", "scft.tolerance", "scft.memory",
    "scft.accuracy"};
/// Their order is that of arrays or columns.
constexpr std::array ordered_tables{"fields", "diagnostics", "scft.monomers", "scft.sweep.to"};
/// Their values are choices, typed in any case.
constexpr std::array choice_names{"boundary",  "type",    "method", "constraint",
                                  "precision", "dealias", "phase",  "lattice",
                                  "model",     "norm",    "normal", "phases"};

bool may_change(const Value& entry) {
  return std::ranges::count(keys_that_may_change, entry.key) > 0;
}

bool names_file(const Value& value) {
  return value.kind == Value::Kind::text && value.name == "file" &&
         (value.key.starts_with("fields.") || value.key.starts_with("scft."));
}

/// A start that is now refused without them needs these keys to go on. Its checksum covers them.
bool may_be_added(const Value& entry) {
  return entry.key.ends_with(".initial.fit") || entry.key.ends_with(".initial.axes");
}

/// The same for all ways to type one value.
std::string meaning_of(const Value& value) {
  if (names_file(value)) return "a file";
  if (value.kind == Value::Kind::integer) return fmt::format("{}", value.integer);
  if (value.kind == Value::Kind::real) return fmt::format("{}", value.real);
  std::string text = value.kind == Value::Kind::text ? value.text : to_toml(value);
  std::erase_if(text, [](char c) { return c == ' ' || c == '\t' || c == '\n'; });
  const bool is_choice = !value.key.starts_with("parameters.") &&
                         !value.key.starts_with("define.") &&
                         !value.key.starts_with("diagnostics.") &&
                         std::ranges::any_of(choice_names, [&](const char* name) {
                           return value.key.ends_with(std::string(".") + name);
                         });
  return is_choice ? lower_case(text) : text;
}

std::optional<std::string> first_change(const Value* now, const Value* was);

std::optional<std::string> first_change_of_entries(const Value& now, const Value& was) {
  for (const Value* table : {&now, &was}) {
    for (const Value& entry : table->children) {
      if (may_change(entry) || (table == &was && now.find(entry.name) != nullptr)) continue;
      if (may_be_added(entry) && was.find(entry.name) == nullptr) continue;
      if (auto change = first_change(now.find(entry.name), was.find(entry.name))) return change;
    }
  }
  if (std::ranges::count(ordered_tables, now.key) > 0 &&
      !std::ranges::equal(now.children, was.children, {}, &Value::name, &Value::name)) {
    return fmt::format("the entries of {} were in another order", now.key);
  }
  return std::nullopt;
}

/// Either may be null, for a key that is not given.
std::optional<std::string> first_change(const Value* now, const Value* was) {
  const auto is = [](const Value* value, Value::Kind kind) {
    return value != nullptr && value->kind == kind;
  };
  if ((now == nullptr || is(now, Value::Kind::table)) &&
      (was == nullptr || is(was, Value::Kind::table))) {
    const Value empty;
    return first_change_of_entries(now != nullptr ? *now : empty, was != nullptr ? *was : empty);
  }
  const auto items = [&](const Value* value) {
    return value == nullptr               ? std::vector<Value>()
           : is(value, Value::Kind::list) ? value->children
                                          : std::vector{*value};
  };
  const auto is_same = [&](const Value& a, const Value& b) {
    const bool is_plain = a.children.empty() && b.children.empty();
    if (is_plain) return meaning_of(a) == meaning_of(b);
    return a.kind == b.kind && !first_change(&a, &b);
  };
  if (now != nullptr && was != nullptr && std::ranges::equal(items(now), items(was), is_same)) {
    return std::nullopt;
  }
  const auto shown = [](const Value* value) {
    return value != nullptr ? to_toml(*value) : "not given";
  };
  return fmt::format("{} was {}, and is now {}", (now != nullptr ? now : was)->key, shown(was),
                     shown(now));
}

bool are_other_files(const std::filesystem::path& now, const std::filesystem::path& was) {
  if (now == was) return false;
  std::error_code unreachable;
  if (is_regular_file(now, unreachable) && is_regular_file(was, unreachable))
    return checksum_of(now, {}) != checksum_of(was, {});
  return now.filename() != was.filename();
}

std::optional<std::string> first_change_of_file(const Value& now, const Value& was) {
  if (names_file(now) && are_other_files(now.text, was.text))
    return fmt::format("{} was {}, and is now {}", now.key, to_toml(was), to_toml(now));
  for (const Value& entry : now.children) {
    const Value* earlier = now.kind == Value::Kind::table ? was.find(entry.name) : nullptr;
    if (earlier == nullptr) continue;
    if (auto change = first_change_of_file(entry, *earlier)) return change;
  }
  return std::nullopt;
}

void refuse_any(const std::optional<std::string>& change, const std::filesystem::path& source) {
  if (!change) return;
  throw InputError(fmt::format(
      "{}: this run cannot be resumed with another problem: {}. Undo that change, or start a new "
      "run in another folder, from this one's fields if you like.",
      source.string(), *change));
}

}  // namespace

void require_same_problem(std::string_view text, std::string_view earlier_text,
                          const std::filesystem::path& source) {
  const Value now = parse_toml(text, "the input");
  const Value was = parse_toml(earlier_text, source.string());
  refuse_any(first_change(&now, &was), source);
}

void require_same_files(std::string_view text, std::string_view earlier_text,
                        const std::filesystem::path& source) {
  refuse_any(first_change_of_file(parse_toml(text, "the input"),
                                  parse_toml(earlier_text, source.string())),
             source);
}

}  // namespace meshwave::detail
