// A formula as a sum of linear terms, and the limits on its growth.

#pragma once

#include <functional>
#include <map>
#include <ranges>
#include <set>
#include <string>
#include <string_view>
#include <tuple>

#include <meshwave/fields/formula/complex_expr.hpp>
#include <meshwave/fields/formula/parser.hpp>

namespace meshwave::detail {

inline bool is_parametric(ComplexExpr z) { return z.re.is_parametric() && z.im.is_parametric(); }

/// A formula, as it was written, as a sum of  coefficient * derivative(atom).
///
/// Sums distribute through derivatives and parametric factors. All else is an atom, so products and
/// powers are never multiplied out. The stiff split sorts these terms.
class LinearForm {
 public:
  static constexpr int no_field = -1;

  struct Term {
    /// Parametric.
    ComplexExpr coefficient;
    Derivative derivative;
    ComplexExpr atom;
    /// Points into the formula; empty for the atom 1.
    std::string_view text;
    /// Which scalar field the atom is, if it was written as a field's bare name.
    int field;
    /// Which component the atom is, if `text` is a vector or a tensor: "x" or "xy".
    std::string component{};
  };

  LinearForm() = default;
  /// What is parametric becomes itself times the atom 1.
  LinearForm(ComplexExpr atom, std::string_view text, int field = no_field);

  void add(const LinearForm& other, double sign);
  void scale(ComplexExpr factor);
  void differentiate(const Derivative& derivative);
  /// Notes that the atoms with this very text are one component of it.
  void name_component(std::string_view text, const std::string& component);

  /// The terms for which `wanted` holds.
  LinearForm only(const std::function<bool(const Term&)>& wanted) const;

  auto terms() const { return std::views::values(terms_); }
  std::size_t size() const { return terms_.size(); }
  /// A formula with its present value. One of over a megabyte is cut short.
  std::string to_string() const;
  /// One term, without its coefficient.
  static std::string to_string(const Term& term);

 private:
  void add(const Term& term);

  std::map<std::tuple<NodeId, NodeId, int, Derivative>, Term> terms_;
};

/// Stops formulas that grow without bound when sums are distributed through derivatives: thirty
/// definitions of the form b = a + G(a) make a billion terms. All of this throws InputError.
class ExpansionLimits {
 public:
  /// For a step of a formula that works on this many terms, or gives this form.
  void count_terms(const Formula& formula, const Syntax& syntax, std::size_t terms);
  void count_derivatives(const Formula& formula, const Syntax& syntax, const LinearForm& form);
  /// For a term that is found in a graph, where its formula is no longer known.
  void count_term(const Derivative& derivative);

 private:
  /// Why the counts are too high, or nothing.
  std::string excess() const;

  std::size_t terms_ = 0;
  std::set<Derivative> derivatives_;
};

}  // namespace meshwave::detail
