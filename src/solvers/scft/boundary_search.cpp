// Surveys a range, and brackets each crossing of two potentials by secants.

#include <algorithm>
#include <numeric>
#include <utility>

#include <meshwave/solvers/scft/boundary_search.hpp>

namespace meshwave::detail {
namespace {

/// As shares of the range: where a search ends anyway, and where one for the end of a phase does.
/// Iterations are slow near such an end.
constexpr double finest_bracket = 1e-7;
constexpr double finest_bracket_of_end = 1e-3;

}  // namespace

BoundarySearch::BoundarySearch(Landscape landscape) : landscape_(std::move(landscape)) {}

double BoundarySearch::sample(int phase, double x) {
  double& known = samples_.try_emplace(x, landscape_.order.size(), NAN).first->second[phase];
  if (std::isnan(known)) known = landscape_.potential(phase, x);
  return known;
}

std::optional<int> BoundarySearch::winner_at(double x) const {
  const std::vector<double>& all = samples_.at(x);
  std::optional<int> winner;
  for (const int phase : landscape_.order) {
    if (all[phase] < (winner ? all[*winner] : HUGE_VAL)) winner = phase;
  }
  return winner;
}

std::vector<double> BoundarySearch::homes() const {
  std::vector<double> homes = homes_;
  std::vector<double> least(homes.size(), HUGE_VAL);
  for (const double x : surveyed_) {
    const std::vector<double>& all = samples_.at(x);
    for (const int phase : landscape_.order) {
      const double excess = all[phase] - all[winner_at(x).value_or(phase)];
      if (!(excess < least[phase])) continue;
      least[phase] = excess;
      homes[phase] = x;
    }
  }
  return homes;
}

std::optional<bool> BoundarySearch::falls_behind(int phase, double x, double side) const {
  // The samples to that side, from the nearest on.
  std::vector<double> places;
  for (const auto& [place, all] : samples_) {
    if ((place - x) * side > 0 && !std::isnan(all[phase]) && landscape_.are_alike(place, x))
      places.push_back(place);
  }
  std::ranges::sort(places, {}, [&](double place) { return std::abs(place - x); });
  const auto exists = [&](double place) { return std::isfinite(samples_.at(place)[phase]); };
  if (std::ranges::none_of(places, exists)) return std::nullopt;
  if (!exists(places[0])) return true;

  for (const int rival : landscape_.order) {
    const auto lag = [&](double place) {
      return samples_.at(place)[phase] - samples_.at(place)[rival];
    };
    const auto further = std::find_if(places.begin() + 1, places.end(), [&](double place) {
      return std::isfinite(lag(place)) &&
             std::abs(lag(place) - lag(places[0])) > 10 * landscape_.tolerance;
    });
    if (further == places.end() || !std::isfinite(lag(places[0]))) continue;
    const double growth =
        (lag(places[0]) - lag(*further)) * (x - places[0]) / (places[0] - *further);
    if (growth > 0 && lag(places[0]) > -10 * landscape_.tolerance &&
        lag(places[0]) + growth > landscape_.lead)
      return true;
  }
  return false;
}

bool BoundarySearch::is_outrun(int phase, double x) const {
  const std::optional<bool> left = falls_behind(phase, x, -1);
  const std::optional<bool> right = falls_behind(phase, x, 1);
  return (left || right) && left.value_or(true) && right.value_or(true);
}

void BoundarySearch::survey(std::vector<double> values) {
  for (int place = 0; const int phase : landscape_.order) {
    const bool is_cheap = place++ < landscape_.cheap || landscape_.order.size() == 2;
    // From where it does best outwards, so that each solution starts the next.
    std::ranges::sort(values, {},
                      [&](double x) { return std::pair(std::abs(x - homes_[phase]), x); });
    for (const double x : values) {
      const bool has_rival = samples_.contains(x) && winner_at(x);
      if (is_cheap || !has_rival || !is_outrun(phase, x)) sample(phase, x);
    }
  }
  surveyed_.insert(surveyed_.end(), values.begin(), values.end());
}

bool BoundarySearch::aim(Crossing& pair, double x) {
  const double gap = gap_at(pair, x);
  double nearest = HUGE_VAL;
  for (const auto& [place, all] : samples_) {
    const double change = all[pair.below] - all[pair.above] - gap;
    // Between samples that hardly differ, the slope would be noise.
    if (!std::isfinite(change) || std::abs(change) < 2 * landscape_.tolerance ||
        std::abs(place - x) >= nearest)
      continue;
    nearest = std::abs(place - x);
    pair.slope = change / (place - x);
  }
  pair.sampled_at = x;
  pair.value = x - gap / pair.slope;
  pair.uncertainty = (2 * std::abs(gap) + 0.2 * landscape_.tolerance) / std::abs(pair.slope);
  const bool has_arrived = pair.slope > 0 && std::abs(gap) <= landscape_.tolerance;
  if (!has_arrived || (pair.below != landscape_.uniform && pair.above != landscape_.uniform))
    return has_arrived;

  const double side = pair.below == landscape_.uniform ? -1 : 1;
  const double beyond = std::clamp(pair.value + side * landscape_.tolerance / pair.slope,
                                   landscape_.low, landscape_.high);
  const double lead = side * gap_at(pair, beyond);
  if (std::isfinite(lead) && lead > 0.3 * landscape_.tolerance) return true;
  // They may only touch, as a parabola does.
  const double reach = std::isfinite(nearest) ? nearest : landscape_.high - landscape_.low;
  const double ratio =
      std::sqrt((std::abs(gap) + 0.05 * landscape_.tolerance) / (pair.slope * reach));
  const double distance = reach * ratio * (ratio + std::sqrt(1 + ratio * ratio));
  pair.value = x + side * distance / 2;
  pair.uncertainty = distance;
  return true;
}

std::optional<Crossing> BoundarySearch::follow(Crossing expected) {
  const double range = landscape_.high - landscape_.low;
  for (int round = 0; round < 8 && expected.slope > 0; ++round) {
    const double x = expected.value;
    const bool is_inside = x > landscape_.low && x < landscape_.high;
    if (!is_inside || std::isnan(gap_at(expected, x))) break;
    if (std::isinf(gap_at(expected, x))) {
      expected.value -= std::copysign(0.01 * range * (round + 1), gap_at(expected, x));
    } else if (aim(expected, x)) {
      return expected;
    }
    expected.value = std::clamp(expected.value, x - 0.1 * range, x + 0.1 * range);
  }
  return std::nullopt;
}

Crossing BoundarySearch::bracket(const Mark& left, const Mark& right) {
  const double range = landscape_.high - landscape_.low;
  Crossing pair{left.right, right.left};
  double low = left.x;
  double high = right.x;
  const auto known_gap = [&](double x) {
    return samples_.at(x)[pair.below] - samples_.at(x)[pair.above];
  };
  for (int round = 0;; ++round) {
    const bool has_both = std::isfinite(known_gap(low) + known_gap(high));
    const double nearer =
        std::abs(known_gap(low)) < std::abs(known_gap(high)) || !std::isfinite(known_gap(high))
            ? low
            : high;
    const bool can_aim = std::isfinite(known_gap(nearer));
    const bool has_arrived = can_aim && aim(pair, nearer);
    const bool is_inside = can_aim && pair.slope > 0 && pair.value >= low && pair.value <= high;
    if (has_arrived && (is_inside || !has_both)) return pair;
    if (high - low < (has_both || is_inside ? finest_bracket : finest_bracket_of_end) * range) {
      return {pair.below,
              pair.above,
              std::midpoint(low, high),
              has_both ? std::abs(pair.slope) : 0,
              (high - low) / 2,
              nearer};
    }
    // Halving now and then keeps a poor secant from creeping.
    const bool takes_secant = is_inside && round % 6 != 5 && !samples_.contains(pair.value);
    const double x = takes_secant ? pair.value : std::midpoint(low, high);
    if (std::isnan(gap_at(pair, x))) return {pair.below, pair.above, x, 0, 0, x};
    (gap_at(pair, x) < 0 ? low : high) = x;
  }
}

bool BoundarySearch::stands(const Crossing& crossing) const {
  const std::vector<double>& all = samples_.at(crossing.sampled_at);
  const std::optional<int> winner = winner_at(crossing.sampled_at);
  return winner && std::fmin(all[crossing.below], all[crossing.above]) <=
                       all[*winner] + landscape_.tolerance / 10;
}

void BoundarySearch::resolve(const Mark& left, const Mark& right, int depth) {
  if (left.right == right.left) return;
  const Crossing crossing = bracket(left, right);
  const double x = crossing.sampled_at;
  gap_at(crossing, x);
  survey({x});
  const std::optional<int> winner = winner_at(x);
  if (!winner) return;
  if (stands(crossing) || depth > std::ssize(landscape_.order)) return found_.push_back(crossing);
  resolve(left, {x, *winner, *winner}, depth + 1);
  resolve({x, *winner, *winner}, right, depth + 1);
}

std::vector<Crossing> BoundarySearch::find(const std::vector<Crossing>& expected,
                                           std::vector<double> homes) {
  homes_ = std::move(homes);
  homes_.resize(landscape_.order.size(), std::midpoint(landscape_.low, landscape_.high));
  samples_.clear();
  surveyed_.clear();
  found_.clear();
  std::map<double, Crossing> followed;
  std::vector<double> values;
  for (const Crossing& each : expected) {
    const std::optional<Crossing> crossing = follow(each);
    if (crossing) followed[crossing->sampled_at] = *crossing;
    values.push_back(crossing ? crossing->sampled_at
                              : std::clamp(each.value, landscape_.low, landscape_.high));
  }
  const bool is_pair = landscape_.order.size() == 2;
  const bool has_all = !followed.empty() && followed.size() == expected.size();
  const int parts = followed.empty() ? (is_pair ? 4 : 8) : 1;
  for (int i = 0; i <= parts && !(is_pair && has_all); ++i)
    values.push_back(std::lerp(landscape_.low, landscape_.high, static_cast<double>(i) / parts));
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  survey(values);
  for (std::size_t i = 0, count = values.size(); i + 1 < count; ++i) {
    // Between a value where no phase exists and one where some do, another may come first.
    const bool rises_from_none = !winner_at(values[i]);
    if (rises_from_none == !winner_at(values[i + 1])) continue;
    double none = values[rises_from_none ? i : i + 1];
    double some = values[rises_from_none ? i + 1 : i];
    for (int halving = 0; halving < 6; ++halving) {
      const double x = values.emplace_back(std::midpoint(none, some));
      survey({x});
      (winner_at(x) ? some : none) = x;
    }
  }
  std::ranges::sort(values);

  std::optional<Mark> last;
  for (const double x : values) {
    const std::optional<int> winner = winner_at(x);
    if (!winner) continue;
    const bool is_crossing = followed.contains(x) && stands(followed.at(x));
    const Mark mark = is_crossing ? Mark{x, followed.at(x).below, followed.at(x).above}
                                  : Mark{x, *winner, *winner};
    if (last) resolve(*last, mark, 0);
    if (is_crossing) found_.push_back(followed.at(x));
    last = mark;
  }
  std::ranges::sort(surveyed_);
  surveyed_.erase(std::ranges::unique(surveyed_).begin(), surveyed_.end());
  return found_;
}

}  // namespace meshwave::detail
