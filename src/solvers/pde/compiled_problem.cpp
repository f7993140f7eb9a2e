#include <algorithm>
#include <iterator>

#include <meshwave/fields/formula/geometry.hpp>
#include <meshwave/fields/formula/invariants.hpp>
#include <meshwave/fields/formula/lowering.hpp>
#include <meshwave/solvers/pde/compiled_problem.hpp>
#include <meshwave/solvers/pde/steppers.hpp>

namespace meshwave::detail {
namespace {

std::vector<Assignment> assign(const std::vector<Expr>& state,
                               const std::vector<ComplexExpr>& spectra) {
  std::vector<Assignment> assignments;
  for (std::size_t i = 0; i < spectra.size(); ++i) {
    assignments.push_back({state[2 * i], spectra[i].re});
    assignments.push_back({state[2 * i + 1], spectra[i].im});
  }
  return assignments;
}

Expr largest_amplitude(const StiffSymbol& field, const Spectra& u) {
  const auto size = [&](int component) {
    return apply(Op::max, apply(Op::abs, u.components[component].re),
                 apply(Op::abs, u.components[component].im));
  };
  const Expr both = apply(Op::max, size(field.component), size(field.last_component()));
  return both.graph->reduce(Op::max, both);
}

}  // namespace

CompiledProblem::CompiledProblem(const Mesh& mesh, const PdeProblem& problem)
    : model(graph, mesh, problem) {
  const Expr time = graph.input(Input::time);
  Spectra u;
  for (std::size_t i = 0; i < model.starts.size(); ++i) {
    state.push_back(graph.array(Domain::modes, true));
    state.push_back(graph.array(Domain::modes, true));
    u.components.emplace_back(state[2 * i], state[2 * i + 1]);
  }

  const bool dealiases = model.dealiased_degree >= 2;
  const Expr mask =
      dealiases ? apply(Op::equal, graph.geometry(Geometry::aliased, model.dealiased_degree),
                        graph.constant(0))
                : graph.constant(1);

  const Lowering rhs(graph, mesh, {}, model.explicit_parts);
  std::vector<ComplexExpr> factors;
  for (const auto& [factor, rest] : rhs.at(u.components, time).spectra) factors.push_back(factor);
  LinearPart linear(graph, model.stiff, factors, mask);
  const auto n = [&](const Spectra& v, Expr t) {
    Spectra parts{linear.factors_left()};
    const auto spectra = rhs.at(v.components, t).spectra;
    for (std::size_t i = 0; i < spectra.size(); ++i)
      parts.components[i] = parts.components[i] * spectra[i].rest;
    return parts;
  };
  std::vector<Assignment> advance = assign(
      state, take_step(problem.method, linear, n, u, time, graph.input(Input::step)).components);
  std::vector<Assignment> once = hoist_invariants(graph, advance);
  step = Schedule(graph, advance);
  if (dealiases && !rhs.differentiates_products())
    step.band = band_for_degree(mesh, model.dealiased_degree);
  tabulate = Schedule(graph, linear.tables_for(advance));

  std::vector<ComplexExpr> starts;
  for (const auto& [factor, rest] : Lowering(graph, mesh, {}, model.starts).at({}, time).spectra) {
    starts.push_back(mask * factor * rest);
  }
  std::ranges::copy(assign(state, starts), std::back_inserter(once));
  start = Schedule(graph, once);

  diagnostics = Lowering(graph, mesh, model.diagnostics, {}).at(u.components, time).values;
  diagnose = Schedule(graph, {}, diagnostics);

  for (const StiffSymbol& field : model.stiff) sizes.push_back(largest_amplitude(field, u));
  measure = Schedule(graph, {}, sizes);

  output = graph.array(Domain::points, true);
  for (const ComplexExpr& spectrum : u.components) {
    extract.emplace_back(
        graph, std::vector<Assignment>{{output, graph.inverse(spectrum.re, spectrum.im)}});
  }
}

MemoryPlan CompiledProblem::memory_plan(const SpectralLayout& layout) const {
  std::vector<const Schedule*> schedules{&start, &tabulate, &step, &diagnose, &measure};
  for (const Schedule& schedule : extract) schedules.push_back(&schedule);
  return {layout, schedules, {&output, 1}};
}

}  // namespace meshwave::detail
