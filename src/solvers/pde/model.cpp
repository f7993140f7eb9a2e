// A problem's formulas, checked, split and ready to be lowered.

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include <meshwave/fields/formula/geometry.hpp>
#include <meshwave/fields/formula/slopes.hpp>
#include <meshwave/fields/formula/translator.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/pde/fluxes.hpp>
#include <meshwave/solvers/pde/forcing.hpp>
#include <meshwave/solvers/pde/model.hpp>
#include <meshwave/solvers/pde/stiff_split.hpp>

namespace meshwave::detail {
namespace {

/// The highest degree in the fields of some expressions. What is no polynomial counts as a cubic.
int degree_of(const Graph& graph, const std::vector<Lowering::Series>& parts) {
  const std::vector<Expr> roots = formulas_of(parts);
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

Expr one_real_number(Translator& translator, const Formula& formula, const char* what) {
  const ComplexExpr value = translator.translate_scalar(formula).expr;
  if (!value.is_uniform()) {
    refuse(formula, fmt::format("{} is one number, but this has one for each point. Take its mean, "
                                "integral, min or max.",
                                what));
  }
  if (!value.is_real()) {
    refuse(formula,
           fmt::format("{} is real, but this is complex. Take its real, imag or abs.", what));
  }
  return value.re;
}

void add_components(std::vector<Lowering::Series>& all, const Unknown& unknown, ComplexExpr value) {
  all.push_back({value.re, unknown.parity});
  if (unknown.is_complex) all.push_back({value.im, unknown.parity});
}

/// A remark, if a term is not smooth in the series of its field.
std::optional<std::string> roughness_of(Parities& parities, const Formula& formula,
                                        const Unknown& unknown, const LinearForm::Term& term,
                                        ComplexExpr value) {
  const auto suits = [&](Expr part) { return parities.suits(part.id, unknown.parity); };
  if (suits(value.re) && suits(value.im)) return std::nullopt;
  return message_about(
      formula,
      fmt::format(
          "the term {} lacks the symmetry that \"{}\" has at the walls, so accuracy is no longer "
          "spectral: errors fall only as a power of the spacing. meshwave verify shows what holds.",
          LinearForm::to_string(term), unknown.name));
}

/// Likewise if an operator that reaches from wall to wall acts on what its series does not suit.
std::optional<std::string> roughness_of(Parities& parities, const Formula& formula,
                                        Expr diagnostic) {
  const Graph& graph = *diagnostic.graph;
  const auto is_rough = [&](NodeId id) {
    return graph[id].kind == Kind::derivative && !graph[id].derivative.is_local() &&
           parities.of(id).rough != 0;
  };
  if (std::ranges::none_of(graph.ancestors({&diagnostic, 1}), is_rough)) return std::nullopt;
  return message_about(
      formula,
      "an operator here acts on something that lacks the symmetry of its series at the walls, so "
      "errors fall only as a power of the spacing. meshwave verify shows what holds.");
}

/// The mass of a cosine series is the plain sum of its points. So where a formula for one balances
/// a term against the term's own mean, as in f - mean(f) or f/integral(f), that must be plain too.
void find_plain_sums(const Lowering::Series& series, std::map<NodeId, Parity>& plain_sums) {
  const Graph& graph = *series.formula.graph;
  const auto is_uniform = [&](NodeId id) { return graph[id].domain == Domain::uniform; };
  const std::vector<NodeId> terms = graph.ancestors({&series.formula, 1}, [&](NodeId id) {
    const Node& node = graph[id];
    if (is_uniform(id)) return true;
    if (node.op == Op::multiply) return std::ranges::none_of(node.arguments(), is_uniform);
    if (node.op == Op::divide) return !is_uniform(node.args[1]);
    return node.kind != Kind::as_series && node.op != Op::add && node.op != Op::subtract &&
           node.op != Op::negate;
  });
  for (const NodeId id : graph.ancestors({&series.formula, 1})) {
    if (graph[id].kind == Kind::reduction && std::ranges::binary_search(terms, graph[id].args[0]))
      plain_sums[id] |= ~series.parity;
  }
}

Expr checked_variance(Translator& translator, const Noise& noise, bool is_coupled) {
  const ComplexExpr value = translator.translate_scalar(noise.variance).expr;
  constexpr const char* not_negative = "a variance is real and not negative.";
  if (!value.is_real()) refuse(noise.variance, not_negative);
  if (value.re.is_parametric())
    require_finite(apply(Op::sqrt, value.re), noise.variance, not_negative);
  if (value.re.graph->has_ancestor({&value.re, 1}, Kind::field))
    refuse(noise.variance, "noise is additive, so its variance cannot depend on a field.");
  if (noise.is_conserved && !value.is_uniform())
    refuse(noise.variance, "the variance of conserved noise cannot depend on place.");
  if (is_coupled && !value.re.is_parametric()) {
    refuse(noise.variance,
           "this must be constant, as linear terms couple the field to others. To keep it, give "
           "each field a stiff part in itself alone.");
  }
  return value.re;
}

Mesh rectangular(const Mesh& mesh) {
  if (!mesh.is_rectangular())
    throw InputError("Formulas need a rectangular mesh. Give lengths, not edges.");
  return mesh;
}

/// A modulus passes, since norms use it away from its corner.
bool is_smooth(Op op, Expr rate_of_first) {
  if (op == Op::where) return rate_of_first.is(0);
  return op == Op::abs || (!has_branches(op) && op != Op::equal);
}

Expr rate_of_reduction(Expr value, Expr rate) {
  Graph& graph = *value.graph;
  if (value.node().op == Op::add) return graph.reduce(Op::add, rate);
  // The rate where the extreme is. A later pass may round the same values in another way.
  const Expr gap = apply(Op::abs, graph.at(value.node().args[0]) - value);
  const Expr is_there = apply(Op::less_equal, gap, 1e-6 * apply(Op::abs, value));
  return graph.reduce(Op::add, is_there * rate) / graph.reduce(Op::add, is_there);
}

}  // namespace

Model::Model(Graph& graph, const Mesh& mesh, const PdeProblem& problem, bool linearises)
    : unknowns(unknowns_of(rectangular(mesh), problem)),
      projection(graph, mesh, problem, unknowns) {
  if (problem.equations.empty()) throw InputError("The problem has no equation. Add a field.");
  const Names names = names_of(problem, unknowns);
  warnings = names.warnings();

  // Names that nothing uses are checked too.
  Translator running(graph, names, &mesh, Translator::Context::running);
  for (const NamedFormula& parameter : problem.parameters) running.value_of(parameter.name);
  for (const FourierOperator& user : problem.operators) running.parts_of(user);
  for (const NamedFormula& definition : problem.definitions) running.value_of(definition.name);

  Translator starting(graph, names, &mesh, Translator::Context::start);
  for (const Unknown& unknown : unknowns) {
    const Equation& equation = problem.equations[unknown.equation];
    const int part = unknown.index - names.find(equation.name)->scalars[0].index;
    add_components(starts, unknown, starting.value_of(equation.name).components[part].expr);
  }

  const StiffSplit split(graph, mesh, problem, unknowns, names, running, projection);
  stiff = split.matrix;
  groups = split.groups;
  warnings.insert(warnings.end(), split.warnings.begin(), split.warnings.end());
  const bool has_after_step = std::ranges::any_of(
      problem.equations, [](const Equation& each) { return each.after_step.has_value(); });
  std::vector<Translator::Scalar> replacements;
  std::vector<Lowering::Series> as_typed = starts;
  for (const Unknown& unknown : unknowns) {
    add_components(as_typed, unknown, split.wholes[unknown.index]);
    if (!has_after_step) continue;
    const Equation& equation = problem.equations[unknown.equation];
    const Names::Entry& field = *names.find(equation.name);
    const Formula itself{equation.name};
    replacements.push_back(running.translate_for(
        field, equation.after_step ? *equation.after_step
                                   : itself)[unknown.index - field.scalars[0].index]);
    add_components(as_typed, unknown, replacements.back().expr);
  }
  std::map<NodeId, Parity> plain_sums;
  for (const Lowering::Series& series : as_typed) find_plain_sums(series, plain_sums);

  Parities parities(graph, mesh);
  Calculus calculus(graph, mesh, parities, plain_sums);
  const auto on_paper = [&](ComplexExpr value, const Derivative& derivative) {
    return ComplexExpr(calculus.derivative_of(calculus.as_on_paper(value.re), derivative),
                       calculus.derivative_of(calculus.as_on_paper(value.im), derivative));
  };
  const auto note = [&](const std::optional<std::string>& roughness) {
    is_rough_at_walls |= roughness.has_value();
    if (roughness) warnings.push_back(*roughness);
  };
  for (Lowering::Series& start : starts) start.formula = calculus.as_on_paper(start.formula);
  for (const Unknown& unknown : unknowns) {
    const Equation& equation = problem.equations[unknown.equation];
    const LinearForm& rest = split.explicit_parts[unknown.index];
    splits.push_back({split.stiff_parts[unknown.index].to_string(), rest.to_string()});
    Fluxes fluxes(mesh, parities, calculus, unknown, projection, rest,
                  split.stiff_parts[unknown.index]);
    ComplexExpr sum = graph.constant(0);
    for (const LinearForm::Term& term : rest.terms()) {
      const ComplexExpr value = fluxes.value_of(term);
      sum = sum + term.coefficient * value;
      note(roughness_of(parities, equation.rhs, unknown, term, value));
    }
    add_components(explicit_parts, unknown, sum);

    if (has_after_step) {
      const Translator::Scalar& value = replacements[unknown.index];
      add_components(after_step, unknown, on_paper(value.expr, {}));
      for (const LinearForm::Term& term : value.form.terms()) {
        note(roughness_of(parities, equation.after_step.value_or(Formula()), unknown, term,
                          on_paper(term.atom, term.derivative)));
      }
    }

    const bool is_coupled = std::ranges::count(groups, std::vector{unknown.index}) == 0;
    const Expr variance =
        equation.noise
            ? calculus.as_on_paper(checked_variance(running, *equation.noise, is_coupled))
            : graph.constant(0);
    const Expr k_squared =
        std::pow(wavenumber_unit(mesh), 2) * graph.geometry(Geometry::k_squared, 0, unknown.parity);
    variances.resize(explicit_parts.size(), (unknown.is_complex ? 0.5 : 1) * variance);
    variance_factors.resize(explicit_parts.size(), equation.noise && equation.noise->is_conserved
                                                       ? k_squared
                                                       : graph.constant(1));
  }

  dealiased_degree = problem.dealias == Dealias::automatic    ? degree_of(graph, explicit_parts)
                     : problem.dealias == Dealias::half       ? 3
                     : problem.dealias == Dealias::two_thirds ? 2
                                                              : 0;

  std::vector<Expr> parts = formulas_of(explicit_parts);
  if (linearises) linearisation = Linearisation(mesh, problem, unknowns, parts);
  if (dealiased_degree < 2) parts = with_nyquist_fluxes(graph, mesh, parities, parts);
  for (std::size_t i = 0; i < parts.size(); ++i)
    explicit_parts[i] = {parts[i], explicit_parts[i].parity, true};

  Calculus measuring(graph, mesh, parities);
  for (const auto& [name, formula] : problem.diagnostics) {
    diagnostics.push_back(measuring.as_on_paper(one_real_number(running, formula, "a diagnostic")));
    if (mesh.has_walls()) note(roughness_of(parities, formula, diagnostics.back()));
  }
  if (problem.stop_when)
    stop_when =
        measuring.as_on_paper(one_real_number(running, *problem.stop_when, "a test for stopping"));
}

std::optional<std::vector<Lowering::Series>> tangents_of(std::vector<Lowering::Series> formulas) {
  Graph& graph = *formulas.front().formula.graph;
  std::map<NodeId, Expr> rates{{-1, graph.constant(0)}};
  for (const NodeId id : graph.ancestors(formulas_of(formulas))) {
    const Node& node = graph[id];
    const std::array of_arguments{rates.at(node.args[0]), rates.at(node.args[1]),
                                  rates.at(node.args[2])};
    std::optional<Expr> rate;
    if (node.kind == Kind::field) {
      rate = graph.field(node.tag + static_cast<int>(formulas.size()), node.parity());
    } else if (std::ranges::all_of(of_arguments, [](Expr each) { return each.is(0); })) {
      if (node.kind != Kind::input) rate = graph.constant(0);
    } else if (node.kind == Kind::operation) {
      if (is_smooth(node.op, of_arguments[0])) rate = rate_of_change(graph.at(id), of_arguments);
    } else if (node.kind == Kind::reduction) {
      rate = rate_of_reduction(graph.at(id), of_arguments[0]);
    } else {  // all others are linear
      rate = graph.rebuild(id, std::span(of_arguments).first(node.arguments().size()));
    }
    if (!rate) return std::nullopt;
    rates[id] = *rate;
  }
  for (Lowering::Series& each : formulas) each.formula = rates.at(each.formula.id);
  return formulas;
}

}  // namespace meshwave::detail
