#include <array>

#include <meshwave/solvers/scft/shortest_wave.hpp>

namespace meshwave::detail {

ShortestWave::ShortestWave(const UnitCell& cell, Extents mesh)
    : metric_(cell.wave_metric()),
      mesh_(mesh),
      dimension_(cell.dimension()),
      is_skew_(metric_.xy != 0 || metric_.xz != 0 || metric_.yz != 0) {
  std::array<Index, 3> basis{Index{mesh.x, 0, 0}, Index{0, mesh.y, 0}, Index{0, 0, mesh.z}};
  const auto plus = [](Index a, std::int64_t times, Index b) {
    return Index{a.x + times * b.x, a.y + times * b.y, a.z + times * b.z};
  };
  constexpr std::int64_t longest_stride = 1 << 20;
  // Minkowski's reduction: shorten each vector by the other two, until none can be.
  for (bool has_changed = is_skew_; has_changed;) {
    has_changed = false;
    for (int i = 0; i < 3; ++i) {
      const Index u = basis[(i + 1) % 3];
      const Index v = basis[(i + 2) % 3];
      for (int step = 0; step < 9; ++step) {
        const Index direction = plus(plus({}, step % 3 - 1, u), step / 3 - 1, v);
        // Doubling the stride keeps this quick in a very skew cell.
        for (std::int64_t stride = 1; stride < longest_stride; stride *= 2) {
          const Index shorter = plus(basis[i], stride, direction);
          if (metric_(shorter) >= (1 - 1e-9) * metric_(basis[i])) break;
          basis[i] = shorter;
          has_changed = true;
        }
      }
    }
  }
  a_ = basis[0];
  b_ = basis[1];
  c_ = basis[2];
}

}  // namespace meshwave::detail
