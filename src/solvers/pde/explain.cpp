#include <limits>

#include <meshwave/fields/formula/evaluator.hpp>
#include <meshwave/solvers/pde/compiled_problem.hpp>
#include <meshwave/solvers/pde/pde_solver.hpp>

namespace meshwave {

template <class Real>
PdeExplanation explain(const Mesh& mesh, const PdeProblem& problem) {
  const detail::CompiledProblem compiled(
      mesh, problem, detail::choose_stepping(mesh, problem, std::numeric_limits<Real>::epsilon()));
  const detail::SpectralLayout layout(mesh, sizeof(Real));
  return {.splits = compiled.model.splits,
          .transforms_per_step = compiled.step.transforms(),
          .bytes = detail::Workspace<Real>::bytes(layout, compiled.memory_plan(layout)),
          .launches = detail::plan_launches<Real>(layout, compiled.step),
          .warnings = compiled.model.warnings};
}

template PdeExplanation explain<float>(const Mesh&, const PdeProblem&);
template PdeExplanation explain<double>(const Mesh&, const PdeProblem&);

}  // namespace meshwave
