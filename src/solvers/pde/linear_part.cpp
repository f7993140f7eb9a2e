#include <algorithm>
#include <utility>

#include <meshwave/fields/formula/reflection.hpp>
#include <meshwave/solvers/pde/linear_part.hpp>
#include <meshwave/solvers/pde/phi.hpp>

namespace meshwave::detail {
namespace {

bool are_same(ComplexExpr a, ComplexExpr b) { return a.re.id == b.re.id && a.im.id == b.im.id; }

bool is_even_in_k(ComplexExpr z) { return is_even_in_k(z.re) && is_even_in_k(z.im); }

/// The covariance of the noise of some unknowns.
Multiplier covariance_of(const Model& model, const std::vector<int>& components) {
  Multiplier covariance;
  for (const int i : components) {
    Multiplier own;
    own.add(i, i, model.variances[i] * model.variance_factors[i]);
    covariance =
        covariance + (model.projection.acts_on(i) ? model.projection.matrix_for(i) * own : own);
  }
  return covariance;
}

}  // namespace

LinearPart::LinearPart(Graph& graph, const Model& model, const std::vector<ComplexExpr>& factors,
                       std::vector<Expr> masks)
    : graph_(graph),
      model_(model),
      masks_(std::move(masks)),
      factors_held_(masks_.begin(), masks_.end()),
      factors_left_(factors) {
  const auto entry = [&](int row, int column) {
    const auto found = model.stiff.entries.find({row, column});
    return found != model.stiff.entries.end() ? found->second : graph.constant(0);
  };
  for (const std::vector<int>& group : model.groups) {
    if (const Unknown& field = model.unknowns[group[0]]; group.size() == 1) {
      singles_.push_back(
          {field, entry(field.component, field.component),
           field.is_complex ? entry(field.component + 1, field.component) : graph.constant(0)});
      continue;
    }
    std::vector<int> components;
    for (const int rank : group) {
      for (int i = model.unknowns[rank].component; i <= model.unknowns[rank].last_component(); ++i)
        components.push_back(i);
    }
    coupled_.emplace_back(graph, components, model.stiff, covariance_of(model, components));
    for (const int i : components) {
      coupling_is_even_ &= !model.projection.acts_on(i);
      for (const int j : components) coupling_is_even_ &= is_even_in_k(entry(i, j));
    }
  }
  choose_factors();
}

void LinearPart::choose_factors() {
  const std::vector<ComplexExpr> factors = factors_left_;
  const auto hold = [&](int component) {
    // A factor does not commute with a projection.
    if (model_.projection.acts_on(component)) return;
    factors_held_[component] = factors[component] * masks_[component];
    factors_left_[component] = graph_.constant(1);
  };
  for (const Single& single : singles_) {
    // Holding a factor must not add tables: by making one of a number, or by ending a sharing.
    const ComplexExpr factor = factors[single.field.component];
    const auto agrees = [&](const Single& other) {
      return !are_same(other.a, single.a) || !are_same(other.b, single.b) ||
             (are_same(factors[other.field.component], factor) &&
              are_same(factors[other.field.last_component()], factor));
    };
    const bool has_tables = !single.a.is_uniform() || !single.b.is_uniform() ||
                            !masks_[single.field.component].is_uniform();
    if (!(has_tables || factor.is_uniform()) || !std::ranges::all_of(singles_, agrees)) continue;
    hold(single.field.component);
    hold(single.field.last_component());
  }
  for (int component = 0; component < std::ssize(factors); ++component) {
    if (is_coupled(component) && factors[component].is_real() && is_even_in_k(factors[component]))
      hold(component);
  }
}

bool LinearPart::is_coupled(int component) const {
  return std::ranges::none_of(singles_, [&](const Single& single) {
    return component >= single.field.component && component <= single.field.last_component();
  });
}

Multiplier LinearPart::tabulate(const PhiSum& sum, bool is_weight) {
  const Expr scale = is_weight ? graph_.input(HostInput::step) : graph_.constant(1);
  const std::vector<ComplexExpr> factors =
      is_weight ? factors_held_ : std::vector<ComplexExpr>(masks_.size(), graph_.constant(1));
  const auto function = [&](ComplexExpr z) {
    ComplexExpr total = graph_.constant(0);
    for (int n = 0; n < 4; ++n) {
      if (sum.weights.at(n) != 0)
        total = total + sum.weights.at(n) * phi(n, sum.of_half_step ? 0.5 * z : z);
    }
    return scale * total;
  };
  Multiplier multiplier;
  for (const Single& single : singles_)
    add_single(single, function, factors[single.field.component], multiplier);
  for (const CoupledPhi& group : coupled_) {
    Multiplier total;
    for (int n = 0; n < 4; ++n) total = total + sum.weights.at(n) * group.phi(n, sum.of_half_step);
    add_coupled(ComplexExpr(scale) * total, factors, multiplier);
  }
  return multiplier;
}

Multiplier LinearPart::noise() {
  const Expr step = graph_.input(HostInput::step);
  Multiplier multiplier;
  for (const Single& single : singles_) {
    const int i = single.field.component;
    if (model_.variances[i].is(0)) continue;
    // The integral of |exp(sL)|^2 over the step.
    const auto root_of_variance = [&](ComplexExpr z) -> ComplexExpr {
      return apply(Op::sqrt, step * model_.variance_factors[i] * phi(1, 2 * z.re).re);
    };
    add_single(single, root_of_variance, masks_[i], multiplier);
  }
  for (const CoupledPhi& group : coupled_) {
    add_coupled(ComplexExpr(apply(Op::sqrt, step)) * group.noise_factor(),
                {masks_.begin(), masks_.end()}, multiplier);
  }
  return multiplier;
}

void LinearPart::add_single(const Single& single, const Function& function, ComplexExpr factor,
                            Multiplier& multiplier) {
  const auto of = [&](ComplexExpr symbol) {
    return function(graph_.input(HostInput::step) * symbol);
  };
  const auto& [field, a, b] = single;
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
  p = tabulated(p * factor);
  q = tabulated(q * factor);
  const int re = field.component;
  multiplier.add(re, re, p);
  if (!field.is_complex) return;
  multiplier.add(re, re + 1, -q);
  multiplier.add(re + 1, re, q);
  multiplier.add(re + 1, re + 1, p);
}

void LinearPart::add_coupled(const Multiplier& values, const std::vector<ComplexExpr>& factors,
                             Multiplier& multiplier) {
  for (const auto& [place, value] : values.entries) {
    multiplier.add(place.first, place.second,
                   tabulated(value * factors[place.second], coupling_is_even_));
  }
}

ComplexExpr LinearPart::tabulated(ComplexExpr value, bool is_known_even) {
  const auto table = [&](Expr part) {
    if (part.is_uniform()) return part;
    if (!tables_.contains(part.id))
      tables_[part.id] = graph_.table(is_known_even || is_even_in_k(part));
    return tables_[part.id];
  };
  return {table(value.re), table(value.im)};
}

std::vector<Assignment> LinearPart::tables_for(const std::vector<Expr>& roots) const {
  const std::vector<NodeId> read = graph_.ancestors(roots);
  std::vector<Assignment> needed;
  for (const auto& [value, array] : tables_) {
    if (std::ranges::binary_search(read, array.id)) needed.push_back({array, graph_.at(value)});
  }
  return needed;
}

Expr LinearPart::coupled_norm() const {
  Expr sum = graph_.constant(0);
  for (const auto& [place, value] : model_.stiff.entries) {
    if (is_coupled(place.first)) sum = sum + apply(Op::abs, value.re) + apply(Op::abs, value.im);
  }
  return sum;
}

}  // namespace meshwave::detail
