#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <meshwave/fields/formula/formula.hpp>

namespace meshwave::detail {

/// The names that a user has given. It points to their formulas, which must outlive it.
class Names {
 public:
  enum class Kind { parameter, definition, field, fourier_operator };

  /// A real or complex field.
  struct Scalar {
    /// Among all such, and of its real part among all real components.
    int rank;
    int component;
    bool is_complex;
    int parity;
  };

  struct Entry {
    Kind kind;
    /// A field's is its start, or null if that is given as values.
    const Formula* formula;
    /// Starts messages about the name.
    std::string where;
    /// A field's: itself, or each component of a vector.
    std::vector<Scalar> scalars{};
    bool is_vector = false;
    const FourierOperator* fourier_operator = nullptr;
  };

  /// @throws InputError if the name is malformed, reserved or taken.
  void declare(const std::string& name, Entry entry);
  void declare_all(Kind kind, const std::vector<NamedFormula>& named);

  const Entry* find(std::string_view name) const;
  /// The same name, in memory that lasts as long as this does.
  std::string_view spelling(std::string_view name) const { return entries_.find(name)->first; }
  std::vector<std::string> all() const;
  /// One for each name that hides a built-in one.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  std::map<std::string, Entry, std::less<>> entries_;
  std::vector<std::string> warnings_;
};

const char* to_string(Names::Kind kind);

}  // namespace meshwave::detail
