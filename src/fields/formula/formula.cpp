#include <meshwave/fields/formula/formula.hpp>
#include <meshwave/fields/formula/translator.hpp>

namespace meshwave {

double evaluate_constant(const Formula& formula, const std::vector<NamedFormula>& names) {
  detail::Names known;
  known.declare_all(detail::Names::Kind::definition, names);
  detail::Graph graph;
  detail::Translator translator(graph, known, nullptr, detail::Translator::Context::start);
  const auto value = translator.translate_scalar(formula).expr.constant();
  if (!value)
    detail::refuse(formula, "a constant is needed, but this depends on time or on chance.");
  if (value->imag() != 0) detail::refuse(formula, "a real number is needed, but this is complex.");
  return value->real();
}

}  // namespace meshwave
