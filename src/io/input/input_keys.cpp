#include <algorithm>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <meshwave/io/input/conversions.hpp>
#include <meshwave/io/input/input_keys.hpp>
#include <meshwave/io/text.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/support/suggestion.hpp>

namespace meshwave::detail {
namespace {

const InputKey* find_key(const InputKey& section, std::string_view name) {
  const auto found = std::ranges::find_if(
      section.entries, [&](const InputKey& key) { return key.name == name || key.name == "*"; });
  return found != section.entries.end() ? &*found : nullptr;
}

/// The dotted key that `name` has in some section within `section`, or nothing.
std::string key_within(const InputKey& section, const std::string& name) {
  for (const InputKey& inner : section.entries) {
    if (inner.name == "*") continue;
    const InputKey* key = find_key(inner, name);
    if (key != nullptr && key->name == name && key->refusal.empty()) {
      return inner.name + '.' + name;
    }
    if (const std::string rest = key_within(inner, name); !rest.empty()) {
      return inner.name + '.' + rest;
    }
  }
  return "";
}

/// The dotted key that `name` has under some other name or in some other section, or nothing.
std::string key_elsewhere(const std::string& name, const InputFormat& format) {
  for (const auto& [synonym, key] : format.synonyms) {
    if (synonym == lower_case(name)) return std::string(key);
  }
  return key_within(format.root, name);
}

std::string advice_for_unknown(const Value& entry, const Value& table, const InputKey& section,
                               const InputFormat& format) {
  if (const std::string meant = key_elsewhere(entry.name, format); !meant.empty()) {
    return fmt::format(" Did you mean \"{}\"?", meant);
  }
  std::vector<std::string> all;
  for (const InputKey& key : section.entries) {
    if (key.refusal.empty()) all.push_back(key.name);
  }
  if (std::string respelling = did_you_mean(entry.name, all); !respelling.empty()) {
    return respelling.insert(respelling.find('"') + 1, table.key_of(""));
  }
  return fmt::format(" The {} are {}.",
                     table.key.empty() ? "sections" : "keys of [" + table.key + ']',
                     fmt::join(all, ", "));
}

void check_section(const Value& table, const InputKey& section, const InputFormat& format) {
  if (table.kind != Value::Kind::table) {
    table.refuse_as_not(section.name == "*" ? "a section such as [fields.c], which names the field"
                        : section.repeats   ? "a section, [[" + table.key + "]]"
                                            : "a section, [" + table.key + ']');
  }
  for (const Value& entry : table.children) {
    const InputKey* key = find_key(section, entry.name);
    if (key == nullptr) {
      throw InputError(fmt::format("{}: unknown key \"{}\".{}", entry.origin, entry.key,
                                   advice_for_unknown(entry, table, section, format)));
    }
    if (!key->refusal.empty()) entry.refuse(key->refusal);
    if (key->entries.empty()) continue;
    for (const Value& each : key->repeats ? as_list(entry) : std::vector{entry}) {
      check_section(each, *key, format);
    }
  }
}

}  // namespace

const InputFormat& pde_format() {
  static const InputKey field{"*",
                              {{"type"},
                               {"initial"},
                               {"rhs"},
                               {"stiff"},
                               {"boundary"},
                               {"noise"},
                               {"constraint"},
                               {"after_step"}}};
  constexpr std::string_view not_curved =
      "the domain is a box in Cartesian coordinates, and cannot be curved. Put the shape in a box, "
      "and add a term that damps the field outside it, such as -100*u*(x^2 + y^2 > 1).";
  static const InputKey root{
      "",
      {{"mesh",
        {{"shape"},
         {"length"},
         {"origin"},
         {"boundary"},
         {"check"},
         foreign_key("geometry", not_curved),
         foreign_key("radius", not_curved),
         foreign_key("coordinates", not_curved),
         foreign_key("domain", not_curved),
         foreign_key("mask", not_curved)}},
       {"parameters", {{"*"}}},
       {"fields", {field}},
       {"define", {{"*"}}},
       {"time", {{"start"}, {"end"}, {"step"}, {"method"}, {"tolerance"}, {"stop_when"}}},
       {"diagnostics", {{"*"}}},
       {"numerics", {{"precision"}, {"seed"}, {"dealias"}}},
       {"execution", {{"device"}, {"threads"}, {"block"}}},
       {"output",
        {{"directory"}, {"every"}, {"diagnostics_every"}, {"fields"}, {"images"}, {"spectra"}}},
       {"operators", {{"*"}}},
       {"checkpoint", {{"every"}, {"wall_limit"}}},
       {"scft"}}};
  static const InputFormat format{root,
                                  {{"dt", "time.step"},
                                   {"timestep", "time.step"},
                                   {"t_end", "time.end"},
                                   {"stop", "time.end"},
                                   {"rtol", "time.tolerance"},
                                   {"scheme", "time.method"},
                                   {"points", "mesh.shape"},
                                   {"n", "mesh.shape"},
                                   {"grid", "mesh"},
                                   {"domain", "mesh"},
                                   {"params", "parameters"},
                                   {"definitions", "define"},
                                   {"constants", "parameters"},
                                   {"equations", "fields"}}};
  return format;
}

void check_keys(const Value& root, const InputFormat& format) {
  check_section(root, format.root, format);
}

}  // namespace meshwave::detail
