#include <algorithm>

#include <meshwave/solvers/pde/linear_part.hpp>

namespace meshwave::detail {

Spectra operator+(const Spectra& a, const Spectra& b) {
  Spectra sum = a;
  std::ranges::transform(a.components, b.components, sum.components.begin(), std::plus());
  return sum;
}

Spectra operator-(const Spectra& a, const Spectra& b) { return a + -1 * b; }

Spectra operator*(double factor, const Spectra& a) {
  Spectra product = a;
  for (ComplexExpr& z : product.components) z = factor * z;
  return product;
}

Spectra keep(const Spectra& a) {
  Spectra kept = a;
  for (ComplexExpr& z : kept.components) z = {z.re.graph->keep(z.re), z.im.graph->keep(z.im)};
  return kept;
}

Spectra operator*(const Multiplier& multiplier, const Spectra& a) {
  Spectra product = 0 * a;
  for (const auto& [row, column, value] : multiplier.entries) {
    product.components[row] = product.components[row] + value * a.components[column];
  }
  return product;
}

LinearPart::LinearPart(Graph& graph, std::span<const StiffSymbol> symbols,
                       const std::vector<ComplexExpr>& factors, Expr mask)
    : graph_(graph), symbols_(symbols), factors_left_(factors) {
  const auto same = [](ComplexExpr a, ComplexExpr b) {
    return a.re.id == b.re.id && a.im.id == b.im.id;
  };
  for (const StiffSymbol& field : symbols) {
    // Holding a factor must not add tables: by making one of a number, or by ending a sharing.
    const ComplexExpr factor = factors[field.component];
    const auto agrees = [&](const StiffSymbol& other) {
      return !same(other.a, field.a) || !same(other.b, field.b) ||
             (same(factors[other.component], factor) &&
              same(factors[other.last_component()], factor));
    };
    const bool has_tables = !field.a.is_uniform() || !field.b.is_uniform() || !mask.is_uniform();
    const bool holds = (has_tables || factor.is_uniform()) && std::ranges::all_of(symbols, agrees);
    factors_held_.push_back(holds ? factor * mask : mask);
    if (holds)
      factors_left_[field.component] = factors_left_[field.last_component()] = factor.like(1);
  }
}

Multiplier LinearPart::tabulate(const Function& function, bool is_weight) {
  const auto of = [&](ComplexExpr symbol) { return function(graph_.input(Input::step) * symbol); };
  Multiplier multiplier;
  for (std::size_t field = 0; field < symbols_.size(); ++field) {
    const auto& [re, is_complex, a, b] = symbols_[field];
    // function(A + iB) is again P + iQ, for operators P and Q that keep real fields real.
    ComplexExpr p;
    ComplexExpr q;
    if (b.constant() == 0.0) {
      p = of(a);
      q = b;
    } else if (a.is_real() && b.is_real()) {
      const ComplexExpr both = of({a.re, b.re});
      p = both.re;
      q = both.im;
    } else {
      const ComplexExpr plus = of(a + times_i(b));
      const ComplexExpr minus = of(a - times_i(b));
      p = 0.5 * (plus + minus);
      q = 0.5 * times_i(minus - plus);
    }
    p = tabulated(is_weight ? p * factors_held_[field] : p);
    q = tabulated(is_weight ? q * factors_held_[field] : q);
    multiplier.entries.push_back({re, re, p});
    if (is_complex) {
      const int im = re + 1;
      multiplier.entries.insert(multiplier.entries.end(), {{re, im, -q}, {im, re, q}, {im, im, p}});
    }
  }
  return multiplier;
}

ComplexExpr LinearPart::tabulated(ComplexExpr value) {
  const auto table = [&](Expr part) {
    if (part.is_uniform()) return part;
    if (!tables_.contains(part.id)) tables_[part.id] = graph_.table_for(part);
    return tables_[part.id];
  };
  return {table(value.re), table(value.im)};
}

std::vector<Assignment> LinearPart::tables_for(const std::vector<Assignment>& step) const {
  const std::vector<NodeId> read = graph_.ancestors(values_of(step));
  std::vector<Assignment> needed;
  for (const auto& [value, array] : tables_) {
    if (std::ranges::binary_search(read, array.id)) needed.push_back({array, graph_.at(value)});
  }
  return needed;
}

}  // namespace meshwave::detail
