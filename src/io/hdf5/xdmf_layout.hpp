#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <meshwave/mesh/box.hpp>

namespace meshwave::detail {

/// Values at each point, and where an XDMF reader finds them in a snapshot.
struct XdmfArray {
  std::string name;
  /// 1; 2 for a complex field; 3 for a vector.
  int components = 1;
  int bytes = 8;
  /// Its path in the file, or else where its bytes start.
  std::string dataset{};
  std::optional<std::uint64_t> offset{};

  friend bool operator==(const XdmfArray&, const XdmfArray&) = default;
};

/// All that XDMF must say about a snapshot.
struct XdmfLayout {
  int dimension = 0;
  Extents points;
  bool has_positions = false;
  std::vector<XdmfArray> arrays;

  friend bool operator==(const XdmfLayout&, const XdmfLayout&) = default;
};

/// Nothing if the file is gone, or cannot be read as a snapshot.
std::optional<XdmfLayout> read_xdmf_layout(const std::filesystem::path& snapshot);

}  // namespace meshwave::detail
