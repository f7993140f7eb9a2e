#pragma once

#include <cstdint>
#include <vector>

#include <meshwave/solvers/pde/pde_solver.hpp>

namespace meshwave::detail {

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

  std::vector<std::int64_t> shape_;
  double time_;
  std::vector<Parts> fields_;
};

}  // namespace meshwave::detail
