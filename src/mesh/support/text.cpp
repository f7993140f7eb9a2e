// Finds the name nearest to a misspelt one.

#include <algorithm>
#include <cstddef>

#include <meshwave/mesh/support/text.hpp>

namespace meshwave::detail {
namespace {

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

/// Edits that turn `a` into `b`. Swapping two neighbours is one edit, and letter case is free.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector edits(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  const auto same = [&](std::size_t i, std::size_t j) {
    return lower(a[i - 1]) == lower(b[j - 1]);
  };
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        edits[i][j] = i + j;
        continue;
      }
      edits[i][j] = std::min(
          {edits[i - 1][j] + 1, edits[i][j - 1] + 1, edits[i - 1][j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        edits[i][j] = std::min(edits[i][j], edits[i - 2][j - 2] + 1);
      }
    }
  }
  return edits[a.size()][b.size()];
}

}  // namespace

std::string did_you_mean(std::string_view typed, const std::vector<std::string>& known) {
  // Comparing takes the product of two lengths.
  constexpr std::size_t longest = 100;
  const std::string* best = nullptr;
  std::size_t fewest = (typed.size() + 1) / 3 + 1;
  for (const std::string& candidate : known) {
    if (std::max(typed.size(), candidate.size()) > longest) continue;
    const bool abbreviates = typed.size() >= 3 && candidate.starts_with(typed);
    const std::size_t edits = abbreviates ? 1 : edit_distance(typed, candidate);
    if (edits < fewest) {
      fewest = edits;
      best = &candidate;
    }
  }
  return best != nullptr ? " Did you mean \"" + *best + "\"?" : "";
}

}  // namespace meshwave::detail
