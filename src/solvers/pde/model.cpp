#include <algorithm>
#include <cmath>
#include <functional>

#include <meshwave/fields/formula/geometry.hpp>
#include <meshwave/fields/formula/lowering.hpp>
#include <meshwave/fields/formula/translator.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/pde/model.hpp>

namespace meshwave::detail {
namespace {

Names names_of(const PdeProblem& problem) {
  Names names;
  names.declare_all(Names::Kind::parameter, problem.parameters);
  int field = 0;
  int component = 0;
  for (const Equation& equation : problem.equations) {
    const bool is_complex = equation.type == FieldType::complex;
    names.declare(equation.name, {Names::Kind::field, &equation.initial, equation.where, field++,
                                  component, is_complex});
    component += is_complex ? 2 : 1;
  }
  names.declare_all(Names::Kind::definition, problem.definitions);
  return names;
}

StiffSymbol stiff_symbol(Graph& graph, const Mesh& mesh, const Names::Entry& field,
                         const LinearForm& stiff) {
  StiffSymbol symbol{field.component, field.is_complex, graph.constant(0), graph.constant(0)};
  for (const LinearForm::Term& term : stiff.terms()) {
    const std::complex<double> weight =
        term.coefficient * std::pow(wavenumber_unit(mesh), term.derivative.degree());
    symbol.a = symbol.a + weight.real() * symbol_of(graph, term.derivative);
    symbol.b = symbol.b + weight.imag() * symbol_of(graph, term.derivative);
  }
  return symbol;
}

/// The highest degree in the fields of some expressions. What is no polynomial counts as a cubic.
int degree_of(const Graph& graph, const std::vector<Expr>& roots) {
  constexpr int beyond_any_use = 64;
  std::vector<int> degree(graph.size());
  for (const NodeId id : graph.ancestors(roots)) {
    const Node& node = graph[id];
    int highest = node.kind == Kind::field ? 1 : 0;
    for (const NodeId argument : node.arguments()) highest = std::max(highest, degree[argument]);
    const auto of = [&](int argument) { return degree[node.args.at(argument)]; };
    if (node.domain == Domain::uniform || highest == 0) continue;

    const bool is_linear = node.kind != Kind::operation || node.op == Op::add ||
                           node.op == Op::subtract || node.op == Op::negate ||
                           (node.op == Op::divide && of(1) == 0) ||
                           (node.op == Op::where && of(0) == 0);
    degree[id] = is_linear                 ? highest
                 : node.op == Op::multiply ? std::min(of(0) + of(1), beyond_any_use)
                                           : std::max(highest, 3);
  }
  int highest = 0;
  for (const Expr root : roots) highest = std::max(highest, degree[root.id]);
  return highest;
}

Expr checked_diagnostic(const Formula& formula, ComplexExpr value) {
  if (!value.is_uniform()) {
    refuse(formula,
           "a diagnostic is one number, but this has one for each point. Take its mean, integral, "
           "min or max.");
  }
  if (!value.is_real()) {
    refuse(formula, "a diagnostic is real, but this is complex. Take its real, imag or abs.");
  }
  return value.re;
}

}  // namespace

Model::Model(Graph& graph, const Mesh& mesh, const PdeProblem& problem) {
  if (problem.equations.empty()) throw InputError("The problem has no equation. Add a field.");
  if (!mesh.is_rectangular() || mesh.has_walls())
    throw InputError("Formulas need a periodic, rectangular mesh.");
  const Names names = names_of(problem);
  warnings = names.warnings();

  // Names that nothing uses are checked too.
  Translator running(graph, names, &mesh, Translator::Context::running);
  for (const NamedFormula& parameter : problem.parameters) running.value_of(parameter.name);
  for (const NamedFormula& definition : problem.definitions) running.value_of(definition.name);

  Translator starting(graph, names, &mesh, Translator::Context::start);
  for (const Equation& equation : problem.equations) {
    const Names::Entry& field = *names.find(equation.name);
    const ComplexExpr start = starting.value_of(equation.name).expr;
    const Translator::Value rhs = running.translate(equation.rhs);
    if (!field.is_complex && !rhs.expr.is_real()) refuse_complex_for_real_field(equation.rhs);

    const auto is_stiff = [&](const LinearForm::Term& term) { return term.field == field.field; };
    const LinearForm stiff_part = rhs.form.only(is_stiff);
    const LinearForm explicit_part = rhs.form.only(std::not_fn(is_stiff));
    stiff.push_back(stiff_symbol(graph, mesh, field, stiff_part));
    splits.push_back({equation.name, stiff_part.to_string(), explicit_part.to_string()});

    const ComplexExpr rest = explicit_part.sum(graph);
    starts.push_back(start.re);
    explicit_parts.push_back(rest.re);
    if (field.is_complex) {
      starts.push_back(start.im);
      explicit_parts.push_back(rest.im);
    }
  }

  dealiased_degree = problem.dealias == Dealias::automatic    ? degree_of(graph, explicit_parts)
                     : problem.dealias == Dealias::half       ? 3
                     : problem.dealias == Dealias::two_thirds ? 2
                                                              : 0;

  for (const auto& [name, formula] : problem.diagnostics) {
    diagnostics.push_back(checked_diagnostic(formula, running.translate(formula).expr));
  }
}

}  // namespace meshwave::detail
