// A scheme as linear combinations of stored amplitudes, for SemilinearSolver.

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <meshwave/fields/formula/program_kernel.hpp>
#include <meshwave/solvers/pde/linear_stages.hpp>

namespace meshwave::detail {
namespace {

/// One of the two must be a sum of exponentials, which leaves a sum of phi functions:
/// exp(az) c^k phi_k(cz) = (a + c)^k phi_k((a + c)z) - the sum of c^(k-j) a^j phi_j(az) / (k - j)!
/// for j from 1 to k.
PhiSum product_of(const PhiSum& left, const PhiSum& right) {
  PhiSum product;
  for (const auto& [one, its_weight] : left.weights) {
    for (const auto& [other, weight] : right.weights) {
      const double a = (one.second == 0 ? one : other).first;
      const auto [c, k] = one.second == 0 ? other : one;
      PhiSum term = (k == 0 ? 1 : std::pow(1 + a / c, k)) * phi(k, a + c);
      for (int j = 1; j <= k; ++j)
        term = term - std::pow(a / c, j) * inverse_factorial(k - j) * phi(j, a);
      product = product + its_weight * weight * term;
    }
  }
  return product;
}

/// Runs a scheme on one made-up field, and multiplies out what it builds.
class StageRecorder {
 public:
  StageRecorder(LinearStages& stages, const Scheme& scheme) : stages_(stages) {
    const Spectra u{{leaf(0, unit_)}};
    const auto n = [&](const Spectra& v, double c) {
      const bool is_u = v.components[0].re.id == u.components[0].re.id;
      if (!is_u) write(v, stage_slot());
      const int source = is_u ? 0 : stage_slot();
      stages_.operations.push_back({.target = stages_.slots, .source = source, .c = c});
      return Spectra{{leaf(stages_.slots++, unit_)}};
    };
    const auto table = [&](const PhiSum& sum) {
      return Multiplier{{{{0, 0}, leaf(no_slot, sum)}}};
    };
    write(scheme.build({u, n, [&](double c) { return table(phi(0, c)); }, table}).next, 0);
  }

 private:
  /// The coefficient of each slot. What is only a coefficient has no slot.
  using Expansion = std::map<int, PhiSum>;
  static constexpr int no_slot = -1;

  Expr leaf(int slot, const PhiSum& coefficient) {
    const Expr array = graph_.array(Domain::modes, true);
    known_[array.id] = {{slot, coefficient}};
    return array;
  }

  int stage_slot() {
    if (!stages_.stage_slot) stages_.stage_slot = stages_.slots++;
    return *stages_.stage_slot;
  }

  Expansion expanded(const Node& node) {
    if (node.kind == Kind::constant) return {{no_slot, node.value * unit_}};
    const Expansion& a = known_.at(node.args[0]);
    if (node.kind == Kind::store) return a;
    const Expansion& b = node.op == Op::negate ? a : known_.at(node.args[1]);
    Expansion sum = node.op == Op::add || node.op == Op::subtract ? a : Expansion();
    if (node.op == Op::multiply) {
      for (const auto& [slot, coefficient] : a.contains(no_slot) ? b : a)
        sum[slot] = product_of((a.contains(no_slot) ? a : b).at(no_slot), coefficient);
    } else {
      for (const auto& [slot, coefficient] : b)
        sum[slot] = sum[slot] + (node.op == Op::add ? 1 : -1) * coefficient;
    }
    return sum;
  }

  LinearStages::Term term(const LinearStages::Table& table, int slot) {
    std::vector<LinearStages::Table>& tables = stages_.tables;
    const auto index = static_cast<int>(std::ranges::find(tables, table) - tables.begin());
    if (index == std::ssize(tables)) tables.push_back(table);
    return {index, slot};
  }

  void write(const Spectra& value, int target) {
    const Expr root = value.components[0].re;
    for (const NodeId id : graph_.ancestors({&root, 1})) {
      if (!known_.contains(id)) known_[id] = expanded(graph_[id]);
    }
    // There are kernels for a few counts of terms. Longer sums go on from the stage's slot, and
    // shorter ones are filled up.
    std::vector<LinearStages::Term> terms;
    for (const auto& [slot, coefficient] : known_.at(root.id)) {
      if (coefficient.weights.empty()) continue;
      if (terms.size() == 5) {
        stages_.operations.push_back({stage_slot(), terms});
        terms = {term({unit_, false}, stage_slot())};
      }
      terms.push_back(term({coefficient, slot != 0}, slot));
    }
    if (terms.size() == 1 || terms.size() == 4) terms.push_back(term({0 * unit_, false}, 0));
    stages_.operations.push_back({target, terms});
  }

