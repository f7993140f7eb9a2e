#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include <meshwave/io/scft_input.hpp>

namespace meshwave::detail {

/// "done", "not_converged" or "stopped".
std::string status_name(IterationResult::Status status);
/// A group's name, or "none".
std::string group_name(const SpaceGroup& group);

/// The solver's thermodynamics, or nothing if its fields are too strong to give any.
std::optional<Thermodynamics> finite_thermodynamics(ScftSolver& solver);

/// Writes what the solver holds, in the format that docs/scft-input.md gives. `progress` is that of
/// a sweep.
/// @throws IoError
void write_scft_result(const std::filesystem::path& path, const MeshExecutor& executor,
                       ScftSolver& solver, const ScftInput& input, const IterationResult& result,
                       double progress);

}  // namespace meshwave::detail
