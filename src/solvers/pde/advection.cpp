// Finds advection by what quadratic terms make of pairs of waves, and so however it is typed.

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <tuple>

#include <meshwave/fields/formula/fourier_symbol.hpp>
#include <meshwave/fields/formula/geometry.hpp>
#include <meshwave/solvers/pde/advection.hpp>

namespace meshwave::detail {
namespace {

/// weight * scale * outer(factors[0] * factors[1]), in the equation of this component.
struct Product {
  int component;
  double weight;
  Expr scale;
  Derivative outer;
  std::array<Lowering::Thing, 2> factors;

  Derivative all_derivatives() const {
    return outer * factors[0].derivative * factors[1].derivative;
  }
};

Expr written_out(Graph& graph, const Lowering::Thing& thing, double weight) {
  return weight *
         (graph.at(thing.scale) * graph.differentiate(thing.derivative, graph.at(thing.atom)));
}

/// A term, multiplied out.
struct Quadratic {
  std::vector<Product> products;
  Expr lower_terms;
};

/// It has no products unless both factors are sums of derivatives of fields, and of uniform values.
/// The fields' tags must be below `advected`.
Quadratic multiplied_out(Graph& graph, int component, const Lowering::Thing& thing, double weight,
                         int advected) {
  const Expr atom = graph.at(thing.atom);
  if (!atom.is(Op::multiply) || atom.is_uniform()) return {};
  std::array<Lowering::Terms, 2> linear;
  std::array uniform{atom.like(0), atom.like(0)};
  for (const int side : {0, 1}) {
    for (const auto& [part, its_weight] : Lowering::terms_of(atom.argument(side), 1)) {
      if (graph.at(part.atom).is_uniform()) {
        uniform.at(side) = uniform.at(side) + written_out(graph, part, its_weight);
      } else if (graph[part.atom].kind == Kind::field && graph[part.atom].tag < advected &&
                 linear.at(side).size() < 16) {
        linear.at(side)[part] = its_weight;
      } else {
        return {};
      }
    }
  }
  std::vector<Product> products;
  Expr lower = uniform[0] * atom.argument(1);
  for (const auto& [a, of_a] : linear[0]) {
    lower = lower + uniform[1] * written_out(graph, a, of_a);
    for (const auto& [b, of_b] : linear[1]) {
      const Expr scale = graph.at(thing.scale) * graph.at(a.scale) * graph.at(b.scale);
      products.push_back({component, weight * of_a * of_b, scale, thing.derivative, {a, b}});
    }
  }
  return {products, written_out(graph, {lower.id, thing.derivative, thing.scale}, weight)};
}

/// A parametric value, as a number times powers of what is no product.
struct Monomial {
  double number = 1;
  std::map<NodeId, double> powers;

  explicit Monomial(Expr value) {
    for (std::map<NodeId, double> pending{{value.id, 1}}; !pending.empty();) {
      const auto [id, power] = *pending.rbegin();
      pending.erase(id);
      const Expr each = value.graph->at(id);
      if (each.is(Op::multiply) || each.is(Op::divide)) {
        pending[each.argument(0).id] += power;
        pending[each.argument(1).id] += each.is(Op::divide) ? -power : power;
      } else if (each.is(Op::negate)) {
        number *= std::pow(-1, power);
        pending[each.argument(0).id] += power;
      } else if (const std::optional<double> constant = each.constant()) {
        number *= std::pow(*constant, power);
      } else if (power != 0) {
        powers[id] = power;
      }
    }
  }
};

/// The parametric a, if a user's operator is the inverse of  a*laplacian + b.
std::optional<Expr> screened_laplacian(Graph& graph, const Mesh& mesh, int index) {
  Expr symbol = graph.symbol(index).re;
  if (symbol.is(Op::where) && symbol.argument(0).id == is_mean_mode(graph).id)
    symbol = symbol.argument(2);
  const Lowering::Terms terms = Lowering::terms_of(symbol, 1);
  if (terms.size() != 1 || !graph.symbol(index).im.is(0)) return std::nullopt;
  const auto& [thing, weight] = *terms.begin();
  const Expr quotient = graph.at(thing.atom);
  if (!graph.at(thing.scale).is(1) || !quotient.is(Op::divide) || !quotient.argument(0).constant())
    return std::nullopt;
  Expr slope = symbol.like(0);
  for (const auto& [part, its_weight] : Lowering::terms_of(quotient.argument(1), 1)) {
    if (graph.at(part.atom).is_uniform()) continue;
    if (part.atom != graph.geometry(Geometry::k_squared).id) return std::nullopt;
    slope = slope + its_weight * graph.at(part.scale);
  }
  return slope / (-weight * std::pow(wavenumber_unit(mesh), 2) * quotient.argument(0));
}

/// Products of the `size` components from `source`, in the equations of those from `target`. There
/// are several if both are solenoidal vectors.
class Advection {
 public:
  Advection(Graph& graph, const Mesh& mesh, int target, int source, int size)
      : graph_(graph), mesh_(mesh), target_(target), source_(source), size_(size) {}

