#pragma once

#include <map>
#include <vector>

namespace meshwave::detail {

/// A weighted sum of numbered things.
using Combination = std::map<int, double>;

/// Each wanted sum, as a combination of the sums in `basis`.
struct Factoring {
  std::vector<Combination> basis;
  std::vector<Combination> wanted;
};

/// Finds few sums from which all the wanted ones follow. Each will cost a transform.
///
/// A wanted sum is built only from sums of its own things, with none in two of them. So nothing
/// cancels that did not in the formula, and no transform comes to depend on its own result.
Factoring factor(const std::vector<Combination>& wanted);

}  // namespace meshwave::detail
