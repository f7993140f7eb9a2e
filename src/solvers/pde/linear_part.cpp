// Tables of the phi functions of a stiff part, for single and for coupled fields.

#include <algorithm>
#include <cmath>
#include <utility>

#include <meshwave/fields/formula/reflection.hpp>
#include <meshwave/solvers/pde/linear_part.hpp>

namespace meshwave::detail {
namespace {

bool are_same(ComplexExpr a, ComplexExpr b) { return a.re.id == b.re.id && a.im.id == b.im.id; }

bool is_even_in_k(ComplexExpr z) { return is_even_in_k(z.re) && is_even_in_k(z.im); }

/// phi_k(z), right to rounding for every z.
ComplexExpr phi_of(int k, ComplexExpr z) {
  ComplexExpr recurrence = fused::Exp::complex(z.pair());
  if (k == 0) return recurrence;
  if (z.constant() == 0.0) return z.like(inverse_factorial(k));
  const ComplexExpr inverse = z.like(1) / z;
  for (int j = 0; j < k; ++j) recurrence = (recurrence - z.like(inverse_factorial(j))) * inverse;

  ComplexExpr series = z.like(inverse_factorial(last_factorial));
  for (int j = last_factorial - 1; j >= k; --j) series = series * z + z.like(inverse_factorial(j));

  const Expr size_squared = z.re * z.re + z.im * z.im;
  return where(apply(Op::less, size_squared, z.re.like(series_radius * series_radius)), series,
               recurrence);
}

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

/// The phi functions of the matrix  Z = scale * step * L  of each mode, by scaling and doubling. No
/// eigenvectors are needed, so the matrix may be defective.
///
/// Arrays hold the functions at one size of step. Seeds fill them by series for a small one, and
/// doublings take them to twice that, until they are those of half the true step.
class CoupledPhi {
 public:
  CoupledPhi(Graph& graph, const std::vector<int>& components, const Multiplier& stiff,
             double scale)
      : graph_(graph), components_(components) {
    for (const int i : components) identity_.add(i, i, graph.constant(1));
    z_ = ComplexExpr(scale * graph.input(HostInput::step)) * (identity_ * stiff);
  }

  /// Of Z / 2 or of Z. It takes arrays for phi_0 to phi_k.
  Multiplier phi(int k, bool of_half) {
    for (int n = static_cast<int>(phis_.size()); n <= k; ++n) {
      // By Horner's rule, in which each phi is a step towards the one below.
      Multiplier series;
      for (int j = std::max(n, 3) + 10; j >= n; --j)
        series = z_ * series + (j > 0 ? inverse_factorial(j) : 0) * identity_;
      provide_arrays(phis_.emplace_back(Function{series}), [&] {
        // 2^n phi_n(2Z) = (exp(Z) + 1) phi_n(Z) + the sum of phi_j(Z) / (n - j)! for 0 < j < n.
        Multiplier sum = phis_[0].arrays * phis_[n].arrays;
        for (int j = 1; j < n; ++j) sum = sum + inverse_factorial(n - j) * phis_[j].arrays;
        return std::ldexp(1, -n) * sum + std::ldexp(2, -n) * phis_[n].arrays;
      });
    }
    const Multiplier& value = of_half ? phis_[k].arrays : phis_[k].doubled;
    return k == 0 ? identity_ + value : value;
  }

  /// For noise of covariance Q, the G for which G G^H is the mean over the step of
  /// exp(sL) Q exp(sL)^H.
  Multiplier noise_factor(const Multiplier& covariance) {
    // The sum of (Z . + . Z^H)^j Q / (j + 1)!, whose operator has twice the norm.
    for (int j = 14; j > 0; --j) {
      const Multiplier half = z_ * noise_.seed;
      noise_.seed = half + adjoint(half) + inverse_factorial(j) * (identity_ * covariance);
    }
    const Multiplier decay = phi(0, true);
    provide_arrays(noise_,
                   [&] { return 0.5 * (noise_.arrays + decay * noise_.arrays * adjoint(decay)); });

    // Cholesky's method. The matrix may be singular, and a column is then zero.
    const Expr zero = graph_.constant(0);
    Multiplier factor;
    Multiplier rest = noise_.doubled;
    for (const int j : components_) {
      const Expr pivot = rest.at(j, j, graph_).re;
      const Expr root = apply(Op::sqrt, apply(Op::max, pivot, zero));
      const Expr inverse = where(root, graph_.constant(1) / root, zero);
      Multiplier column;
      for (const int i : components_) {
        if (i >= j) column.add(i, j, i == j ? root : rest.at(i, j, graph_) * inverse);
      }
      rest = rest + -1 * (column * adjoint(column));
      factor = factor + column;
    }
    return factor;
  }

