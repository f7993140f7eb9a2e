// From an input to a mesh and a problem, and the starts that they take from files or other runs.

#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <vector>

#include <meshwave/io/hdf5/checkpoint.hpp>
#include <meshwave/io/input/input.hpp>
#include <meshwave/mesh/mesh.hpp>
#include <meshwave/solvers/pde/pde_solver.hpp>
#include <meshwave/solvers/pde/problem.hpp>

namespace meshwave::detail {

/// The points along each axis.
using MeshShape = std::vector<std::int64_t>;

/// The input's mesh, on the device that it asks for.
/// @throws InputError that names the key at fault; DeviceError.
Mesh make_mesh(const Input& input);

/// The input's problem, with its stored starts resampled onto `mesh` when a solver asks for them.
PdeProblem make_problem(const Mesh& mesh, const Input& input);

/// Has `equation` start on `mesh` from the series through `source(part)`, whatever its size.
/// Each rank gives its own slab of that.
void start_from(std::function<StoredField(int part)> source, const Mesh& mesh, Equation& equation);

std::vector<FileChecksum> start_files_of(const Input& input);
/// As serialize_checksums, for those.
bool serialize_start_checksums(Archive& archive, const Input& input);
/// Refuses to go on from a checkpoint whose run began with other contents of those files. If it has
/// no note of them, the run's `first_snapshot` is compared with `solver`, which is at its start.
/// Collective.
/// @throws InputError
template <class Real>
void require_same_starts(CheckpointReader& checkpoint, const Input& input,
                         const std::filesystem::path& first_snapshot, const Mesh& mesh,
                         PdeSolver<Real>& solver);

/// The points of a mesh that is `factor` times as fine. An axis with one point keeps it.
MeshShape refined_shape(MeshShape points, std::int64_t factor);

/// How the input's problem would be solved on `mesh`, in the input's precision.
/// @throws InputError
PdeExplanation explain_pde(const Mesh& mesh, const Input& input);

/// A solver's fields at one time, on the host, to be carried to another solver.
class HostState {
 public:
  /// Waits for the device.
  template <class Real>
  HostState(PdeSolver<Real>& solver, const Mesh& mesh, const PdeProblem& problem);

  double time() const { return time_; }
  int parts_of(std::size_t equation) const { return static_cast<int>(fields_[equation].size()); }
  /// For each equation, its largest value in size.
  std::vector<double> magnitudes() const;
  /// Each value is moved by a random share, from 0 to 1, of its equation's amount.
  HostState disturbed(const std::vector<double>& amounts) const;

  /// Has equation `index` of `problem` start on `mesh` from its field here, which must outlive the
  /// construction of the solver.
  void give_start(std::size_t index, const Mesh& mesh, PdeProblem& problem) const;
  /// The diagnostics of these fields as they are, resampled onto `mesh`.
  template <class Real>
  std::vector<double> diagnostics(const Mesh& mesh, PdeProblem problem) const;

 private:
  /// Numbered as for Equation::initial_values.
  using Parts = std::vector<std::vector<double>>;

  MeshShape shape_;
  double time_;
  std::vector<Parts> fields_;
};

/// Whether a start draws random numbers, or builds on the start of a field that does.
bool is_random_start(const Formula& initial, const PdeProblem& problem);

/// Whether a diagnostic takes the least or the greatest value over the points.
bool takes_extreme(const Formula& diagnostic, const PdeProblem& problem);

}  // namespace meshwave::detail
