// The stages and the scan of an input, each as the inputs that it stands for.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <meshwave/io/input/document.hpp>
#include <meshwave/io/input/schema.hpp>

namespace meshwave::detail {

/// The reader of a row whose key has its effect when the input is rewritten.
inline void read_beforehand(const Value& /*value*/) {}

/// The rows of [[stages]].
schema::Type stages_type();
/// The input with one stage's keys in place. It has an end, and a start that the stage gives as a
/// formula is its field's `on_entry`.
/// @throws InputError
Value with_stage(const Value& root, const Value& stage, bool is_first);

/// Every combination of some values of parameters, and of some seeds.
struct Scan {
  struct Parameter {
    std::string name;
    std::vector<Value> values{};
    std::vector<double> numbers{};
  };
  std::vector<Parameter> parameters;
  /// 0 if none are asked for.
  int seeds = 0;

  std::int64_t seeds_of_each() const { return std::max(seeds, 1); }
  std::int64_t members() const;
  /// For each parameter, which value a member has.
  std::vector<std::size_t> choices_of(std::int64_t member) const;
};

/// The rows of [scan]. `scan` is set if there is one.
schema::Type scan_type(std::optional<Scan>& scan, const NamedFormulas& names);
/// Adds or replaces one key of a section.
void set_key(Value& root, const std::string& section, const std::string& name, Value value);
/// The input of one member. `seed` is the scan's first.
Document member_of(const Document& whole, const Scan& scan, std::int64_t member,
                   std::uint64_t seed);

}  // namespace meshwave::detail
