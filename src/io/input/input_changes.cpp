// Compares two inputs key by key, as the row of each allows.
#include <algorithm>
#include <optional>
#include <string>
#include <system_error>

#include <fmt/format.h>

#include <meshwave/io/checksum.hpp>
#include <meshwave/io/input/input.hpp>
#include <meshwave/io/input/input_changes.hpp>
#include <meshwave/io/input/scft_input.hpp>
#include <meshwave/io/text.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {
namespace {

using schema::Form;
using schema::Key;
using schema::Resume;

const Key& root_row(const Value& root) {
  return (root.find("scft") != nullptr ? scft_format() : pde_format()).root;
}

/// The entries of a value such as {y = "neumann"} have no rows of their own, and share its row.
const Key& row_of(const Value& entry, const Key& table) {
  const Key* row = find_key(table, entry.name);
  return row != nullptr ? *row : table;
}

bool names_file(const Value& value, const Key& row) {
  return value.kind == Value::Kind::text && row.type.form == Form::file;
}

/// The same for all ways to type one value.
std::string meaning_of(const Value& value, const Key& row) {
  if (names_file(value, row)) return "a file";
  if (value.kind == Value::Kind::integer) return fmt::format("{}", value.integer);
  if (value.kind == Value::Kind::real) return fmt::format("{}", value.real);
  std::string text = value.kind == Value::Kind::text ? value.text : to_toml(value);
  std::erase_if(text, [](char c) { return c == ' ' || c == '\t' || c == '\n'; });
  return row.type.form == Form::word ? lower_case(text) : text;
}

std::optional<std::string> first_change(const Value* now, const Value* was, const Key& row);

std::optional<std::string> first_change_of_entries(const Value& now, const Value& was,
                                                   const Key& row) {
  for (const Value* table : {&now, &was}) {
    for (const Value& entry : table->children) {
      const Key& inner = row_of(entry, row);
      const Value* earlier = was.find(entry.name);
      if (inner.resume == Resume::may_change) continue;
      if (inner.resume == Resume::may_be_added && earlier == nullptr) continue;
      if (table == &was && now.find(entry.name) != nullptr) continue;
      if (auto change = first_change(now.find(entry.name), earlier, inner)) return change;
    }
  }
  if (row.resume == Resume::same_order &&
      !std::ranges::equal(now.children, was.children, {}, &Value::name, &Value::name)) {
    return fmt::format("the entries of {} were in another order", now.key);
  }
  return std::nullopt;
}

/// Either may be null, for a key that is not given.
std::optional<std::string> first_change(const Value* now, const Value* was, const Key& row) {
  const auto is = [](const Value* value, Value::Kind kind) {
    return value != nullptr && value->kind == kind;
  };
  if ((now == nullptr || is(now, Value::Kind::table)) &&
      (was == nullptr || is(was, Value::Kind::table))) {
    const Value empty;
    return first_change_of_entries(now != nullptr ? *now : empty, was != nullptr ? *was : empty,
                                   row);
  }
  const auto items = [&](const Value* value) {
    return value == nullptr               ? std::vector<Value>()
           : is(value, Value::Kind::list) ? value->children
                                          : std::vector{*value};
  };
  const auto is_same = [&](const Value& a, const Value& b) {
    const bool is_plain = a.children.empty() && b.children.empty();
    if (is_plain) return meaning_of(a, row) == meaning_of(b, row);
    return a.kind == b.kind && !first_change(&a, &b, row);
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

std::optional<std::string> first_change_of_file(const Value& now, const Value& was,
                                                const Key& row) {
  if (names_file(now, row) && are_other_files(now.text, was.text))
    return fmt::format("{} was {}, and is now {}", now.key, to_toml(was), to_toml(now));
  for (const Value& entry : now.children) {
    const Value* earlier = now.kind == Value::Kind::table ? was.find(entry.name) : nullptr;
    if (earlier == nullptr) continue;
    if (auto change = first_change_of_file(entry, *earlier, row_of(entry, row))) return change;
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
  refuse_any(first_change(&now, &was, root_row(now)), source);
}

void require_same_files(std::string_view text, std::string_view earlier_text,
                        const std::filesystem::path& source) {
  const Value now = parse_toml(text, "the input");
  const Value was = parse_toml(earlier_text, source.string());
  refuse_any(first_change_of_file(now, was, root_row(now)), source);
}

}  // namespace meshwave::detail
