#include <algorithm>
#include <initializer_list>
#include <numbers>

#include <meshwave/fields/formula/graph.hpp>
#include <meshwave/solvers/pde/interval.hpp>

namespace meshwave::detail {
namespace {

constexpr double pi = std::numbers::pi;

Interval hull_of(std::initializer_list<double> values) {
  if (std::ranges::any_of(values, [](double value) { return std::isnan(value); })) return {};
  return {std::min(values), std::max(values)};
}

/// For what is monotonic in each argument.
Interval at_corners(Op op, Interval a, Interval b) {
  const auto at = [&](double first, double second) { return evaluate(op, first, second, 0); };
  if (b.is_point()) return hull_of({at(a.low, b.low), at(a.high, b.low)});
  return hull_of({at(a.low, b.low), at(a.low, b.high), at(a.high, b.low), at(a.high, b.high)});
}

Interval modulus_of(Interval a) {
  return {a.holds(0) ? 0 : std::min(std::abs(a.low), std::abs(a.high)), a.magnitude()};
}

Interval within(Interval a, double low, double high) {
  return {std::clamp(a.low, low, high), std::clamp(a.high, low, high)};
}

/// Whether it holds `phase` plus some whole number of periods.
bool passes(Interval a, double phase, double period) {
  return std::floor((a.high - phase) / period) >= std::ceil((a.low - phase) / period);
}

Interval bounds_of_wave(Op op, Interval a) {
  const double crest = op == Op::sin ? pi / 2 : 0;
  const Interval ends = at_corners(op, a, {0, 0});
  return {passes(a, crest + pi, 2 * pi) ? -1 : ends.low, passes(a, crest, 2 * pi) ? 1 : ends.high};
}

}  // namespace

Interval bounds_of(Op op, Interval a, Interval b, Interval c, bool is_square) {
  if (a.is_point() && b.is_point() && c.is_point())
    return hull_of({evaluate(op, a.low, b.low, c.low)});
  switch (op) {
    case Op::abs:
    case Op::cosh:
    case Op::hypot: return at_corners(op, modulus_of(a), modulus_of(b));
    case Op::sqrt:
    case Op::log:
    case Op::power: return at_corners(op, within(a, 0, HUGE_VAL), b);
    case Op::asin:
    case Op::acos: return at_corners(op, within(a, -1, 1), b);
    case Op::sin:
    case Op::cos: return bounds_of_wave(op, a);
    case Op::tan: return passes(a, pi / 2, pi) ? Interval{} : at_corners(op, a, b);
    case Op::multiply:
      return is_square ? at_corners(op, modulus_of(a), modulus_of(a)) : at_corners(op, a, b);
    case Op::divide: return b.holds(0) ? Interval{} : at_corners(op, a, b);
    case Op::atan2: return a.holds(0) && b.low <= 0 ? Interval{-pi, pi} : at_corners(op, a, b);
    case Op::equal: return {0, a.high < b.low || b.high < a.low ? 0.0 : 1.0};
    case Op::where:
      if (!a.holds(0)) return b;
      return a.is_point() ? c : Interval{std::min(b.low, c.low), std::max(b.high, c.high)};
    default: return at_corners(op, a, b);
  }
}

bool has_branches(Op op) {
  return op == Op::abs || op == Op::sign || op == Op::floor || op == Op::min || op == Op::max ||
         op == Op::less || op == Op::less_equal || op == Op::atan2;
}

Interval branch_of(Op op, Interval a, Interval b) {
  if (op == Op::floor) return at_corners(op, a, b);
  // Where a test is against 0, b is that already.
  return at_corners(Op::less, a, op == Op::atan2 ? Interval{0, 0} : b);
}

}  // namespace meshwave::detail
