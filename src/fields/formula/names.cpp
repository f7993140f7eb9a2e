// Checks and keeps the names that a user has given.

#include <algorithm>
#include <functional>
#include <numeric>

#include <fmt/core.h>

#include <meshwave/fields/formula/builtins.hpp>
#include <meshwave/fields/formula/names.hpp>
#include <meshwave/fields/formula/parser.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {

int count_of(const Names::Shape& shape) {
  return std::reduce(shape.begin(), shape.end(), 1, std::multiplies());
}

const char* kind_of(const Names::Shape& shape) {
  return std::array{"a scalar", "a vector", "a tensor"}.at(shape.size());
}

std::string component_letters(const Names::Shape& shape, int place) {
  if (shape.size() == 2) return {"xyz"[place / shape[1]], "xyz"[place % shape[1]]};
  return shape.empty() ? "" : std::string{"xyz"[place]};
}

std::vector<int> Names::Entry::stored_places() const {
  std::vector<int> places;
  for (int place = 0; place < count_of(shape) - (is_traceless ? 1 : 0); ++place) {
    if (!is_symmetric || place / shape[1] <= place % shape[1]) places.push_back(place);
  }
  return places;
}

const char* to_string(Names::Kind kind) {
  constexpr std::array names{"parameter", "definition", "field",        "Fourier operator",
                             "field",     "noise",      "field of data"};
  return names.at(static_cast<std::size_t>(kind));
}

void Names::declare(const std::string& name, Entry entry) {
  if (entry.where.empty()) entry.where = fmt::format("{} {}", to_string(entry.kind), name);
  const std::string_view family = family_of(name);
  const bool is_member = family != name;
  if (!is_name(family) ||
      (is_member && name.find_first_not_of("0123456789,", family.size() + 1) != name.size() - 1) ||
      (is_member && !name.ends_with(']'))) {
    throw InputError(
        fmt::format("{}: formulas cannot use the name \"{}\". Use letters, digits and _, and start "
                    "with a letter.",
                    entry.where, name));
  }
  if (std::ranges::find(reserved_names, family) != reserved_names.end()) {
    throw InputError(
        fmt::format("{0}: the name \"{1}\" is reserved, as are all of pi, I, x, y, z and t. Choose "
                    "another, such as \"{1}0\".",
                    entry.where, family));
  }
  const auto members = members_of(family);
  const Entry* const first = members ? find(members->first) : find(family);
  const bool joins = is_member && members && first->kind == entry.kind;
  if (const Entry* other = joins ? find(name) : first) {
    throw InputError(fmt::format("{}: \"{}\" is already a {} ({}). Rename one of them.",
                                 entry.where, name, to_string(other->kind), other->where));
  }
  if (first == nullptr && is_missed_if_hidden(family)) {
    warnings_.push_back(fmt::format("{0}: the {1} \"{2}\" hides the built-in {2} in every formula.",
                                    entry.where, to_string(entry.kind), family));
  }
  if (is_member) families_.try_emplace(std::string(family), name, name).first->second.second = name;
  entries_.emplace(name, std::move(entry));
}

void Names::declare_all(Kind kind, const std::vector<NamedFormula>& named) {
  for (const auto& [name, formula] : named) declare(name, {kind, &formula, formula.where});
}

const Names::Entry* Names::find(std::string_view name) const {
  const auto found = entries_.find(name);
  return found != entries_.end() ? &found->second : nullptr;
}

std::optional<std::pair<std::string, std::string>> Names::members_of(
    std::string_view family) const {
  const auto found = families_.find(family);
  return found != families_.end() ? std::optional(found->second) : std::nullopt;
}

std::vector<std::string> Names::all() const {
  std::vector<std::string> names;
  for (const auto& [name, entry] : entries_) {
    if (names.empty() || names.back() != family_of(name)) names.emplace_back(family_of(name));
  }
  return names;
}

}  // namespace meshwave::detail
