#pragma once

#include <vector>

#include <meshwave/fields/formula/workspace.hpp>

namespace meshwave::detail {

struct Inputs {
  double time = 0;
  double step = 0;
};

/// A schedule, loaded onto a device. The graph and the workspace must outlive it.
template <class Real>
class Evaluator {
 public:
  Evaluator(const Graph& graph, Schedule schedule, Workspace<Real>& workspace);

  /// Queues all passes. It allocates nothing, and waits only for reductions.
  void run(const Inputs& inputs);
  /// One of the schedule's uniform results, from the last run.
  double result(Expr value) const { return values_[value.id]; }

  /// Gives memory to a borrowed array, from now on.
  void bind(Expr array, const ArrayRef<Real>& memory);

 private:
  struct LoadedPass {
    std::vector<ArrayRef<Real>> host_arrays;
    std::vector<const Real*> streams;
    /// What the device has.
    std::vector<Real> host_scalars;
    /// RunProgram::seats
    int seats;
    Buffer<Instruction> code;
    Buffer<Real> scalars;
    Buffer<ArrayRef<Real>> arrays;
  };

  LoadedPass load(const Pass& pass);
  void work_out(const std::vector<NodeId>& nodes, const Inputs& inputs);
  void send_scalars(const Program& program, LoadedPass& loaded) const;
  void finish_reductions(const Pass& pass);

  const Graph& graph_;
  Schedule schedule_;
  Workspace<Real>& workspace_;
  /// Of uniform nodes, by id.
  std::vector<double> values_;
  std::vector<LoadedPass> passes_;
};

/// The launches of a schedule on a GPU or `check`; none on `cpu`, whose passes are not launches.
/// @throws LaunchError if a pass cannot run under the executor's options.
template <class Real>
std::vector<NamedPlan> plan_launches(const SpectralLayout& layout, const Schedule& schedule);

}  // namespace meshwave::detail