  /// For all that those two have needed.
  void add_assignments(std::vector<Assignment>& seeds, std::vector<Assignment>& doublings) const {
    const auto add = [&](const Function& function) {
      for (const auto& [place, arrays] : function.arrays.entries) {
        for (Expr ComplexExpr::* const part : {&ComplexExpr::re, &ComplexExpr::im}) {
          if ((arrays.*part).is(0)) continue;
          const auto [row, column] = place;
          seeds.push_back({arrays.*part, function.seed.at(row, column, graph_).*part});
          doublings.push_back({arrays.*part, function.doubled.at(row, column, graph_).*part});
        }
      }
    };
    std::ranges::for_each(phis_, add);
    add(noise_);
  }

 private:
  struct Function {
    Multiplier seed;
    Multiplier arrays{};
    Multiplier doubled{};
  };

  /// Gives it an array for each part that its seed or any of its doublings has.
  void provide_arrays(Function& function, const std::function<Multiplier()>& doubled) {
    const auto adds_arrays_for = [&](const Multiplier& values) {
      bool has_added = false;
      const auto provide = [&](Expr& array, Expr value) {
        if (value.is(0) || !array.is(0)) return;
        array = graph_.array(Domain::modes, true);
        has_added = true;
      };
      for (const auto& [place, value] : values.entries) {
        ComplexExpr& arrays =
            function.arrays.entries.try_emplace(place, graph_.constant(0)).first->second;
        provide(arrays.re, value.re);
        provide(arrays.im, value.im);
      }
      return has_added;
    };
    adds_arrays_for(function.seed);
    do function.doubled = doubled();
    while (adds_arrays_for(function.doubled));
  }

  Graph& graph_;
  std::vector<int> components_;
  Multiplier identity_;
  Multiplier z_;
  /// The first is exp(Z) - 1, which keeps its digits through many doublings.
  std::vector<Function> phis_;
  Function noise_;
};

/// Components that are coupled, and their functions by scale.
struct LinearPart::Group {
  std::vector<int> components;
  std::map<double, CoupledPhi> functions{};