  /// One sum for each equation, if the products are nothing but advection.
  std::optional<std::vector<Expr>> rewritten(const std::vector<Product>& products,
                                             const Model& model) const {
    // Terms can cancel only if they have the same parameters, operators and degree.
    std::map<std::tuple<std::map<NodeId, double>, std::vector<int>, int>, std::vector<Product>>
        alike;
    for (const Product& each : products) {
      const Derivative all = each.all_derivatives();
      alike[{Monomial(each.scale).powers, all.symbols, all.degree()}].push_back(each);
    }
    std::vector<Expr> fields;
    for (int i = source_; i < source_ + size_; ++i)
      fields.push_back(graph_.field(i, model.explicit_parts[i].parity));
    std::vector<Expr> sums(size_, graph_.constant(0));
    for (const auto& [key, group] : alike) {
      if (response_of(group).is_multiple(0, {})) continue;
      auto terms = matched(group, fields, group[0].factors[0].derivative);
      if (!terms) terms = matched(group, fields, group[0].factors[1].derivative);
      if (!terms) return std::nullopt;
      std::ranges::transform(sums, *terms, sums.begin(), std::plus());
    }
    return sums;
  }

 private:
  /// So that a whole coefficient is found as one.
  using Wide = long double;
  using Vector = std::array<Wide, 3>;

  /// What some products make of each trial pair of waves.
  struct Response {
    std::vector<Wide> values;
    Wide largest_term = 0;

    bool is_multiple(Wide ratio, const std::vector<Wide>& other) const {
      for (std::size_t i = 0; i < values.size(); ++i) {
        const Wide gap = std::abs(values[i] - (other.empty() ? 0 : ratio * other[i]));
        if (!std::isfinite(gap) || gap > 1e-14 * largest_term) return false;
      }
      return true;
    }
  };

  template <class Values>
  static Wide dot(const Values& a, const Values& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), Wide{0});
  }

  Vector arbitrary(int seed) const {
    Vector vector{};
    for (int axis = 0; axis < mesh_.dimension(); ++axis)
      vector.at(axis) = std::sin(std::pow(3 * seed + axis + 1, 2));
    return vector;
  }

  Vector projected(Vector amplitudes, const Vector& k) const {
    if (size_ == 1 || k == Vector{}) return amplitudes;
    const Wide along = dot(amplitudes, k) / dot(k, k);
    for (int axis = 0; axis < 3; ++axis) amplitudes.at(axis) -= along * k.at(axis);
    return amplitudes;
  }

  /// What it multiplies exp(k.x) by. A user's operator stands for any function of k, or for the
  /// inverse of  laplacian + b  with any b.
  Wide on_wave(const Derivative& derivative, const Vector& k) const {
    const bool is_mean = k == Vector{};
    if (is_mean && !derivative.keeps_constants()) return 0;
    Wide factor = std::pow(dot(k, k), derivative.laplacians);
    for (int axis = 0; axis < 3; ++axis) factor *= std::pow(k.at(axis), derivative.order.at(axis));
    for (const int index : derivative.symbols) {
      const Wide any = 2 + std::sin(index + 1 + dot(k, arbitrary(index)));
      const bool is_screened = !is_mean && screened_laplacian(graph_, mesh_, index);
      factor *= is_screened ? 1 / (dot(k, k) + 2 + std::cos(index)) : any;
    }
    return factor;
  }

