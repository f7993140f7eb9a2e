#pragma once

#include <meshwave/fields/formula/complex_expr.hpp>

namespace meshwave::detail {

/// The functions of exponential integrators:  phi_0 = exp,  phi_{n+1}(z) = (phi_n(z) - 1/n!) / z.
///
/// For n up to 3, and right to rounding for every z, though that recurrence cancels near zero.
ComplexExpr phi(int n, ComplexExpr z);

}  // namespace meshwave::detail
