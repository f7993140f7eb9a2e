// The tree of values in which reports are given.

#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace meshwave {

/// A number, a text, a list of records, or a table of named records that keeps their order.
///
///     const Record report{{"status", "done"}, {"seconds", {{"setup", 0.5}}}};
///     const double seconds = report["seconds"]["setup"].number();
class Record {
 public:
  /// What a record holds.
  enum class Kind : std::uint8_t {
    table,  ///< Named records, in order
    list,   ///< Records without names
    text,   ///< A string
    flag,   ///< A number that is true or false
    whole,  ///< An integer
    real,   ///< A double
  };
  struct Entry;

  /// An empty table.
  Record() = default;
  /// A table.
  Record(std::initializer_list<Entry> entries);
  /// A list.
  template <class Item>
  Record(const std::vector<Item>& items) : kind_(Kind::list), items_(items.begin(), items.end()) {}
  /// A text.
  Record(std::string text) : kind_(Kind::text), text_(std::move(text)) {}
  /// A text.
  Record(const char* text) : Record(std::string(text)) {}
  /// A flag, a whole number or a real one, as its type says.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Record(Number number) : kind_(Kind::real), real_(static_cast<double>(number)) {
    if constexpr (std::is_integral_v<Number>) {
      kind_ = std::is_same_v<Number, bool> ? Kind::flag : Kind::whole;
      whole_ = static_cast<std::int64_t>(number);
    }
  }

  /// What it holds.
  Kind kind() const { return kind_; }
  /// Any number. A flag is 0 or 1.
  /// @throws InputError for another kind, as whole() and text() do.
  double number() const;
  /// A whole number or a flag.
  std::int64_t whole() const;
  /// A text.
  const std::string& text() const;
  /// Those of a list, or the values of a table.
  const std::vector<Record>& items() const { return items_; }
  /// Those of a table, in the order of items().
  const std::vector<std::string>& names() const { return names_; }

  /// Whether it is a table with this name in it.
  bool has(std::string_view name) const;
  /// The value of this name.
  /// @throws InputError if there is none.
  const Record& operator[](std::string_view name) const;
  /// Replaces the value of this name, or adds it as the last.
  /// @throws InputError unless this is a table.
  void set(std::string_view name, Record value);

 private:
  void require(bool holds, const char* wanted) const;

  Kind kind_ = Kind::table;
  double real_ = 0;
  std::int64_t whole_ = 0;
  std::string text_;
  std::vector<std::string> names_;
  std::vector<Record> items_;
};

/// A line of a table.
struct Record::Entry {
  std::string name;  ///< Unique within the table
  Record value;      ///< Of any kind
};

}  // namespace meshwave
