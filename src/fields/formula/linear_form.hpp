#pragma once

#include <complex>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <meshwave/fields/formula/complex_expr.hpp>

namespace meshwave::detail {

/// A formula, as it was written, as a sum of  coefficient * derivative(atom).
///
/// Sums distribute through derivatives and constant factors. All else is an atom, so products and
/// powers are never multiplied out. The stiff split sorts these terms.
class LinearForm {
 public:
  static constexpr int no_field = -1;

  struct Term {
    std::complex<double> coefficient;
    Derivative derivative;
    ComplexExpr atom;
    /// Points into the formula; empty for the atom 1.
    std::string_view text;
    /// Which scalar field the atom is, if it was written as a field's bare name.
    int field;
    /// Which component the atom is, if `text` is a vector.
    int component = -1;
  };

  LinearForm() = default;
  /// A constant becomes its value times the atom 1.
  LinearForm(ComplexExpr atom, std::string_view text, int field = no_field);

  void add(const LinearForm& other, double sign);
  void scale(std::complex<double> factor);
  void differentiate(const Derivative& derivative);
  /// Notes that the atoms with this very text are one component of it.
  void name_component(std::string_view text, int component);

  /// The terms for which `wanted(Term)` holds.
  template <class Predicate>
  LinearForm only(const Predicate& wanted) const {
    LinearForm part = *this;
    std::erase_if(part.terms_, [&](const auto& entry) { return !wanted(entry.second); });
    return part;
  }

  std::vector<Term> terms() const;
  std::size_t size() const { return terms_.size(); }
  /// A formula with this value. One of over a megabyte is cut short.
  std::string to_string() const;
  /// One term, without its coefficient.
  static std::string to_string(const Term& term);

 private:
  void add(const Term& term);

  std::map<std::tuple<NodeId, NodeId, int, Derivative>, Term> terms_;
};

}  // namespace meshwave::detail
