#pragma once

// The sections [fields.NAME] and [operators.NAME].
// Every function throws an InputError with the file and line, or the argument, at fault.

#include <string>
#include <vector>

#include <meshwave/io/input/value.hpp>
#include <meshwave/solvers/pde/problem.hpp>

namespace meshwave::detail {

/// A start that is read from a file is left at 0: see stored_start.hpp.
std::vector<Equation> read_equations(const Value& fields, const MeshGeometry& geometry);

std::vector<FourierOperator> read_operators(const Value& operators);

/// What a field is stored as: `name`, or for a vector one name for each component. The solver has
/// a dot before the axis, and files have an underscore.
std::vector<std::string> component_names(const std::string& name, FieldType type, std::size_t axes,
                                         char separator);

}  // namespace meshwave::detail
