#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <meshwave/fields/formula/formula.hpp>

namespace meshwave {

enum class FieldType { real, complex };

/// d(name)/dt = rhs, starting from `initial`.
struct Equation {
  std::string name;
  FieldType type = FieldType::real;
  Formula initial{"0"};
  Formula rhs;
  /// Starts messages about the name, as in "quench.toml:12: fields.c".
  std::string where{};
};

/// Exponential time differencing of order 4 and 2 (Cox and Matthews), and of order 1.
enum class Method { etdrk4, etdrk2, etd1 };

/// Which modes are kept: those with indices below n / (p + 1) on every axis.
enum class Dealias {
  none,
  two_thirds,  ///< p = 2
  half,        ///< p = 3
  automatic,   ///< p is the degree of the explicit parts in the fields
};

/// A system of evolution equations, and how to integrate it.
struct PdeProblem {
  /// Constants. Parameters and definitions may use each other in any order.
  std::vector<NamedFormula> parameters{};
  /// Named sub-expressions.
  std::vector<NamedFormula> definitions{};
  std::vector<Equation> equations;
  /// Real scalars, such as "mean(c)".
  std::vector<NamedFormula> diagnostics{};

  Method method = Method::etdrk4;
  Dealias dealias = Dealias::none;
  double start_time = 0;
  /// Keys `normal()` and `uniform()`.
  std::uint64_t seed = 0;
};

}  // namespace meshwave
