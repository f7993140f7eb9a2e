#pragma once

#include <string>
#include <vector>

#include <meshwave/solvers/pde/semilinear_solver.hpp>

namespace meshwave::detail {

/// The values of the symbol of the field `name`, in the order of a SpectralField's amplitudes.
/// Modes that dealiasing drops get `dropped_mode`.
/// @throws InputError if a value is not finite, or if the symbol would make a real field complex.
std::vector<Complex<double>> tabulate_symbol(const SpectralLayout& layout, const std::string& name,
                                             FieldType type, const LinearSymbol& symbol,
                                             Dealias dealias);

}  // namespace meshwave::detail
