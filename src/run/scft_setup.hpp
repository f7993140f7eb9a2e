#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <meshwave/io/input/scft_input.hpp>

namespace meshwave::detail {

/// Where each of an input's grids comes from: its start, its external fields and its mask.
std::vector<MonomerSources> grid_sources_of(const ScftInput& input);

/// Finds the mistakes in an input that only its grids and its size show. Adds to `warnings`.
/// @throws InputError that names the key at fault; DeviceError.
void check_scft_input(const MeshExecutor& executor, const ScftInput& input,
                      std::vector<std::string>& warnings);
/// Likewise, a solver with the input's mask and external fields. `problem` is the input's, or one
/// with another mesh, mixture or cell.
ScftSolver make_scft_solver(const MeshExecutor& executor, const ScftInput& input,
                            const ScftProblem& problem, std::vector<std::string>& warnings);
/// Likewise, gives it the input's start, with this core.
void start_scft_solver(ScftSolver& solver, const ScftInput& input, const std::vector<int>& core,
                       std::vector<std::string>& warnings);

/// All memory is that of one rank.
struct ScftExplanation {
  DeviceInfo device;
  /// The device memory that the solver takes with ChainMemory::full, and with low.
  std::size_t full_bytes = 0;
  std::size_t low_bytes = 0;
  std::vector<std::string> warnings{};
};

/// Checks the input's formulas, and takes no memory for fields.
/// @throws InputError; DeviceError.
ScftExplanation explain_scft(const ScftInput& input);

}  // namespace meshwave::detail
