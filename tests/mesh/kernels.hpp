#pragma once

#include <cstdint>

#include <meshwave/mesh/executor.hpp>

// Kernels that run on every device. kernels.cu compiles them for the GPU.

namespace meshwave::test {

/// A number that no other point within 1000 of the origin has.
MESHWAVE_HOST_DEVICE inline double code_of(Index p) {
  return static_cast<double>(p.x + 2000 * p.y + 4000000 * p.z);
}

/// Adds, so that a point visited twice shows.
struct AddCode {
  static constexpr const char* name = "add_code";
  static constexpr bool precompiled = true;
  View<double> u;
  MESHWAVE_HOST_DEVICE void operator()(Index p) const { u(p) += code_of(p); }
};

struct Code {
  static constexpr bool precompiled = true;
  MESHWAVE_HOST_DEVICE double operator()(Index p) const { return code_of(p); }
};

template <class T>
struct Read {
  static constexpr bool precompiled = true;
  View<const T> u;
  MESHWAVE_HOST_DEVICE T operator()(Index p) const { return u(p); }
};

/// The seven-point Laplacian, for unit spacing.
struct TiledLaplacian {
  static constexpr const char* name = "tiled_laplacian";
  static constexpr bool precompiled = true;
  static constexpr bool tunable = true;
  View<const double> u;
  View<double> out;

  Index halo() const { return {1, 1, 1}; }
  SharedMemory shared_memory() const { return {.per_tile_point = sizeof(double)}; }

  template <class Block>
  MESHWAVE_HOST_DEVICE void operator()(Block& block) const {
    const auto tile = block.template shared_tile<double>();
    block.phase(tile.box(), [&](Index p) { tile(p) = u(p); });
    block.phase(block.box(), [&](Index p) {
      out(p) = tile(p.shift_x(-1)) + tile(p.shift_x(1)) + tile(p.shift_y(-1)) + tile(p.shift_y(1)) +
               tile(p.shift_z(-1)) + tile(p.shift_z(1)) - 6 * tile(p);
    });
  }
};

/// Passes each thread's rank through static and then dynamic shared memory, reversing it once, and
/// leaves sum(rank * (threads - 1 - rank)) + count() for each block.
struct ReverseRanks {
  static constexpr const char* name = "reverse_ranks";
  static constexpr bool precompiled = true;
  static constexpr std::int64_t static_shared_bytes = 1024 * sizeof(int);
  Span<double> results;
  std::int64_t padding_bytes = 0;

  SharedMemory shared_memory() const {
    return {.per_block = padding_bytes, .per_thread = sizeof(double)};
  }

  template <class Block>
  MESHWAVE_HOST_DEVICE void operator()(Block& block) const {
    const int n = block.threads();
    const auto ranks = block.template static_shared_array<int, 1024>();
    block.template shared_array<std::byte>(padding_bytes);
    const auto products = block.template shared_array<double>(n);
    block.thread_phase([&](int t) { ranks[t] = t; });
    block.thread_phase([&](int t) { products[t] = t * ranks[n - 1 - t]; });
    block.thread_phase([&](int t) {
      if (t != 0) return;
      auto sum = static_cast<double>(block.count());
      for (int i = 0; i < n; ++i) sum += products[i];
      results[block.index()] = sum;
    });
  }
};

}  // namespace meshwave::test
