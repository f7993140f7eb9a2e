// Suggestions for misspelt names, and hashes of text.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace meshwave::detail {

/// ` Did you mean "step"?` if one of `known` is a likely respelling of `typed`, or else nothing.
std::string did_you_mean(std::string_view typed, const std::vector<std::string>& known);

/// FNV-1a. Unlike std::hash it is the same in every build, so files and seeds may rely on it.
constexpr std::uint32_t stable_hash(std::string_view text) {
  std::uint32_t hash = 2166136261U;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 16777619U;
  return hash;
}

}  // namespace meshwave::detail
