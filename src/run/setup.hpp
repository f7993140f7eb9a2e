#pragma once

#include <meshwave/io/input.hpp>
#include <meshwave/mesh/mesh.hpp>
#include <meshwave/solvers/pde/pde_solver.hpp>

namespace meshwave::detail {

/// @throws InputError that names the key at fault; DeviceError.
MeshExecutor make_executor(const Execution& execution);

/// The input's mesh, on the device that it asks for.
/// @throws InputError that names the key at fault; DeviceError.
Mesh make_mesh(const Input& input);

/// How the input's problem would be solved on `mesh`, in the input's precision.
/// @throws InputError
PdeExplanation explain_input(const Mesh& mesh, const Input& input);

}  // namespace meshwave::detail
