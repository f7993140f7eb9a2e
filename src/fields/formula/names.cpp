#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <meshwave/fields/formula/builtins.hpp>
#include <meshwave/fields/formula/names.hpp>
#include <meshwave/fields/formula/parser.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {

const char* to_string(Names::Kind kind) {
  constexpr std::array names{"parameter", "definition", "field", "Fourier operator"};
  return names.at(static_cast<std::size_t>(kind));
}

void Names::declare(const std::string& name, Entry entry) {
  if (entry.where.empty()) entry.where = fmt::format("{} {}", to_string(entry.kind), name);
  if (!is_name(name)) {
    throw InputError(
        fmt::format("{}: formulas cannot use the name \"{}\". Use letters, digits and _, and start "
                    "with a letter.",
                    entry.where, name));
  }
  if (std::ranges::find(reserved_names, name) != reserved_names.end()) {
    throw InputError(
        fmt::format("{0}: the name \"{1}\" is reserved, as are all of pi, I, x, y, z and t. Choose "
                    "another, such "
                    "as \"{1}0\".",
                    entry.where, name));
  }
  if (const Entry* other = find(name)) {
    throw InputError(fmt::format("{}: \"{}\" is already a {} ({}). Rename one of them.",
                                 entry.where, name, to_string(other->kind), other->where));
  }
  if (find_function(name) != nullptr ||
      std::ranges::find(spacing_names, name) != spacing_names.end()) {
    warnings_.push_back(fmt::format("{0}: the {1} \"{2}\" hides the built-in {2} in every formula.",
                                    entry.where, to_string(entry.kind), name));
  }
  entries_.emplace(name, std::move(entry));
}

void Names::declare_all(Kind kind, const std::vector<NamedFormula>& named) {
  for (const auto& [name, formula] : named) declare(name, {kind, &formula, formula.where});
}

const Names::Entry* Names::find(std::string_view name) const {
  const auto found = entries_.find(name);
  return found != entries_.end() ? &found->second : nullptr;
}

std::vector<std::string> Names::all() const {
  std::vector<std::string> names;
  names.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) names.push_back(name);
  return names;
}

}  // namespace meshwave::detail