  CoupledPhi& at(double scale, Graph& graph, const Multiplier& stiff) {
    return functions.try_emplace(scale, graph, components, stiff, scale).first->second;
  }
};

LinearPart::~LinearPart() = default;

LinearPart::LinearPart(Graph& graph, const Model& model, Multiplier stiff,
                       const std::vector<ComplexExpr>& factors, std::vector<Expr> masks)
    : graph_(graph),
      model_(model),
      stiff_(std::move(stiff)),
      masks_(std::move(masks)),
      factors_held_(masks_.begin(), masks_.end()),
      factors_left_(factors) {
  const auto entry = [&](int row, int column) { return stiff_.at(row, column, graph); };
  for (const std::vector<int>& group : model.groups) {
    if (const Unknown& field = model.unknowns[group[0]]; group.size() == 1) {
      singles_.push_back(
          {field, entry(field.component, field.component),
           field.is_complex ? entry(field.component + 1, field.component) : graph.constant(0)});
      continue;
    }
    std::vector<int> components;
    for (const int index : group) {
      for (int i = model.unknowns[index].component; i <= model.unknowns[index].last_component();
           ++i)
        components.push_back(i);
    }
    coupled_.push_back({components});
    for (const int i : components) {
      coupling_is_even_ &= !model.projection.acts_on(i);
      for (const int j : components) coupling_is_even_ &= is_even_in_k(entry(i, j));
    }
  }
  for (const Unknown& memory : model.memories)
    singles_.push_back({memory, graph.constant(0), graph.constant(0)});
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

Multiplier LinearPart::tabulate(const std::vector<Term>& terms, bool is_weight) {
  const Expr scale = is_weight ? graph_.input(HostInput::step) : graph_.constant(1);
  const std::vector<ComplexExpr> factors =
      is_weight ? factors_held_ : std::vector<ComplexExpr>(masks_.size(), graph_.constant(1));
  const auto function = [&](ComplexExpr z) {
    ComplexExpr total = graph_.constant(0);
    for (const auto& [factor, sum] : terms) {
      ComplexExpr own = graph_.constant(0);
      for (const auto& [which, weight] : sum.weights)
        own = own + weight * phi_of(which.second, which.first * z);
      total = total + factor * own;
    }
    return scale * total;
  };
  Multiplier multiplier;
  for (const Single& single : singles_)
    add_single(single, function, factors[single.field.component], multiplier);
  for (Group& group : coupled_) {
    Multiplier total;
    for (const auto& [factor, sum] : terms) {
      Multiplier own;
      for (const auto& [which, weight] : sum.weights) {
        // The last doubling has a fraction and its half.
        const auto [c, k] = which;
        own = own + weight * group.at(c > 0.5 ? c : 2 * c, graph_, stiff_).phi(k, c <= 0.5);
      }
      total = total + ComplexExpr(factor) * own;
    }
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
      return apply(Op::sqrt, step * model_.variance_factors[i] * phi_of(1, 2 * z.re).re);
    };
    add_single(single, root_of_variance, masks_[i], multiplier);
  }
  for (Group& group : coupled_) {
    const Multiplier factor =
        group.at(1, graph_, stiff_).noise_factor(covariance_of(model_, group.components));
    add_coupled(ComplexExpr(apply(Op::sqrt, step)) * factor, {masks_.begin(), masks_.end()},
                multiplier);
  }
  return multiplier;
}

Multiplier LinearPart::unit_noise() {
  const Expr step = graph_.input(HostInput::step);
  Multiplier multiplier;
  for (const Single& single : singles_) {
    const auto root_of_variance = [&](ComplexExpr z) -> ComplexExpr {
      return apply(Op::sqrt, step * phi_of(1, 2 * z.re).re);
    };
    add_single(single, root_of_variance, masks_[single.field.component], multiplier);
  }
  // What a component loses to its own damping within the step is made up for.
  std::vector<ComplexExpr> gains;
  for (int i = 0; const Expr mask : masks_) {
    const ComplexExpr z = step * stiff_.at(i, i, graph_).re;
    gains.emplace_back(is_coupled(i++)
                           ? mask * apply(Op::sqrt, step * phi_of(1, 2 * z).re) / phi_of(1, z).re
                           : mask);
  }
  for (Group& group : coupled_)
    add_coupled(group.at(1, graph_, stiff_).phi(1, false), gains, multiplier);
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

Multiplier LinearPart::tabulated(Multiplier values) {
  for (auto& [place, value] : values.entries) value = tabulated(value);
  return values;
}

ComplexExpr LinearPart::tabulated(ComplexExpr value, bool is_known_even) {
  const auto table = [&](Expr part) {
    if (part.is_uniform()) return part;
    if (part.is(Op::negate) && tables_.contains(part.argument(0).id))
      return -tables_[part.argument(0).id];
    if (!tables_.contains(part.id))
      tables_[part.id] = graph_.array(Domain::modes, true, is_known_even || is_even_in_k(part));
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

void LinearPart::add_assignments(std::vector<Assignment>& seeds,
                                 std::vector<Assignment>& doublings) const {
  for (const Group& group : coupled_) {
    for (const auto& [scale, functions] : group.functions)
      functions.add_assignments(seeds, doublings);
  }
}

Expr LinearPart::coupled_norm() const {
  Expr sum = graph_.constant(0);
  for (const auto& [place, value] : stiff_.entries) {
    if (is_coupled(place.first)) sum = sum + apply(Op::abs, value.re) + apply(Op::abs, value.im);
  }
  return sum;
}

}  // namespace meshwave::detail
