// The types of keys, and the two walks through an input: to check its keys, and to read them.
#include <algorithm>
#include <limits>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <meshwave/io/input/schema.hpp>
#include <meshwave/mesh/support/text.hpp>

namespace meshwave::detail::schema {
namespace {

bool is_section(const Key& key) {
  return key.type.form == Form::section || key.type.form == Form::sections;
}

/// The tables of a list of sections, or else the value alone.
std::span<const Value> instances_of(const Value& value, const Key& key) {
  if (key.type.form == Form::sections && value.kind == Value::Kind::list) return value.children;
  return {&value, 1};
}

/// The dotted key that `name` has in some section within `outer`, or nothing.
std::string key_within(const Key& outer, const std::string& name) {
  for (const Key& inner : outer.type.keys) {
    if (inner.name == "*" || !is_section(inner)) continue;
    const Key* key = find_key(inner, name);
    const bool has_it = key != nullptr && key->name == name && key->refusal.empty();
    const std::string rest = has_it ? name : key_within(inner, name);
    if (!rest.empty()) return fmt::format("{}.{}", inner.name, rest);
  }
  return "";
}

/// The dotted key that `name` has under some other name or in some other section, or nothing.
std::string key_elsewhere(const std::string& name, const Format& format) {
  for (const auto& [synonym, key] : format.synonyms) {
    if (synonym == lower_case(name)) return std::string(key);
  }
  return key_within(format.root, name);
}

std::string advice_for_unknown(const std::string& name, const Value& table, const Key& row,
                               const Format& format) {
  if (const std::string meant = key_elsewhere(name, format); is_section(row) && !meant.empty()) {
    return fmt::format(" Did you mean \"{}\"?", meant);
  }
  std::vector<std::string> all;
  for (const Key& key : row.type.keys) {
    if (key.refusal.empty()) all.emplace_back(key.name);
  }
  if (std::string respelling = did_you_mean(name, all); !respelling.empty()) {
    return respelling.insert(respelling.find('"') + 1, table.key_of(""));
  }
  return fmt::format(" The {} are {}.",
                     table.key.empty() ? "sections" : "keys of [" + table.key + ']',
                     fmt::join(all, ", "));
}

void check_value(const Value& value, const Key& row, const Format& format) {
  if (!row.refusal.empty()) value.refuse(row.refusal);
  if (is_section(row) && value.kind != Value::Kind::table) {
    value.refuse_as_not(row.name == "*" ? "a section such as [fields.c], which names the field"
                        : row.type.form == Form::sections ? "a section, [[" + value.key + "]]"
                                                          : "a section, [" + value.key + ']');
  }
  if (row.type.keys.empty() || value.kind != Value::Kind::table) return;
  for (const Value& entry : value.children) {
    const Key* key = find_key(row, entry.name);
    if (key == nullptr) {
      throw InputError(fmt::format("{}: unknown key \"{}\".{}", entry.origin, entry.key,
                                   advice_for_unknown(entry.name, value, row, format)));
    }
    for (const Value& each : instances_of(entry, *key)) check_value(each, *key, format);
  }
}

void read_value(const Value& value, const Type& type) {
  if (type.may_be_off && means_off(value)) return;
  if (value.kind == Value::Kind::table) read_keys(value, type.keys);
  if (type.read) type.read(value);
}

/// 1e-8, and not 1e-08.
std::string short_number(double value) {
  std::string digits = fmt::format("{}", value);
  if (const std::size_t at = digits.find("e-0"); at != std::string::npos) digits.erase(at + 2, 1);
  return digits;
}

}  // namespace

Default required(std::string_view example) {
  Default none;
  none.example = example;
  none.is_required = true;
  return none;
}

Keys operator+(Keys first, const Keys& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Keys under(std::string_view topic, Keys keys) {
  for (Key& key : keys) key.topic = topic;
  return keys;
}

Key refused(std::string_view name, std::string_view refusal) {
  return {.name = name, .type = {}, .refusal = refusal};
}

Type custom(std::string name, Reader read, Form form, Keys keys) {
  return {std::move(name), std::move(read), form, std::move(keys)};
}

Type flag(bool& target) {
  return {.name = "`true` or `false`",
          .read = [&](const Value& value) { target = as_switch(value); },
          .initial = target ? "true" : "false"};
}

Type number(double& target, const NamedFormulas& names) {
  return {.name = "Number",
          .read = [&](const Value& value) { target = as_number(value, names); },
          .initial = short_number(target)};
}

Type positive(double& target, const NamedFormulas& names) {
  return {.name = "Number above 0",
          .read = [&](const Value& value) { target = as_positive(value, names); },
          .initial = short_number(target)};
}

Type whole(int& target, const NamedFormulas& names, int least, int most) {
  const auto read = [&, least, most](const Value& value) {
    target = static_cast<int>(as_whole(value, names, least, most));
  };
  const std::string end =
      most < std::numeric_limits<int>::max() ? " to " + std::to_string(most) : "";
  return {.name = fmt::format("Whole, from {}{}", least, end),
          .read = read,
          .initial = std::to_string(target)};
}

Type text(std::string& target) {
  return {"Text", [&](const Value& value) { target = as_text(value); }};
}

Type deferred(const Value*& target, std::string name, Form form) {
  return {std::move(name), [&](const Value& value) { target = &value; }, form};
}

Type or_off(Type type) {
  type.may_be_off = true;
  return type;
}

Type section(Keys keys, Reader finish) {
  return {"Section", std::move(finish), Form::section, std::move(keys)};
}

Type choice(std::vector<std::string> words, std::size_t initial,
            std::function<void(std::size_t)> choose) {
  Type type{.name = fmt::format(R"(`"{}"`)", fmt::join(words, R"("`, `")")), .form = Form::word};
  if (initial < words.size()) type.initial = '"' + words[initial] + '"';
  type.read = [words = std::move(words), choose = std::move(choose)](const Value& value) {
    choose(as_choice(value, words));
  };
  return type;
}

const Key* find_key(const Key& table, std::string_view name) {
  const auto found = std::ranges::find_if(
      table.type.keys, [&](const Key& key) { return key.name == name || key.name == "*"; });
  return found != table.type.keys.end() ? &*found : nullptr;
}

void check_keys(const Value& root, const Format& format) { check_value(root, format.root, format); }

void read_keys(const Value& table, const Keys& keys) {
  for (const Key& key : keys) {
    if (key.name == "*") {
      for (const Value& entry : table.children) read_value(entry, key.type);
    } else if (const Value* value = table.find(key.name)) {
      for (const Value& each : instances_of(*value, key)) read_value(each, key.type);
    } else if (key.otherwise.is_required && is_section(key)) {
      read_value(section_of(table, std::string(key.name)), key.type);
    } else if (key.otherwise.is_required) {
      std::string example(key.otherwise.example);
      if (const std::size_t at = example.find("NAME"); at != std::string::npos)
        example.replace(at, 4, table.name);
      table.require(key.name, example);
    }
  }
}

}  // namespace meshwave::detail::schema
