// What the host can tell of formulas between steps: forcings, and conditions for stopping.

#include <algorithm>
#include <initializer_list>
#include <map>
#include <numbers>
#include <numeric>

#include <meshwave/solvers/pde/forcing.hpp>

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

Interval bounds_of_gamma(Interval a) {
  constexpr double place_of_least = 1.4616321449683623;
  if (a.low <= 0) return {};
  const auto at = [](double x) { return std::tgamma(x); };
  return hull_of({at(a.low), at(a.high), at(std::clamp(place_of_least, a.low, a.high))});
}

/// Bounds are loose where time appears twice, so a search may find nothing and never be sure.
constexpr int most_bisections = 256;
/// What is smaller than this share of the numbers in it may be rounding.
constexpr double negligible = 1e-12;
/// The fourth difference over the range, for a wave of eight steps.
constexpr double rapid = 0.02;

/// Only what depends on time matters, and what goes into it.
std::vector<Expr> timed_parts(const Graph& graph, const std::vector<Expr>& formulas) {
  std::vector<Expr> parts;
  const Prescribed all(graph, formulas);
  for (const Prescribed::Entry& entry : all.entries()) {
    if (entry.node.varies) parts.push_back(formulas.front().graph->at(entry.id));
  }
  return parts;
}

}  // namespace

Interval bounds_of(Op op, Interval a, Interval b, Interval c, bool is_square) {
  if (a.is_point() && b.is_point() && c.is_point())
    return hull_of({evaluate(op, a.low, b.low, c.low)});
  switch (op) {
    case Op::sin:
    case Op::cos: return bounds_of_wave(op, a);
    case Op::tan: return passes(a, pi / 2, pi) ? Interval{} : at_corners(op, a, b);
    case Op::gamma: return bounds_of_gamma(a);
    case Op::multiply:
      return is_square ? at_corners(op, modulus_of(a), modulus_of(a)) : at_corners(op, a, b);
    case Op::divide: return b.holds(0) ? Interval{} : at_corners(op, a, b);
    case Op::atan2: return a.holds(0) && b.low <= 0 ? Interval{-pi, pi} : at_corners(op, a, b);
    case Op::equal: return {0, a.high < b.low || b.high < a.low ? 0.0 : 1.0};
    case Op::where:
      if (!a.holds(0)) return b;
      return a.is_point() ? c : Interval{std::min(b.low, c.low), std::max(b.high, c.high)};
    default: break;
  }
  // The rest are monotonic in their domain, or in the sizes of their arguments.
  const FunctionTraits& traits = traits_of(op);
  if (traits.symmetry == Reflection::even) return at_corners(op, modulus_of(a), modulus_of(b));
  return at_corners(op, within(a, traits.lowest, traits.highest), b);
}

bool has_branches(Op op) {
  // Each of these two has its kink or jump at one point, and no branch on either side.
  return traits_of(op).continuity != Continuity::smooth && op != Op::hypot && op != Op::equal;
}

Interval branch_of(Op op, Interval a, Interval b) {
  if (op == Op::floor) return at_corners(op, a, b);
  // Where a test is against 0, b is that already.
  return at_corners(Op::less, a, op == Op::atan2 ? Interval{0, 0} : b);
}

Condition::Condition(Expr test) {
  Graph& graph = *test.graph;
  std::map<NodeId, int> logic;
  const auto add = [&](const Part& part) {
    parts_.push_back(part);
    return static_cast<int>(parts_.size()) - 1;
  };
  const auto add_smooth = [&](Expr number) {
    if (const auto value = number.constant()) return add({.value = *value});
    margins_.push_back(number);
    return add({.margin = static_cast<int>(margins_.size()) - 1});
  };
  const auto is_logic = [&](NodeId id) { return logic.contains(id); };

  for (const NodeId id : graph.ancestors({&test, 1})) {
    const Node& node = graph[id];
    if (node.kind != Kind::operation || node.domain != Domain::uniform || node.is_parametric)
      continue;
    const bool has_logic = std::ranges::any_of(node.arguments(), is_logic);
    if (!has_logic && !has_branches(node.op) && node.op != Op::equal) continue;
    Part part{node.op};
    if (!has_logic && (node.op == Op::less || node.op == Op::less_equal || node.op == Op::equal)) {
      part.arguments[0] = add_smooth(graph.at(node.args[0]) - graph.at(node.args[1]));
    } else {
      for (int i = 0; const NodeId argument : node.arguments())
        part.arguments.at(i++) =
            is_logic(argument) ? logic[argument] : add_smooth(graph.at(argument));
    }
    logic[id] = add(part);
  }
  if (!is_logic(test.id)) add_smooth(test);
}