  Response response_of(const std::vector<Product>& products) const {
    const Vector p = arbitrary(1);
    // The mean needs trials of its own, as a factor and as a result, for inv_laplacian drops it.
    const std::array<std::array<Vector, 2>, 6> trials{{{p, arbitrary(2)},
                                                       {arbitrary(3), arbitrary(4)},
                                                       {arbitrary(5), arbitrary(6)},
                                                       {p, {-p[0], -p[1], -p[2]}},
                                                       {p, {}},
                                                       {}}};
    Response response;
    for (const auto& waves : trials) {
      Vector k{};
      std::ranges::transform(waves[0], waves[1], k.begin(), std::plus());
      const auto factor = [&](const Lowering::Thing& thing, int wave) {
        return projected(arbitrary(7 + wave), waves.at(wave)).at(graph_[thing.atom].tag - source_) *
               on_wave(thing.derivative, waves.at(wave));
      };
      Vector sum{};
      for (const auto& [component, weight, scale, outer, factors] : products) {
        for (const int first : {0, 1}) {
          const Wide term = on_wave(outer, k) * weight * Monomial(scale).number *
                            factor(factors[0], first) * factor(factors[1], 1 - first);
          sum.at(component - target_) += term;
          response.largest_term = std::max(response.largest_term, std::abs(term));
        }
      }
      std::ranges::copy(projected(sum, k), std::back_inserter(response.values));
    }
    return response;
  }

  /// c * div(u u - u_last^2) for a vector u, or the curl of that for a stream function.
  std::vector<Expr> stress_form(Expr c, const std::vector<Expr>& flow) const {
    const auto slope = [&](int axis, Expr of) {
      return graph_.differentiate(Derivative::along(axis), of);
    };
    const std::vector<Expr> u =
        size_ > 1 ? flow : std::vector{slope(1, flow[0]), -slope(0, flow[0])};
    // The square of a velocity may be beyond single precision where its advection is not.
    const double unit = wavenumber_unit(mesh_);
    const auto product = [&](int i, int j) {
      return unit * c * u[std::min(i, j)] * u[std::max(i, j)];
    };
    const int last = static_cast<int>(u.size()) - 1;
    std::vector<Expr> force(u.size(), c.like(0));
    for (int i = 0; i <= last; ++i) {
      for (int j = 0; j <= last; ++j) {
        const Expr stress = product(i, j) - (i == j ? product(last, last) : c.like(0));
        force[i] = force[i] + 1 / unit * slope(j, stress);
      }
    }
    return size_ > 1 ? force : std::vector{slope(0, force[1]) - slope(1, force[0])};
  }

  /// That form of a group of products, if the flow is the fields under the operators in `inner`.
  std::optional<std::vector<Expr>> matched(const std::vector<Product>& group,
                                           std::vector<Expr> flow, const Derivative& inner) const {
    const auto under = [&](const Derivative& derivative, std::vector<Expr> values) {
      const Derivative operators{.laplacians = derivative.laplacians,
                                 .symbols = derivative.symbols};
      for (Expr& each : values) each = graph_.differentiate(operators, each);
      return values;
    };
    flow = under(inner, flow);
    const auto form = [&](Expr c) { return under(group[0].outer, stress_form(c, flow)); };
    std::vector<Product> trial;
    for (int component = target_; const Expr each : form(graph_.constant(1))) {
      for (const auto& [thing, weight] : Lowering::terms_of(each, 1)) {
        std::ranges::copy(
            multiplied_out(graph_, component, thing, weight, source_ + size_).products,
            std::back_inserter(trial));
      }
      ++component;
    }
    const Response typed = response_of(group);
    const std::vector<Wide> found = response_of(trial).values;
    const Wide ratio = dot(typed.values, found) / dot(found, found);
    if (!typed.is_multiple(ratio, found)) return std::nullopt;

    Expr c = static_cast<double>(ratio / Monomial(group[0].scale).number) * group[0].scale;
    // The trials took a as 1 in each inverse of  a*laplacian + b.
    std::vector<int> added;
    std::ranges::set_difference(trial[0].all_derivatives().symbols,
                                group[0].all_derivatives().symbols, std::back_inserter(added));
    for (const int index : added) {
      const std::optional<Expr> a = screened_laplacian(graph_, mesh_, index);
      if (!a) return std::nullopt;
      c = c * *a;
    }
    return form(c);
  }

