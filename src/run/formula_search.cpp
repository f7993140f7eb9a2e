#include <algorithm>
#include <map>
#include <string_view>

#include <meshwave/fields/formula/parser.hpp>
#include <meshwave/run/formula_search.hpp>

namespace meshwave::detail {
namespace {

using FormulasByName = std::map<std::string_view, const Formula*>;

FormulasByName definitions_of(const PdeProblem& problem) {
  FormulasByName named;
  for (const auto& [name, formula] : problem.definitions) named[name] = &formula;
  return named;
}

/// Each of `unvisited` is followed once, when a formula names it.
bool calls_any(const Formula& formula, std::initializer_list<std::string_view> functions,
               int argument_count, FormulasByName& unvisited) {
  return std::ranges::any_of(parse(formula), [&](const Syntax& syntax) {
    if (syntax.kind == Syntax::Kind::call) {
      return syntax.argument_count == argument_count &&
             std::ranges::find(functions, syntax.word) != functions.end();
    }
    if (syntax.kind != Syntax::Kind::name) return false;
    const auto named = unvisited.extract(syntax.word);
    return named && calls_any(*named.mapped(), functions, argument_count, unvisited);
  });
}

}  // namespace

bool is_random_start(const Formula& initial, const PdeProblem& problem) {
  FormulasByName named = definitions_of(problem);
  for (const Equation& equation : problem.equations) named[equation.name] = &equation.initial;
  return calls_any(initial, {"normal", "uniform"}, 0, named);
}

bool takes_extreme(const Formula& diagnostic, const PdeProblem& problem) {
  FormulasByName named = definitions_of(problem);
  return calls_any(diagnostic, {"min", "max"}, 1, named);
}

}  // namespace meshwave::detail
