#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace meshwave::detail {

/// A value of an input, or a table of them in the order of the file. It knows where it was typed.
struct Value {
  enum class Kind { table, list, text, integer, real, boolean };

  Kind kind = Kind::table;
  std::string text{};
  std::int64_t integer = 0;
  double real = 0;
  bool boolean = false;
  /// The entries of a table, or the items of a list.
  std::vector<Value> children{};

  /// Its key within its table, as in "step".
  std::string name{};
  /// Its dotted key, as in "time.step". The items of a list share the list's.
  std::string key{};
  /// "quench.toml:14", or an argument such as "--set time.step".
  std::string origin{};
  bool from_argument = false;
  /// The comments on its lines and just above them, each on a line of its own.
  std::string comments{};

  /// The entry of this table that is called `entry`, or null.
  const Value* find(std::string_view entry) const;
  Value* find(std::string_view entry);
  /// @throws InputError, quoting `example` as a value, if this table has no such entry.
  const Value& require(std::string_view entry, std::string_view example) const;

  /// The dotted key that an entry of this table has.
  std::string key_of(std::string_view entry) const;
  /// "quench.toml:14: time.step" or "--set time.step".
  std::string where() const;
  /// @throws InputError that starts with where().
  [[noreturn]] void refuse(std::string_view reason) const;
  /// @throws InputError that sets what was `expected` beside this value.
  [[noreturn]] void refuse_as_not(std::string_view expected) const;
};

/// A value as it would stand after the equals sign in a TOML file.
std::string to_toml(const Value& value);
/// A table as a TOML file that reads back with the same bits, in the same order, and that has
/// its comments.
std::string to_toml_file(const Value& root);

}  // namespace meshwave::detail
