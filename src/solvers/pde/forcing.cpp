#include <algorithm>
#include <numeric>

#include <meshwave/solvers/pde/forcing.hpp>

namespace meshwave::detail {
namespace {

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

bool Forcing::may_switch(Interval times) {
  sample(times, scratch_);
  return std::ranges::any_of(switches_, [&](int i) {
    const Prescribed::Entry& entry = prescribed_.entries()[i];
    return !branch_of(entry.node.op, scratch_.bounds[entry.arguments[0]],
                      scratch_.bounds[entry.arguments[1]])
                .is_point();
  });
}

std::optional<double> Forcing::seek_switch(Interval times, int& budget) {
  if (--budget < 0 || !may_switch(times)) return std::nullopt;
  const double middle = std::midpoint(times.low, times.high);
  if (middle > times.low && middle < times.high) {
    const std::optional<double> early = seek_switch({times.low, middle}, budget);
    return early ? early : seek_switch({middle, times.high}, budget);
  }
  sample({times.low, times.low}, quarters_[0]);
  sample({times.high, times.high}, quarters_[1]);
  const bool differ = std::ranges::any_of(switches_, [&](int i) {
    const Prescribed::Entry& entry = prescribed_.entries()[i];
    const auto branch = [&](const Sample& at) {
      return branch_of(entry.node.op, at.bounds[entry.arguments[0]], at.bounds[entry.arguments[1]]);
    };
    return branch(quarters_[0]).low != branch(quarters_[1]).low;
  });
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
