// Indices and boxes as text.

#include <fmt/core.h>

#include <meshwave/mesh/box.hpp>

namespace meshwave {

std::string to_string(Index index) {
  return fmt::format("({}, {}, {})", index.x, index.y, index.z);
}

std::string to_string(Extents extents) {
  if (extents.z != 1) return fmt::format("{} x {} x {}", extents.x, extents.y, extents.z);
  if (extents.y != 1) return fmt::format("{} x {}", extents.x, extents.y);
  return std::to_string(extents.x);
}

}  // namespace meshwave
