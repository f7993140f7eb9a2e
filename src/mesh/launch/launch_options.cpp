// Checks and combines a user's overrides.

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/launch/launch_options.hpp>

namespace meshwave {

std::vector<std::int64_t> detail::parse_sizes(std::string_view text, std::int64_t least) {
  std::vector<std::int64_t> sizes;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t stop = std::min(text.find_first_of("xX", start), text.size());
    std::int64_t size = 0;
    const auto [end, error] = std::from_chars(text.data() + start, text.data() + stop, size);
    if (error != std::errc{} || end != text.data() + stop || size < least || sizes.size() == 3) {
      return {};
    }
    sizes.push_back(size);
    start = stop + 1;
  }
  return sizes;
}

BlockSize BlockSize::parse(std::string_view text) {
  const std::vector<std::int64_t> sizes = detail::parse_sizes(text, 1);
  if (sizes.empty()) {
    throw InputError(fmt::format(
        "block \"{}\": expected a number of threads such as 256, or a shape such as 32x8 or "
        "32x4x2, with each size at least 1.",
        text));
  }
  if (sizes.size() == 1) return {sizes[0]};
  return {sizes[0], sizes[1], sizes.size() == 3 ? sizes[2] : 1};
}

std::string to_string(const BlockSize& block) {
  const Extents shape = block.shape();
  if (!block.is_shape()) return std::to_string(shape.x);
  if (shape.z == 1) return fmt::format("{}x{}", shape.x, shape.y);
  return fmt::format("{}x{}x{}", shape.x, shape.y, shape.z);
}

LaunchOptions LaunchOptions::or_else(const LaunchOptions& fallback) const {
  const auto either = [](const auto& own, const auto& other) { return own ? own : other; };
  // A policy is a way to choose the block, so it must not lose to a block named further out.
  return {.block = policy ? block : either(block, fallback.block),
          .policy = either(policy, fallback.policy),
          .items_per_thread = either(items_per_thread, fallback.items_per_thread),
          .size_limit = either(size_limit, fallback.size_limit),
          .axis_order = either(axis_order, fallback.axis_order)};
}

}  // namespace meshwave
