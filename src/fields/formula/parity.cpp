#include <algorithm>
#include <array>
#include <cmath>

#include <meshwave/fields/formula/parity.hpp>

namespace meshwave::detail {
namespace {

constexpr int pairs_for_an_axis = 8;
constexpr int places_inside = 48;

/// Points that fill the unit cube evenly, and share no symmetry with any formula.
std::array<double, 3> scattered(std::size_t index) {
  const auto n = static_cast<double>(index + 1);
  return {std::fmod(n * 0.8191725134, 1), std::fmod(n * 0.6710436067, 1),
          std::fmod(n * 0.5497004779, 1)};
}

WallSymmetry sum_of(WallSymmetry a, WallSymmetry b) {
  if (a.is_free || b.is_free) return a.is_free ? b : a;
  return {a.parity & b.parity, a.is_exact && b.is_exact && a.parity == b.parity};
}

}  // namespace

Parities::Parities(const Graph& graph, const Mesh& mesh) : graph_(graph), walls_(wall_axes(mesh)) {
  const auto add = [&](const std::array<double, 3>& shares) {
    const auto along = [&](int axis) {
      return mesh.origin()[axis] + shares.at(axis) * mesh.length()[axis];
    };
    places_.push_back({along(0), along(1), along(2)});
  };
  for (int axis = 0; axis < 3; ++axis) {
    for (int pair = 0; pair < pairs_for_an_axis && (walls_ >> axis & 1) != 0; ++pair) {
      std::array<double, 3> shares = scattered(places_.size());
      const double distance = shares.at(axis) / 20;
      for (const double side : {-1, 1}) {
        shares.at(axis) = pair % 2 + side * distance;
        add(shares);
      }
    }
  }
  for (int i = 0; i < places_inside; ++i) add(scattered(places_.size()));
}

WallSymmetry Parities::of(NodeId id) {
  if (walls_ == 0) return {};
  while (std::ssize(known_) <= id) {
    const Node& node = graph_[static_cast<NodeId>(known_.size())];
    samples_.push_back(sample(node));
    const bool is_sampled = node.domain == Domain::points && !samples_.back().empty();
    known_.push_back(is_sampled ? by_samples(samples_.back()) : by_rule(node));
  }
  return known_[id];
}

Parity Parities::of_fields_in(Expr value) const {
  Parity parity = 0;
  for (const NodeId id : graph_.ancestors({&value, 1})) {
    if (graph_[id].kind == Kind::derivative) return 0;
    if (graph_[id].kind == Kind::field) parity |= graph_[id].parity();
  }
  return parity;
}

std::vector<double> Parities::sample(const Node& node) const {
  std::vector<double> values(places_.size());
  if (node.kind == Kind::constant) {
    std::ranges::fill(values, node.value);
  } else if (node.kind == Kind::geometry && GeometryTag(node.tag).what == Geometry::coordinate) {
    std::ranges::transform(places_, values.begin(),
                           [&](Point r) { return r[GeometryTag(node.tag).parameter]; });
  } else if (node.kind == Kind::operation && std::ranges::none_of(node.arguments(), [&](NodeId id) {
               return samples_[id].empty();
             })) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto argument = [&](int which) {
        return node.args.at(which) < 0 ? 0 : samples_[node.args.at(which)][i];
      };
      values[i] = evaluate(node.op, argument(0), argument(1), argument(2));
    }
  } else {
    return {};
  }
  return values;
}

WallSymmetry Parities::by_samples(const std::vector<double>& values) const {
  double negligible = 0;
  for (const double value : values) negligible = std::max(negligible, 1e-9 * std::abs(value));
  WallSymmetry symmetry{.is_free = true};
  std::size_t at = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if ((walls_ >> axis & 1) == 0) continue;
    bool is_even = true;
    bool is_odd = true;
    for (int pair = 0; pair < pairs_for_an_axis; ++pair, at += 2) {
      is_even &= std::abs(values[at] - values[at + 1]) <= negligible;
      is_odd &= std::abs(values[at] + values[at + 1]) <= negligible;
    }
    symmetry.parity |= is_odd && !is_even ? 1 << axis : 0;
    symmetry.is_exact &= is_even || is_odd;
    symmetry.is_free &= is_even && is_odd;
  }
  return symmetry;
}

WallSymmetry Parities::after(const Derivative& derivative, WallSymmetry symmetry) const {
  symmetry.parity ^= derivative.odd_axes() & walls_;
  // Any operator but a plain derivative spreads a value to the walls.
  symmetry.is_free &= derivative.laplacians >= 0 && derivative.symbols.empty();
  return symmetry;
}

WallSymmetry Parities::by_rule(const Node& node) const {
  if (node.domain != Domain::points)
    return {.is_free = node.kind == Kind::constant && node.value == 0};
  const auto argument = [&](int which) {
    return node.args.at(which) < 0 ? WallSymmetry{} : known_[node.args.at(which)];
  };
  const WallSymmetry a = argument(0);
  const WallSymmetry b = argument(1);
  if (node.kind == Kind::field) return {node.parity()};
  if (node.kind == Kind::as_series) return {node.parity(), a.suits(node.parity())};
  if (node.kind == Kind::derivative) return after(node.derivative, a);
  if (node.kind != Kind::operation) return {.is_free = true};

  if (node.op == Op::add || node.op == Op::subtract) return sum_of(a, b);
  if (node.op == Op::multiply || node.op == Op::divide) {
    return {a.parity ^ b.parity, a.is_exact && b.is_exact,
            a.is_free || (b.is_free && node.op == Op::multiply)};
  }
  if (node.op == Op::where) {
    WallSymmetry either = sum_of(b, argument(2));
    either.is_exact &= a.suits(0);
    return either;
  }
  if (is_odd_function(node.op)) return a;
  // The others have a kink where their argument changes sign.
  if (node.op == Op::cos || node.op == Op::cosh) return {0, a.is_exact};
  return {0, a.suits(0) && b.suits(0)};
}

}  // namespace meshwave::detail
