// The iteration for a solved field, on its device.

#pragma once

#include <map>
#include <span>

#include <meshwave/fields/formula/evaluator.hpp>
#include <meshwave/solvers/pde/solved_field.hpp>

namespace meshwave::detail {

inline MemoryPlan memory_plan_of(const SpectralLayout& layout, const KrylovSchedules& schedules) {
  return {layout, schedules.all(), {}};
}

/// It always starts from 0, so that a result follows from the fields alone.
template <class Real>
class KrylovSolver {
 public:
  /// The first two must outlive this.
  KrylovSolver(const Graph& graph, const KrylovSchedules& schedules, const SpectralLayout& layout);
  KrylovSolver(const KrylovSolver&) = delete;
  KrylovSolver& operator=(const KrylovSolver&) = delete;

  /// For the data that its coefficients hold.
  Workspace<Real>& workspace() { return workspace_; }
  /// @throws NotConverged
  void answer(Workspace<Real>& caller, const Call& call, std::span<const double> numbers);

 private:
  /// Gives its first result.
  double run(const Schedule& schedule);
  void set(Expr number, double value) { workspace_.numbers[number.node().tag] = value; }
  /// Until the square of the residual, which is `square`, seems to be below `aim`, or stalls.
  void iterate(double square, double aim);
  void solve();

  const KrylovSchedules& schedules_;
  Workspace<Real> workspace_;
  std::map<const Schedule*, Evaluator<Real>> evaluators_;
  int iterations_ = 0;
};

/// Between arrays of one size, unless either has no memory.
template <class Real>
void copy_array(const MeshExecutor& executor, Span<Real> to, Span<Real> from);

}  // namespace meshwave::detail
