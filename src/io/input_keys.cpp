#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <meshwave/io/input_keys.hpp>
#include <meshwave/io/text.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/suggestion.hpp>

namespace meshwave::detail {
namespace {

enum class Support {
  full,
  only_off,  ///< reserved, but may be false, "none" or an empty table
  none,      ///< reserved
};

struct Key {
  /// "*" stands for any name of the user's.
  std::string name;
  /// Empty unless the key is a section.
  std::vector<Key> entries{};
  Support support = Support::full;
  /// What a reserved key would ask for.
  std::string_view feature{};
};

Key reserved(std::string name, std::string_view feature, Support support = Support::only_off) {
  return {.name = std::move(name), .support = support, .feature = feature};
}

const Key& input_format() {
  static const Key field{"*",
                         {{"type"},
                          {"initial"},
                          {"rhs"},
                          reserved("stiff", "choosing the stiff part", Support::none),
                          reserved("boundary", "a wall condition"),
                          reserved("noise", "noise in an equation"),
                          reserved("constraint", "a constraint"),
                          reserved("after_step", "changing a field after each step")}};
  static const Key root{"",
                        {{"mesh", {{"shape"}, {"length"}, {"origin"}, {"boundary"}}},
                         {"parameters", {{"*"}}},
                         {"fields", {field}},
                         {"define", {{"*"}}},
                         {"time",
                          {{"start"},
                           {"end"},
                           {"step"},
                           {"method"},
                           reserved("tolerance", "error-controlled stepping"),
                           reserved("stop_when", "stopping on a condition")}},
                         {"diagnostics", {{"*"}}},
                         {"numerics", {{"precision"}, {"seed"}, {"dealias"}}},
                         {"execution", {{"device"}, {"threads"}, {"block"}}},
                         {"output",
                          {{"directory"},
                           {"every"},
                           {"diagnostics_every"},
                           {"fields"},
                           reserved("images", "drawing pictures"),
                           reserved("spectra", "writing spectra")}},
                         reserved("operators", "defining operators"),
                         reserved("checkpoint", "checkpointing"),
                         reserved("scft", "self-consistent field theory", Support::none)}};
  return root;
}

/// What other programs call our keys.
constexpr std::pair<std::string_view, std::string_view> synonyms[] = {
    {"dt", "time.step"},      {"timestep", "time.step"}, {"t_end", "time.end"},
    {"stop", "time.end"},     {"scheme", "time.method"}, {"points", "mesh.shape"},
    {"n", "mesh.shape"},      {"grid", "mesh"},          {"domain", "mesh"},
    {"params", "parameters"}, {"definitions", "define"}, {"constants", "parameters"},
    {"equations", "fields"}};

const Key* find_key(const Key& section, std::string_view name) {
  const auto found = std::ranges::find_if(
      section.entries, [&](const Key& key) { return key.name == name || key.name == "*"; });
  return found != section.entries.end() ? &*found : nullptr;
}

/// The dotted key that `name` has in some other section or under some other name, or nothing.
std::string key_elsewhere(const std::string& name) {
  for (const Key& section : input_format().entries) {
    const Key* key = find_key(section, name);
    if (key != nullptr && key->name == name) return section.name + '.' + name;
  }
  for (const auto& [synonym, key] : synonyms) {
    if (synonym == lower_case(name)) return std::string(key);
  }
  return "";
}

std::string advice_for_unknown(const Value& entry, const Value& table, const Key& section) {
  if (const std::string meant = key_elsewhere(entry.name); !meant.empty()) {
    return fmt::format(" Did you mean \"{}\"?", meant);
  }
  std::vector<std::string> all;
  std::vector<std::string> available;
  for (const Key& key : section.entries) {
    all.push_back(key.name);
    if (key.support == Support::full) available.push_back(key.name);
  }
  if (std::string respelling = did_you_mean(entry.name, all); !respelling.empty()) {
    return respelling.insert(respelling.find('"') + 1, table.key_of(""));
  }
  return fmt::format(" The {} are {}.",
                     table.key.empty() ? "sections" : "keys of [" + table.key + ']',
                     fmt::join(available, ", "));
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

void check_section(const Value& table, const Key& section) {
  if (table.kind != Value::Kind::table) {
    table.refuse_as_not(section.name == "*" ? "a section such as [fields.c], which names the field"
                                            : "a section, [" + table.key + ']');
  }
  for (const Value& entry : table.children) {
    const Key* key = find_key(section, entry.name);
    if (key == nullptr) {
      throw InputError(fmt::format("{}: unknown key \"{}\".{}", entry.origin, entry.key,
                                   advice_for_unknown(entry, table, section)));
    }
    if (key->support == Support::none || (key->support == Support::only_off && !means_off(entry))) {
      refuse_unavailable(entry, key->feature, "Remove the key.");
    }
    if (!key->entries.empty()) check_section(entry, *key);
  }
}

}  // namespace

void check_keys(const Value& root) { check_section(root, input_format()); }

void refuse_unavailable(const Value& value, std::string_view feature, std::string_view advice) {
  value.refuse(fmt::format("{} is not available in this version. {}", feature, advice));
}

}  // namespace meshwave::detail
