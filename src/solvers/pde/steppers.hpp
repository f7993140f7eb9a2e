#pragma once

#include <functional>

#include <meshwave/solvers/pde/linear_part.hpp>

namespace meshwave::detail {

/// N(u, t), but for the factors that the linear part's weights hold.
using ExplicitPart = std::function<Spectra(const Spectra& u, Expr t)>;

struct StepResult {
  Spectra next;
  /// Its differences from schemes of lower order, made of the same stages.
  std::vector<Spectra> errors{};
  /// Two factors of something cheaper that grows with its error, and is known before the last
  /// stage.
  std::optional<std::pair<Multiplier, Spectra>> sign_of_error{};
};

/// One step of size `h` from time `t`, as expressions.
StepResult take_step(Method method, bool with_errors, LinearPart& linear, const ExplicitPart& n,
                     const Spectra& u, Expr t, Expr h);

/// The power of the step to which StepResult::errors are proportional; 0 if the method has none.
int order_of_error(Method method);
/// The same for the error of a whole run.
int order_of(Method method);

}  // namespace meshwave::detail
