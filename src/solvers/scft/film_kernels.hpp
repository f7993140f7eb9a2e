#pragma once

#include <meshwave/solvers/scft/orbit_kernels.hpp>

namespace meshwave::detail {

/// A film's mask, (1 - tanh(4 (|z| - (L - T) / 2) / t)) / 2, at the height z / L from its middle.
struct Walls {
  double cell_thickness;
  double interface_thickness;
  double excluded_thickness;

  MESHWAVE_HOST_DEVICE double mask(double height) const {
    const double depth = (math::abs(height) - 0.5) * cell_thickness + excluded_thickness / 2;
    return 1 / (1 + math::exp(8 * depth / interface_thickness));
  }
  /// By L.
  MESHWAVE_HOST_DEVICE double mask_derivative(double height) const {
    const double m = mask(height);
    return 8 * m * (1 - m) * (0.5 - math::abs(height)) / interface_thickness;
  }
};

struct WallMask {
  static constexpr const char* name = "wall_mask";
  static constexpr bool precompiled = true;
  Values out;
  Walls walls;
  ConstValues height;
  MESHWAVE_HOST_DEVICE void operator()(Index p) const { out[p.x] = walls.mask(height[p.x]); }
};

struct WallField {
  static constexpr const char* name = "wall_field";
  static constexpr bool precompiled = true;
  Values out;
  ConstValues mask;
  ConstValues height;
  double chi_bottom;
  double chi_top;

  MESHWAVE_HOST_DEVICE void operator()(Index p) const {
    out[p.x] = (1 - mask[p.x]) * (height[p.x] < 0 ? chi_bottom : chi_top);
  }
};

/// To be summed: `values` times the mask's derivative, with a factor for each wall.
struct WallForce {
  static constexpr const char* name = "wall_force";
  static constexpr bool precompiled = true;
  ConstValues weights;
  ConstValues values;
  Walls walls;
  ConstValues height;
  double bottom;
  double top;

  MESHWAVE_HOST_DEVICE double operator()(Index p) const {
    return weights[p.x] * values[p.x] * walls.mask_derivative(height[p.x]) *
           (height[p.x] < 0 ? bottom : top);
  }
};

}  // namespace meshwave::detail
