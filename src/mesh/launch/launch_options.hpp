// A user's overrides of a launch.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <meshwave/mesh/box.hpp>

namespace meshwave {

/// A user's choice of block: a number of threads, or a shape that fixes the tile too.
class BlockSize {
 public:
  /// A count of threads; the planner still chooses the tile of a kernel that needs one.
  constexpr BlockSize(std::int64_t threads) : shape_{threads, 1, 1} {}
  /// A shape, as CUDA's blockDim. Each thread then takes one point.
  constexpr BlockSize(std::int64_t x, std::int64_t y, std::int64_t z = 1)
      : shape_{x, y, z}, is_shape_(true) {}

  /// @private Reads "256", "32x8" or "32x4x2".
  /// @throws InputError for anything else, and for sizes below 1.
  static BlockSize parse(std::string_view text);

  /// @private Whether it fixes the tile too, and not just the number of threads.
  constexpr bool is_shape() const { return is_shape_; }
  /// @private For a count of threads, that count along x.
  constexpr Extents shape() const { return shape_; }

  friend bool operator==(const BlockSize&, const BlockSize&) = default;

 private:
  Extents shape_;
  bool is_shape_ = false;
};

/// @private The form that BlockSize::parse reads.
std::string to_string(const BlockSize& block);

/// How a block is chosen when the user names none.
enum class BlockPolicy {
  balanced,  ///< about 256 threads
  largest,   ///< the largest block that the kernel and the device allow
};

/// Which member of an Index varies fastest between neighbouring threads.
enum class AxisOrder {
  first_fastest,  ///< x, as in a field's memory
  last_fastest,   ///< z
};

/// What a user may decide about a launch. Whatever is left unset falls to the executor's options,
/// then to the kernel's configuration, then to the architecture's.
struct LaunchOptions {
  std::optional<BlockSize> block{};     ///< Honoured exactly, or refused with a LaunchError
  std::optional<BlockPolicy> policy{};  ///< How a GPU's block is chosen if none is given
  /// Points for each GPU thread, unless the block is a shape.
  std::optional<int> items_per_thread{};
  /// A range of more points than this is split into several launches.
  std::optional<std::int64_t> size_limit{};
  std::optional<AxisOrder> axis_order{};  ///< By default, x is the fastest

  /// @private These options, with those left unset taken from `fallback`. A policy set here also
  /// sets aside the block of `fallback`.
  LaunchOptions or_else(const LaunchOptions& fallback) const;

  friend bool operator==(const LaunchOptions&, const LaunchOptions&) = default;
};

namespace detail {

/// The one to three numbers in "64x64x33"; none if the text is anything else or one is below
/// `least`.
std::vector<std::int64_t> parse_sizes(std::string_view text, std::int64_t least);

}  // namespace detail
}  // namespace meshwave
