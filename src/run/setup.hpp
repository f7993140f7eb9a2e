#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <vector>

#include <meshwave/io/hdf5/checkpoint.hpp>
#include <meshwave/io/input/input.hpp>
#include <meshwave/mesh/mesh.hpp>
#include <meshwave/solvers/pde/pde_solver.hpp>

namespace meshwave::detail {

/// @throws InputError that names the key at fault; DeviceError.
MeshExecutor make_executor(const Execution& execution);

/// The input's mesh, on the device that it asks for.
/// @throws InputError that names the key at fault; DeviceError.
Mesh make_mesh(const Input& input);

/// The input's problem, with its stored starts resampled onto `mesh` when a solver asks for them.
PdeProblem make_problem(const Mesh& mesh, const Input& input);

/// Has `equation` start on `mesh` from the series through `source(part)`, whatever its size.
/// Each rank gives its own slab of that.
void start_from(std::function<StoredField(int part)> source, const Mesh& mesh, Equation& equation);

/// Notes in a checkpoint what the stored starts hold.
void keep_starts(CheckpointWriter& checkpoint, const Input& input);
/// Refuses to go on from a checkpoint whose run began with other contents of those files. If it has
/// no note of them, the run's `first_snapshot` is compared with `solver`, which is at its start.
/// Collective.
/// @throws InputError
template <class Real>
void require_same_starts(CheckpointReader& checkpoint, const Input& input,
                         const std::filesystem::path& first_snapshot, const Mesh& mesh,
                         PdeSolver<Real>& solver);

/// The points of a mesh that is `factor` times as fine. An axis with one point keeps it.
std::vector<std::int64_t> refined_shape(std::vector<std::int64_t> points, std::int64_t factor);

/// How the input's problem would be solved on `mesh`, in the input's precision.
/// @throws InputError
PdeExplanation explain_input(const Mesh& mesh, const Input& input);

}  // namespace meshwave::detail
