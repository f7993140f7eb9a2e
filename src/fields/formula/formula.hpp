// Formulas as the user types them.

#pragma once

#include <optional>
#include <string>
#include <vector>

namespace meshwave {

namespace detail {
/// An index of families of names. Its value is -1 where it is not bound.
struct FamilyIndex {
  std::string name;
  int count = 0;
  int value = -1;
};
}  // namespace detail

/// A formula as the user typed it. docs/reference/formulas.md gives the language.
struct Formula {
  /// In UTF-8.
  std::string text;
  /// Starts every message about the formula, as in "quench.toml:14: fields.c.rhs".
  std::string where{};
  /// @private Those of the input file.
  std::vector<detail::FamilyIndex> indices{};
};

/// A parameter, definition or diagnostic.
struct NamedFormula {
  /// How other formulas, or the output, refer to it.
  std::string name;
  Formula formula;  ///< What the name stands for
};

/// A linear operator that multiplies each Fourier mode by `symbol`, a formula in kx, ky, kz and k2.
struct FourierOperator {
  /// It is applied as name(u).
  std::string name;
  Formula symbol;  ///< What each mode is multiplied by
  /// Its value at k = 0, where the symbol may be singular.
  std::optional<Formula> at_zero{};
};

/// @private The value of a formula made of numbers, functions, and those of `names` that are
/// constant.
/// @throws InputError unless it is real and finite.
double evaluate_constant(const Formula& formula, const std::vector<NamedFormula>& names = {});

}  // namespace meshwave
