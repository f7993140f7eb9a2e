#pragma once

#include <meshwave/fields/formula/bytecode.hpp>
#include <meshwave/fields/random.hpp>

namespace meshwave::detail {

/// The result of a random instruction for the point of this rank in the whole mesh, x fastest.
template <class Real>
MESHWAVE_HOST_DEVICE Real random_value(const Instruction& i, std::uint64_t seed,
                                       std::int64_t point) {
  const RandomDraw draw(seed, static_cast<std::uint32_t>(i.a), static_cast<std::uint32_t>(i.b),
                        point);
  return i.code == Code::random_normal ? draw.normal<Real>() : draw.uniform<Real>();
}

}  // namespace meshwave::detail
