#pragma once

#include <cstdint>

#include <meshwave/fields/random.hpp>

namespace meshwave::detail::fused {

/// The value of a Random node, whose numbers start at `key`.
template <class Real>
MESHWAVE_HOST_DEVICE Real random_operand(const double* key, bool is_normal, std::int64_t rank) {
  const auto word = [&](int i) { return static_cast<std::uint32_t>(key[i]); };
  const RandomDraw draw(std::uint64_t{word(1)} << 32 | word(0), word(2), 0, rank);
  return is_normal ? draw.normal<Real>() : draw.uniform<Real>();
}

}  // namespace meshwave::detail::fused
