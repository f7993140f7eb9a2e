#pragma once

#include <vector>

#include <meshwave/fields/formula/schedule.hpp>
#include <meshwave/fields/formula/workspace.hpp>
#include <meshwave/solvers/pde/model.hpp>

namespace meshwave::detail {

/// Everything that a solver will run, as schedules. It has no precision and takes no device memory.
struct CompiledProblem {
  /// @throws InputError
  CompiledProblem(const Mesh& mesh, const PdeProblem& problem);

  MemoryPlan memory_plan(const SpectralLayout& layout) const;

  Graph graph;
  Model model;
  /// The real and imaginary parts of each component's half spectrum.
  std::vector<Expr> state;

  /// Sets the state, and the arrays that never change.
  Schedule start;
  /// Fills the tables that depend on the size of the step.
  Schedule tabulate;
  Schedule step;

  Schedule diagnose;
  std::vector<Expr> diagnostics;

  /// Finds for each field a number that is finite if the field is.
  Schedule measure;
  std::vector<Expr> sizes;

  /// For each component, what writes its points to the borrowed array `output`.
  std::vector<Schedule> extract;
  Expr output;
};

}  // namespace meshwave::detail
