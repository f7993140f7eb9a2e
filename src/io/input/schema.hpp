// The rows that describe an input's keys. Checking, reading, the comparison on resuming and the
// tables in docs/ all follow from them.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <meshwave/io/input/value.hpp>

namespace meshwave::detail::schema {

using Reader = std::function<void(const Value&)>;

enum class Form {
  value,     ///< If it has keys, it may be a table of those
  word,      ///< Its letter case does not count
  file,      ///< The name of one, which may change as long as the contents do not
  section,   ///< A table of its keys
  sections,  ///< A list of such tables, each written [[name]]
};

/// How a key may differ between a run and the one that it resumes.
enum class Resume {
  same,
  same_order,    ///< Its entries number arrays or columns
  may_be_added,  ///< A checksum covers it
  may_change,
};

/// What the reference gives as a default.
struct Default {
  constexpr Default(const char* description = "") : words(description) {}

  std::string_view words;
  /// Of a required key, for the message that it is missing. NAME stands for its table's name.
  std::string_view example{};
  bool is_required = false;
};

/// The default is the value that the key's target has before any reading.
inline constexpr Default as_is;
/// A required section that is absent is read as an empty one, so that its keys say what is missing.
Default required(std::string_view example = "");

/// One row.
struct Key {
  /// What a key takes, and where that goes. It refers to its target, which must outlive it.
  struct Type {
    /// For the reference.
    std::string name{};
    /// It is called after those of `keys`.
    Reader read{};
    Form form = Form::value;
    /// In the order in which they are read, so each may use what earlier ones have filled.
    std::vector<Key> keys{};
    /// The target's value before any reading, in TOML.
    std::string initial{};
    bool may_be_off = false;
  };

  /// "*" stands for any name of the user's.
  std::string_view name;
  Type type;
  Default otherwise{};
  /// In Markdown. A key without any is left out of the reference.
  std::string_view help{};
  Resume resume = Resume::same;
  /// Divides a long section among several tables of the reference.
  std::string_view topic{};
  /// Empty unless the key is listed only to say why it is not taken.
  std::string_view refusal{};
};
using Keys = std::vector<Key>;
using Type = Key::Type;

/// The keys for one kind of problem.
struct Format {
  Key root;
  /// What other programs call our keys, in lower case, each with our dotted key.
  std::vector<std::pair<std::string_view, std::string_view>> synonyms;
};

Keys operator+(Keys first, const Keys& second);
Keys under(std::string_view topic, Keys keys);
Key refused(std::string_view name, std::string_view refusal);

Type custom(std::string name, Reader read, Form form = Form::value, Keys keys = {});
Type flag(bool& target);
Type number(double& target, const NamedFormulas& names);
Type positive(double& target, const NamedFormulas& names);
Type whole(int& target, const NamedFormulas& names, int least, int most);
Type text(std::string& target);
/// A key that can be read only together with others.
Type deferred(const Value*& target, std::string name, Form form = Form::value);
/// The same, but what means_off() counts as absent.
Type or_off(Type type);
Type section(Keys keys, Reader finish = {});

/// `choose` gets the place of one of `words`.
Type choice(std::vector<std::string> words, std::size_t initial,
            std::function<void(std::size_t)> choose);
/// `words` are in the order of the enumeration.
template <class Enum>
Type choice(Enum& target, std::vector<std::string> words) {
  return choice(std::move(words), static_cast<std::size_t>(target),
                [&target](std::size_t place) { target = static_cast<Enum>(place); });
}

/// These two fill a Formula, or an optional one.
Type formula(auto& target) {
  return {"Formula", [&target](const Value& value) { target = as_formula(value); }};
}
Type formula_or_vector(auto& target) {
  return {"Formula or list",
          [&target](const Value& value) { target = as_formula_or_vector(value); }};
}

/// The row for an entry of `table`, or null.
const Key* find_key(const Key& table, std::string_view name);

/// Checks that every key of an input exists, and that every section is a table.
/// @throws InputError with a suggestion for an unknown key, or the refusal of another.
void check_keys(const Value& root, const Format& format);
/// Reads those entries of a checked table that are among `keys`.
/// @throws InputError with the file and line, or the argument, at fault.
void read_keys(const Value& table, const Keys& keys);

}  // namespace meshwave::detail::schema
