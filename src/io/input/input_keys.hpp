#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <meshwave/io/input/value.hpp>

namespace meshwave::detail {

struct InputKey {
  /// "*" stands for any name of the user's.
  std::string name;
  /// Empty unless the key is a section.
  std::vector<InputKey> entries{};
  /// Whether it is a list of sections, each written [[name]].
  bool repeats = false;
  /// Empty unless the key belongs to another kind of problem, and is listed only to say so.
  std::string_view refusal{};
};

inline InputKey foreign_key(std::string name, std::string_view refusal) {
  return {.name = std::move(name), .refusal = refusal};
}

/// The keys for one kind of problem.
struct InputFormat {
  InputKey root;
  /// What other programs call our keys, in lower case, each with our dotted key.
  std::vector<std::pair<std::string_view, std::string_view>> synonyms;
};

const InputFormat& pde_format();
const InputFormat& scft_format();

/// Checks that every key of an input exists, and that every section is a table.
/// @throws InputError with a suggestion for an unknown key, or the refusal of a foreign one.
void check_keys(const Value& root, const InputFormat& format);

}  // namespace meshwave::detail
