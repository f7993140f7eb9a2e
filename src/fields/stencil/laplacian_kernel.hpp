#pragma once

#include <cstdint>

#include <meshwave/mesh/launch/kernel_resources.hpp>
#include <meshwave/mesh/view.hpp>

namespace meshwave::detail {

/// Second differences on a periodic mesh, from a tile in shared memory.
template <class Real>
struct TiledLaplacian {
  static constexpr const char* name = "laplacian";
  static constexpr bool precompiled = true;
  static constexpr bool tunable = true;
  View<const Real> u;
  View<Real> out;
  /// 1 along each axis of more than one point, and else 0.
  Index reach;
  /// 1 / spacing^2
  Real x_weight, y_weight, z_weight;

  Index halo() const { return reach; }
  SharedMemory shared_memory() const { return {.per_tile_point = sizeof(Real)}; }

  template <class Block>
  MESHWAVE_HOST_DEVICE void operator()(Block& block) const {
    const View<Real> tile = block.template shared_tile<Real>();
    const Extents n = u.box().extents;
    block.phase(tile.box(),
                [&](Index p) { tile(p) = u({wrap(p.x, n.x), wrap(p.y, n.y), wrap(p.z, n.z)}); });
    block.last_phase([&](Index p) {
      const Real twice = 2 * tile(p);
      out(p) = x_weight * (tile(p.shift_x(-reach.x)) + tile(p.shift_x(reach.x)) - twice) +
               y_weight * (tile(p.shift_y(-reach.y)) + tile(p.shift_y(reach.y)) - twice) +
               z_weight * (tile(p.shift_z(-reach.z)) + tile(p.shift_z(reach.z)) - twice);
    });
  }

  MESHWAVE_HOST_DEVICE static std::int64_t wrap(std::int64_t i, std::int64_t n) {
    return i < 0 ? i + n : i >= n ? i - n : i;
  }
};

}  // namespace meshwave::detail
