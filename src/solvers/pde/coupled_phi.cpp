#include <cmath>

#include <meshwave/solvers/pde/coupled_phi.hpp>

namespace meshwave::detail {
namespace {

constexpr int noise_place = 4;

double inverse_factorial_of(int n) { return 1 / std::tgamma(n + 1); }

ComplexExpr entry_of(const Multiplier& matrix, std::pair<int, int> place, Graph& graph) {
  const auto found = matrix.entries.find(place);
  return found != matrix.entries.end() ? found->second : graph.constant(0);
}

}  // namespace

CoupledPhi::CoupledPhi(Graph& graph, const std::vector<int>& components, const Multiplier& stiff,
                       const Multiplier& noise)
    : graph_(graph), components_(components) {
  for (const int i : components) identity_.add(i, i, graph.constant(1));
  const Multiplier z = ComplexExpr(graph.input(HostInput::step)) * (identity_ * stiff);

  // By Horner's rule, in which each phi is a step towards the one below.
  constexpr int last_factorial = 13;
  Multiplier series = inverse_factorial_of(last_factorial) * identity_;
  for (int j = last_factorial - 1; j >= 0; --j) {
    series = z * series + (j > 0 ? inverse_factorial_of(j) : 0) * identity_;
    if (j < noise_place) seed_.at(j) = series;
  }
  // The sum of (Z . + . Z^H)^j Q / (j + 1)!, whose operator has twice the norm.
  const Multiplier q = identity_ * noise;
  for (int j = last_factorial + 1; j > 0; --j) {
    const Multiplier half = z * seed_[noise_place];
    seed_[noise_place] = half + adjoint(half) + inverse_factorial_of(j) * q;
  }

  add_arrays_for(seed_);
  do doubled_ = doubled(arrays_);
  while (add_arrays_for(doubled_));
}

CoupledPhi::Level CoupledPhi::doubled(const Level& level) const {
  const auto& [f, first, second, third, c] = level;
  const Multiplier decay = identity_ + f;
  return {f * f + 2 * f, first + 0.5 * (f * first), 0.25 * (f * second + 2 * second + first),
          0.125 * (f * third + 2 * third + second + 0.5 * first),
          0.5 * (c + decay * c * adjoint(decay))};
}

bool CoupledPhi::add_arrays_for(const Level& values) {
  bool has_added = false;
  const auto provide = [&](Expr& array, Expr value) {
    if (value.is(0) || !array.is(0)) return;
    array = graph_.array(Domain::modes, true);
    has_added = true;
  };
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (const auto& [place, value] : values.at(i).entries) {
      ComplexExpr& arrays =
          arrays_.at(i).entries.try_emplace(place, graph_.constant(0)).first->second;
      provide(arrays.re, value.re);
      provide(arrays.im, value.im);
    }
  }
  return has_added;
}

std::vector<Assignment> CoupledPhi::assignments(const Level& values) const {
  std::vector<Assignment> all;
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (const auto& [place, arrays] : arrays_.at(i).entries) {
      const ComplexExpr value = entry_of(values.at(i), place, graph_);
      if (!arrays.re.is(0)) all.push_back({arrays.re, value.re});
      if (!arrays.im.is(0)) all.push_back({arrays.im, value.im});
    }
  }
  return all;
}

Multiplier CoupledPhi::phi(int n, bool of_half_step) const {
  const Multiplier& value = (of_half_step ? arrays_ : doubled_).at(n);
  return n == 0 ? identity_ + value : value;
}

Multiplier CoupledPhi::noise_factor() const {
  // Cholesky's method. The matrix may be singular, and a column is then zero.
  const Expr zero = graph_.constant(0);
  Multiplier factor;
  Multiplier rest = doubled_[noise_place];
  for (const int j : components_) {
    const Expr pivot = entry_of(rest, {j, j}, graph_).re;
    const Expr root = apply(Op::sqrt, apply(Op::max, pivot, zero));
    const Expr inverse = where(root, graph_.constant(1) / root, zero);
    Multiplier column;
    for (const int i : components_) {
      if (i >= j) column.add(i, j, i == j ? root : entry_of(rest, {i, j}, graph_) * inverse);
    }
    rest = rest + -1 * (column * adjoint(column));
    factor = factor + column;
  }
  return factor;
}

}  // namespace meshwave::detail