bool Condition::may_hold_between(std::span<const double> first,
                                 std::span<const double> last) const {
  std::vector<Interval> bounds;
  bounds.reserve(parts_.size());
  for (const auto& [op, arguments, margin, value] : parts_) {
    if (op) {
      const auto [a, b, c] = arguments;
      bounds.push_back(bounds_of(*op, bounds[a], bounds[b], bounds[c], a == b));
    } else if (margin >= 0) {
      bounds.push_back(
          {std::min(first[margin], last[margin]), std::max(first[margin], last[margin])});
    } else {
      bounds.push_back({value, value});
    }
  }
  return bounds.back().magnitude() > 0;
}

const Node Prescribed::zero{};

Prescribed::Prescribed(const Graph& graph, const std::vector<Expr>& roots) {
  std::map<NodeId, int> place_of{{-1, 0}};
  const auto mark_outermost = [&](NodeId id) {
    if (place_of.contains(id)) entries_[place_of[id]].is_outermost = true;
  };
  for (const NodeId id : graph.ancestors(roots)) {
    const Node& node = graph[id];
    const bool is_prescribed =
        node.is_parametric || node.kind == Kind::input ||
        (node.kind == Kind::geometry && GeometryTag(node.tag).what == Geometry::coordinate) ||
        (node.kind == Kind::operation &&
         std::ranges::all_of(node.args, [&](NodeId each) { return place_of.contains(each); }));
    if (!is_prescribed) {
      std::ranges::for_each(node.arguments(), mark_outermost);
      continue;
    }
    place_of[id] = static_cast<int>(entries_.size());
    entries_.push_back(
        {.id = id,
         .node = node,
         .arguments = {place_of[node.args[0]], place_of[node.args[1]], place_of[node.args[2]]}});
  }
  for (const Expr root : roots) mark_outermost(root.id);
}

Prescribed Prescribed::part(int index) const {
  std::map<int, int> new_place{{0, 0}};
  for (std::vector<int> pending{index}; !pending.empty();) {
    const int place = pending.back();
    pending.pop_back();
    if (!new_place.emplace(place, 0).second) continue;
    pending.insert(pending.end(), entries_[place].arguments.begin(),
                   entries_[place].arguments.end());
  }
  Prescribed part;
  for (auto& [place, own] : new_place) {
    if (place == 0) continue;
    own = static_cast<int>(part.entries_.size());
    for (int& argument : part.entries_.emplace_back(entries_[place]).arguments)
      argument = new_place[argument];
  }
  return part;
}

void Prescribed::evaluate_at(Point place, double time, std::vector<double>& values) const {
  values.resize(entries_.size());
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    const Node& node = entries_[i].node;
    const auto [a, b, c] = entries_[i].arguments;
    values[i] = node.kind == Kind::operation  ? evaluate(node.op, values[a], values[b], values[c])
                : node.kind == Kind::geometry ? place[GeometryTag(node.tag).parameter]
                : node.kind == Kind::input    ? time
                                              : node.value;
  }
}

Forcing::Forcing(const Graph& graph, const std::vector<Expr>& formulas, const Mesh& mesh)
    : prescribed_(graph, timed_parts(graph, formulas)) {
  for (int axis = 0; axis < 3; ++axis)
    box_.at(axis) = {mesh.origin()[axis], mesh.origin()[axis] + mesh.length()[axis]};
  for (int i = 0; i < std::ssize(prescribed_.entries()); ++i) {
    const Node& node = prescribed_.entries()[i].node;
    if (!node.varies || node.kind != Kind::operation) continue;
    timed_.push_back(i);
    has_switches_ |= has_branches(node.op) || node.op == Op::equal;
    if (has_branches(node.op) && node.domain == Domain::uniform) switches_.push_back(i);
  }
  for (Sample& each : quarters_) sample({0, 0}, each);
  sample({0, 0}, scratch_);
  pieces_.reserve(most_bisections + 1);
}

Interval Forcing::seen_by_stages(double time, double dt) {
  const double margin = margin_of_step * dt + margin_of_time * std::abs(time);
  return {time + margin, time + dt - margin};
}

void Forcing::sample(Interval times, Sample& into) const {
  auto& [bounds, sizes] = into;
  bounds.resize(prescribed_.entries().size());
  sizes.resize(bounds.size());
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    const Node& node = prescribed_.entries()[i].node;
    const auto [a, b, c] = prescribed_.entries()[i].arguments;
    if (node.kind != Kind::operation) {
      bounds[i] = node.kind == Kind::input      ? times
                  : node.kind == Kind::geometry ? box_.at(GeometryTag(node.tag).parameter)
                                                : Interval{node.value, node.value};
      sizes[i] = bounds[i].magnitude();
      continue;
    }
    bounds[i] = bounds_of(node.op, bounds[a], bounds[b], bounds[c], a == b);
    const bool is_sum = node.op == Op::add || node.op == Op::subtract || node.op == Op::negate;
    sizes[i] = is_sum ? sizes[a] + sizes[b]
               : node.op == Op::multiply
                   ? sizes[a] * bounds[b].magnitude() + sizes[b] * bounds[a].magnitude()
               : node.op == Op::divide ? sizes[a] / bounds[b].magnitude()
                                       : bounds[i].magnitude() + std::min(sizes[a], 1.0);
  }
}

