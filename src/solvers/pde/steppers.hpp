#pragma once

#include <functional>

#include <meshwave/solvers/pde/linear_part.hpp>

namespace meshwave::detail {

/// The explicit part of the right-hand sides, for some state of the fields at some time, without
/// what the weights of a LinearPart hold.
using ExplicitPart = std::function<Spectra(const Spectra& u, Expr time)>;

/// The state one step of size `h` after `u` at time `t`, as expressions.
Spectra take_step(Method method, LinearPart& function_of_hl, const ExplicitPart& n,
                  const Spectra& u, Expr t, Expr h);

}  // namespace meshwave::detail
