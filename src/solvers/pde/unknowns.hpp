// The fields of a problem, as components and as names in formulas.

#pragma once

#include <string>
#include <vector>

#include <meshwave/fields/formula/translator.hpp>
#include <meshwave/fields/transform/spectral_layout.hpp>
#include <meshwave/solvers/pde/problem.hpp>

namespace meshwave::detail {

/// A real or complex field, or one component of a vector. Steppers see its real *components*.
struct Unknown : Names::Scalar {
  /// "c" or "u.x".
  std::string name;
  int equation;

  int last_component() const { return is_complex ? component + 1 : component; }
};

/// In the order of the equations.
/// @throws InputError
std::vector<Unknown> unknowns_of(const Mesh& mesh, const PdeProblem& problem);

/// Its place among the changing parameters, if it is one.
std::optional<int> slot_of(const PdeProblem& problem, std::string_view name);

/// It points into `problem`.
/// @throws InputError
Names names_of(const PdeProblem& problem, const std::vector<Unknown>& unknowns);

/// Throws InputError about an equation.
[[noreturn]] void refuse(const Equation& equation, const std::string& message);

}  // namespace meshwave::detail