std::optional<double> Forcing::seek_switch(Interval times, int& budget) {
  if (--budget < 0) return std::nullopt;
  const auto branch = [&](int i, const Sample& at) {
    const Prescribed::Entry& entry = prescribed_.entries()[i];
    return branch_of(entry.node.op, at.bounds[entry.arguments[0]], at.bounds[entry.arguments[1]]);
  };
  sample(times, scratch_);
  if (std::ranges::all_of(switches_, [&](int i) { return branch(i, scratch_).is_point(); }))
    return std::nullopt;
  const double middle = std::midpoint(times.low, times.high);
  if (middle > times.low && middle < times.high) {
    const std::optional<double> early = seek_switch({times.low, middle}, budget);
    return early ? early : seek_switch({middle, times.high}, budget);
  }
  sample({times.low, times.low}, quarters_[0]);
  sample({times.high, times.high}, quarters_[1]);
  const bool differ = std::ranges::any_of(
      switches_, [&](int i) { return branch(i, quarters_[0]).low != branch(i, quarters_[1]).low; });
  return differ ? std::optional(times.high) : std::nullopt;
}

std::optional<double> Forcing::first_switch(double time, double dt) {
  const Interval times = seen_by_stages(time, dt);
  if (switches_.empty() || times.low >= times.high) return std::nullopt;
  // Halving reaches a neighbour of 0 only after a thousand times.
  int budget = (times.holds(0) ? 16 : 2) * most_bisections;
  return seek_switch(times, budget);
}

double Forcing::excess_over_stages(Interval times) {
  sample(times, scratch_);
  double worst = 0;
  for (const int i : timed_) {
    // Where place appears too, each bound is a function of time.
    const auto seen = [&](double Interval::* end) {
      const auto [least, most] = std::minmax(
          {quarters_[0].bounds[i].*end, quarters_[2].bounds[i].*end, quarters_[4].bounds[i].*end});
      return Interval{least, most};
    };
    const Interval lows = seen(&Interval::low);
    const Interval highs = seen(&Interval::high);
    const double range = std::max(lows.high - lows.low, highs.high - highs.low);
    const double beyond =
        std::max(lows.low - scratch_.bounds[i].low, scratch_.bounds[i].high - highs.high);
    const double size = times.is_point() ? scratch_.sizes[i] : quarters_[2].sizes[i];
    if (beyond > 0) worst = std::fmax(worst, beyond / (range + negligible * size));
  }
  return worst;
}

bool Forcing::hides_something(Interval times) {
  pieces_.clear();
  const auto consider = [&](Interval part) {
    const double excess = excess_over_stages(part);
    if (excess <= 1) return;
    pieces_.push_back({excess, part});
    std::ranges::push_heap(pieces_, {}, &Piece::excess);
  };
  consider(times);
  for (int i = 0; i < most_bisections && !pieces_.empty(); ++i) {
    std::ranges::pop_heap(pieces_, {}, &Piece::excess);
    const auto [low, high] = pieces_.back().times;
    pieces_.pop_back();
    const double middle = std::midpoint(low, high);
    if (excess_over_stages({middle, middle}) > 1) return true;
    consider({low, middle});
    consider({middle, high});
  }
  return false;
}

Forcing::Course Forcing::course_between_ends(double time, double dt, double earlier) {
  const Interval times = seen_by_stages(time, dt);
  if (timed_.empty() || times.low >= times.high) return Course::smooth;
  sample({times.low - earlier, times.low - earlier}, quarters_[0]);
  sample({times.low, times.low}, quarters_[2]);
  sample({times.high, times.high}, quarters_[4]);
  return hides_something(times) ? Course::hidden : Course::smooth;
}

Forcing::Course Forcing::course_of(double time, double dt) {
  const Interval times = seen_by_stages(time, dt);
  if (timed_.empty() || times.low >= times.high) return Course::smooth;
  for (int quarter = 0; quarter <= 4; ++quarter) {
    const double then = std::lerp(times.low, times.high, quarter / 4.0);
    sample({then, then}, quarters_.at(quarter));
  }
  if (hides_something(times)) return Course::hidden;

  const auto is_rapid = [&](int i, double Interval::* end) {
    const auto at = [&](int quarter) { return quarters_.at(quarter).bounds[i].*end; };
    const auto [least, most] = std::minmax({at(0), at(1), at(2), at(3), at(4)});
    return std::abs(at(0) - 4 * at(1) + 6 * at(2) - 4 * at(3) + at(4)) >
           rapid * (most - least) + negligible * quarters_[2].sizes[i];
  };
  const bool any = std::ranges::any_of(
      timed_, [&](int i) { return is_rapid(i, &Interval::low) || is_rapid(i, &Interval::high); });
  return any ? Course::rapid : Course::smooth;
}

}  // namespace meshwave::detail