  LinearStages& stages_;
  const PhiSum unit_ = phi(0, 0);
  Graph graph_;
  std::map<NodeId, Expansion> known_;
};

}  // namespace

LinearStages::LinearStages(const Scheme& scheme) { const StageRecorder recorder(*this, scheme); }

template <class Real>
StageRunner<Real>::StageRunner(const Mesh& mesh, const Scheme& scheme, bool has_complex_fields)
    : stages_(scheme),
      layout_(mesh, sizeof(Real)),
      has_complex_fields_(has_complex_fields),
      pairs_(executor(), layout_.conjugate_pairs(), "conjugate pairs") {
  std::map<std::pair<double, int>, std::vector<PhiRow>> batches;
  for (int i = 0; i < std::ssize(stages_.tables); ++i) {
    const auto& [sum, is_weight] = stages_.tables[i];
    for (const auto& [function, weight] : sum.weights) {
      const auto [c, k] = function;
      std::vector<PhiRow>& rows = batches[{c, k - k % 4}];
      if (rows.empty() || rows.back().table != i)
        rows.push_back({i, is_weight, function != sum.weights.begin()->first});
      rows.back().weights[k % 4] = weight;
    }
  }
  for (const auto& [first, rows] : batches) {
    const auto [c, lowest] = first;
    std::vector<double> factorials(last_factorial + 1);
    for (int j = 0; j < std::ssize(factorials); ++j) factorials[j] = inverse_factorial(j);
    batches_.push_back({c,
                        lowest,
                        {executor(), factorials, "inverse factorials"},
                        {executor(), rows, "weights of a scheme"}});
  }
}

template <class Real>
void StageRunner<Real>::add_field(const std::vector<Complex<double>>& symbol,
                                  std::vector<Amplitudes> slots) {
  const bool is_complex = std::ranges::any_of(symbol, [](Complex<double> z) { return z.im != 0; });
  const std::int64_t size = (is_complex ? 2 : 1) * std::ssize(stages_.tables) * std::ssize(symbol);
  unknowns_.push_back({{executor(), symbol, "linear symbol"},
                       is_complex,
                       {executor(), size, "coefficients of a step"},
                       std::move(slots)});
}

template <class Real>
void StageRunner<Real>::take_new_values(int field) const {
  const Unknown& unknown = unknowns_[field];
  executor().for_each(Extents{unknown.symbol.size()},
                      DropAliasedModes<Real>{unknown.symbol.span(), unknown.slots[0]});
  reconcile(unknown);
}

template <class Real>
void StageRunner<Real>::step(double time, double dt, const Evaluate& evaluate) {
  for (const Unknown& unknown : unknowns_) {
    if (dt == tabulated_for_) break;
    for (const auto& [c, lowest, factorials, rows] : batches_) {
      const TabulateStep<Real> kernel{
          unknown.symbol.span(),
          tables_of(unknown, 0, static_cast<int>(stages_.tables.size())),
          dt,
          c,
          lowest,
          series_radius,
          factorials.span(),
          rows.span()};
      executor().for_each(Extents{unknown.symbol.size()}, kernel);
    }
  }
  tabulated_for_ = dt;
  for (const LinearStages::Operation& operation : stages_.operations) {
    const std::size_t terms = operation.terms.size();
    if (terms == 0) evaluate(operation.source, time + operation.c * dt, operation.target);
    for (const Unknown& unknown : unknowns_) {
      if (terms == 2) combine<2>(unknown, operation);
      if (terms == 3) combine<3>(unknown, operation);
      if (terms == 5) combine<5>(unknown, operation);
    }
  }
  for (const Unknown& unknown : unknowns_) reconcile(unknown);
}

template <class Real>
bool StageRunner<Real>::is_finite(int field) const {
  const Amplitudes u = unknowns_[field].slots[0];
  // A sum is finite only if every term is.
  const ReadPartials<Real> parts{{reinterpret_cast<const Real*>(u.data()), 2 * u.size()}};
  return std::isfinite(executor().reduce(Extents{2 * u.size()}, Sum<double>{}, parts));
}

template <class Real>
ModeFactors<Real> StageRunner<Real>::tables_of(const Unknown& unknown, int first, int count) const {
  const std::int64_t size = count * unknown.symbol.size();
  Real* const re = unknown.tables.data() + first * unknown.symbol.size();
  if (!unknown.has_complex_symbol) return {{re, size}, {}};
  return {{re, size}, {re + unknown.tables.size() / 2, size}};
}

template <class Real>
template <int Terms>
void StageRunner<Real>::combine(const Unknown& unknown,
                                const LinearStages::Operation& operation) const {
  const auto launch = [&](auto kernel) {
    for (int j = 0; j < Terms; ++j) {
      kernel.factors[j] = tables_of(unknown, operation.terms[j].table, 1);
      kernel.amplitudes[j] = unknown.slots[operation.terms[j].slot];
    }
    executor().for_each(Extents{unknown.symbol.size()}, kernel);
  };
  const Amplitudes out = unknown.slots[operation.target];
  if (unknown.has_complex_symbol) return launch(CombineStages<Real, Terms, true>{out});
  launch(CombineStages<Real, Terms, false>{out});
}

template <class Real>
void StageRunner<Real>::reconcile(const Unknown& unknown) const {
  const ReconcileModes<Real> kernel{pairs_.span(), unknown.slots[0], has_complex_fields_};
  executor().for_each(Extents{pairs_.size()}, kernel);
}

template class StageRunner<float>;
template class StageRunner<double>;

}  // namespace meshwave::detail
