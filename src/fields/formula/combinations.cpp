#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <optional>
#include <utility>

#include <meshwave/fields/formula/combinations.hpp>

namespace meshwave::detail {
namespace {

/// The factor by which `part` appears whole within `sum`, to the rounding of the weights.
std::optional<double> multiple_within(const Combination& sum, const Combination& part) {
  std::optional<double> factor;
  for (const auto& [thing, weight] : part) {
    const auto found = sum.find(thing);
    if (found == sum.end()) return std::nullopt;
    const double ratio = found->second / weight;
    if (!factor) factor = ratio;
    if (std::abs(ratio - *factor) > 1e-15 * std::abs(ratio)) return std::nullopt;
  }
  return factor;
}

/// Scaled so that the first weight is 1, which often saves a multiplication.
Combination normalised(Combination sum) {
  const double first = sum.begin()->second;
  for (auto& [thing, weight] : sum) weight /= first;
  return sum;
}

/// Takes the sums from the shortest up, and keeps those that earlier ones do not add up to.
Factoring by_sums(const std::vector<Combination>& wanted) {
  std::vector<std::size_t> order(wanted.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return std::pair(wanted[i].size(), i); });

  Factoring result{{}, std::vector<Combination>(wanted.size())};
  for (const std::size_t i : order) {
    Combination left = wanted[i];
    for (int b = static_cast<int>(result.basis.size()) - 1; b >= 0; --b) {
      const std::optional<double> factor = multiple_within(left, result.basis[b]);
      if (!factor) continue;
      result.wanted[i][b] = *factor;
      for (const auto& [thing, weight] : result.basis[b]) left.erase(thing);
    }
    if (left.empty()) continue;
    result.wanted[i] = {{static_cast<int>(result.basis.size()), wanted[i].begin()->second}};
    result.basis.push_back(normalised(wanted[i]));
  }
  return result;
}

/// Groups the things that always appear together, in the same proportion.
Factoring by_things(const std::vector<Combination>& wanted) {
  std::map<int, Combination> uses_of_thing;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    for (const auto& [thing, weight] : wanted[i])
      uses_of_thing[thing][static_cast<int>(i)] = weight;
  }

  Factoring result{{}, std::vector<Combination>(wanted.size())};
  std::vector<Combination> uses_of_group;
  for (const auto& [thing, uses] : uses_of_thing) {
    const auto joins = [&, &uses = uses](const Combination& group) {
      return group.size() == uses.size() && multiple_within(uses, group);
    };
    const auto group = std::ranges::find_if(uses_of_group, joins) - uses_of_group.begin();
    if (group == std::ssize(uses_of_group)) {
      uses_of_group.push_back(uses);
      result.basis.emplace_back();
      for (const auto& [i, weight] : uses) result.wanted[i][static_cast<int>(group)] = weight;
    }
    result.basis[group][thing] = *multiple_within(uses, uses_of_group[group]);
  }
  return result;
}

}  // namespace

Factoring factor(const std::vector<Combination>& wanted) {
  Factoring sums = by_sums(wanted);
  Factoring things = by_things(wanted);
  return things.basis.size() < sums.basis.size() ? std::move(things) : std::move(sums);
}

}  // namespace meshwave::detail
