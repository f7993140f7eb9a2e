// The tree of values in which reports are given.

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/support/record.hpp>
#include <meshwave/mesh/support/text.hpp>

namespace meshwave {

Record::Record(std::initializer_list<Entry> entries) {
  for (const Entry& entry : entries) set(entry.name, entry.value);
}

void Record::require(bool holds, const char* wanted) const {
  constexpr std::array kinds{"table", "list", "text", "flag", "whole number", "real number"};
  if (holds) return;
  throw InputError(fmt::format("Record: expected a {}, but found a {}.", wanted,
                               kinds.at(static_cast<std::size_t>(kind_))));
}

double Record::number() const {
  require(kind_ >= Kind::flag, "number");
  return real_;
}

std::int64_t Record::whole() const {
  require(kind_ == Kind::flag || kind_ == Kind::whole, "whole number");
  return whole_;
}

const std::string& Record::text() const {
  require(kind_ == Kind::text, "text");
  return text_;
}

bool Record::has(std::string_view name) const { return std::ranges::count(names_, name) > 0; }

const Record& Record::operator[](std::string_view name) const {
  require(kind_ == Kind::table, "table");
  const auto found = std::ranges::find(names_, name);
  if (found != names_.end()) return items_[found - names_.begin()];
  throw InputError(
      fmt::format("Record: there is no \"{}\".{}", name, detail::did_you_mean(name, names_)));
}

void Record::set(std::string_view name, Record value) {
  require(kind_ == Kind::table, "table");
  const auto place = std::ranges::find(names_, name) - names_.begin();
  if (place == std::ssize(names_)) names_.emplace_back(name);
  items_.resize(names_.size());
  items_[place] = std::move(value);
}

}  // namespace meshwave