  Graph& graph_;
  const Mesh& mesh_;
  int target_;
  int source_;
  int size_;
};

}  // namespace

std::vector<Lowering::Series> with_cheapest_advection(const Model& model, const Mesh& mesh,
                                                      double rounding) {
  const std::vector<Lowering::Series>& typed = model.explicit_parts;
  if (model.dealiased_degree < 2 || mesh.dimension() == 1) return typed;
  Graph& graph = *typed[0].formula.graph;
  // For each component, where its solenoidal vector begins, or else itself.
  std::vector<int> first_of;
  const auto size_at = [&](int i) { return model.projection.acts_on(i) ? mesh.dimension() : 1; };
  for (int i = 0; i < std::ssize(typed); i += size_at(i)) first_of.resize(i + size_at(i), i);

  struct Share {
    std::vector<Product> products;
    /// The terms that they come from: the component, the term, and what else is in it.
    std::vector<std::tuple<int, Lowering::Thing, Expr>> terms;
  };
  std::vector<Lowering::Terms> terms;
  std::map<std::pair<int, int>, Share> shares;
  for (int i = 0; i < std::ssize(typed); ++i) {
    for (const auto& [thing, weight] :
         terms.emplace_back(Lowering::terms_of(typed[i].formula, 1))) {
      const auto [products, lower_terms] =
          multiplied_out(graph, i, thing, weight, static_cast<int>(typed.size()));
      std::set<int> sources;
      for (const Product& each : products) {
        for (const auto& factor : each.factors) sources.insert(first_of[graph[factor.atom].tag]);
      }
      if (sources.size() != 1 || size_at(*sources.begin()) != size_at(i)) continue;
      Share& share = shares[{first_of[i], *sources.begin()}];
      std::ranges::copy(products, std::back_inserter(share.products));
      share.terms.emplace_back(i, thing, lower_terms);
    }
  }

  Parities parities(graph, mesh);
  std::map<int, Expr> changed;
  for (const auto& [key, share] : shares) {
    const auto [target, source] = key;
    // A vorticity takes two derivatives of the products' rounding: too much for single precision.
    if (size_at(target) == 1 && rounding > 1e-10) continue;
    const auto sums =
        Advection(graph, mesh, target, source, size_at(target)).rewritten(share.products, model);
    // What lacks its field's symmetry at the walls is expanded afresh, and so is aliased.
    const auto suits = [&, i = target](Expr sum) mutable {
      return parities.suits(sum.id, typed[i++].parity);
    };
    if (!sums || !std::ranges::all_of(*sums, suits)) continue;
    const auto add = [&](int i, Expr value) {
      Expr& sum = changed.try_emplace(i, graph.constant(0)).first->second;
      sum = sum + value;
    };
    for (int i = target; const Expr sum : *sums) add(i++, sum);
    for (const auto& [i, thing, lower_terms] : share.terms) {
      terms[i].erase(thing);
      add(i, lower_terms);
    }
  }
  if (changed.empty()) return typed;

  std::vector<Lowering::Series> parts = typed;
  for (auto [i, sum] : changed) {
    for (const auto& [thing, weight] : terms[i]) sum = sum + written_out(graph, thing, weight);
    parts[i].formula = sum;
  }
  const auto cost = [&](const auto& all) { return Lowering(graph, mesh, {}, all).transforms(); };
  return cost(parts) < cost(typed) ? parts : typed;
}

}  // namespace meshwave::detail
