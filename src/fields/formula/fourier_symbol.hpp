// What a derivative multiplies each mode by.

#pragma once

#include <array>
#include <optional>

#include <meshwave/fields/formula/complex_expr.hpp>
#include <meshwave/fields/formula/translator.hpp>
#include <meshwave/mesh/mesh.hpp>

namespace meshwave::detail {

/// What a derivative multiplies each mode of a series of this parity by, over wavenumber_unit() to
/// its degree. Where it is odd along an axis, it is zero at that axis's Nyquist mode.
ComplexExpr symbol_of(Graph& graph, const Mesh& mesh, const Derivative& derivative, Parity parity);

/// 1 at the constant mode, and 0 elsewhere.
Expr is_mean_mode(Graph& graph, Parity parity = 0);

/// A user's operator as  H + iA,  for operators H and A that keep real fields real. Either may be
/// absent.
/// @throws InputError
std::array<std::optional<Derivative>, 2> define_operator(Graph& graph, const Names& names,
                                                         const Mesh& mesh,
                                                         const FourierOperator& user);

}  // namespace meshwave::detail
