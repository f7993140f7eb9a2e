// Kernels for the residual, its preconditioner and a film's walls.
#pragma once

#include <meshwave/solvers/polymer/kernels.hpp>

namespace meshwave::detail {

/// Densities below this count as absent. The mesh cannot resolve their logarithms.
inline constexpr double faint_density = 1e-5;

/// Tables have a column for each orbit and a row for each monomer.
struct FieldEquations {
  View<const double> chi;
  View<const double> w;
  View<const double> h;
  View<const double> c;
  ConstValues mask;

  MESHWAVE_HOST_DEVICE std::int64_t types() const { return chi.box().extents.x; }
  MESHWAVE_HOST_DEVICE double excess(std::int64_t orbit) const {
    double total = 0;
    for (std::int64_t i = 0; i < types(); ++i) total += c({orbit, i});
    return total - mask[orbit];
  }
  /// Minus xi, as monomer i sees it, for densities scaled by a factor.
  MESHWAVE_HOST_DEVICE double imbalance(std::int64_t orbit, std::int64_t i,
                                        double factor = 1) const {
    double interaction = 0;
    for (std::int64_t j = 0; j < types(); ++j) interaction += chi({j, i}) * c({orbit, j});
    return factor * interaction + h({orbit, i}) - w({orbit, i});
  }
};

/// PSCF's residual, in which xi is the mean of the monomers' values under some `shares`.
struct FindResidual {
  static constexpr const char* name = "find_residual";
  static constexpr bool precompiled = true;
  FieldEquations equations;
  ConstValues shares;
  double weight_of_excess;
  View<double> out;

  MESHWAVE_HOST_DEVICE void operator()(Index p) const {
    double common = weight_of_excess * equations.excess(p.x);
    for (std::int64_t i = 0; i < equations.types(); ++i)
      common -= shares[i] * equations.imbalance(p.x, i);
    for (std::int64_t i = 0; i < equations.types(); ++i)
      out({p.x, i}) = equations.imbalance(p.x, i) + common;
  }
};

/// Splits the equations into an exchange among monomers, and a compression. Taking the logarithm
/// of that, and scaling it out of the densities, makes both nearly linear far from the solution.
struct SplitResidual {
  static constexpr const char* name = "split_residual";
  static constexpr bool precompiled = true;
  FieldEquations equations;
  View<double> exchange;
  Values compression;
  Values root_of_mask;

  MESHWAVE_HOST_DEVICE void operator()(Index p) const {
    const double wanted = math::max(equations.mask[p.x], 0.0) + faint_density;
    const double ratio = math::max(1 + equations.excess(p.x) / wanted, 1e-3);
    const std::int64_t types = equations.types();
    double sum = 0;
    for (std::int64_t i = 0; i < types; ++i)
      sum += exchange({p.x, i}) = equations.imbalance(p.x, i, 1 / ratio);
    for (std::int64_t i = 0; i < types; ++i) exchange({p.x, i}) -= sum / static_cast<double>(types);
    root_of_mask[p.x] = math::sqrt(wanted);
    compression[p.x] = math::log(ratio) * math::sqrt(wanted);
  }
};

/// Multiplies by a function of k^2, from a table whose entries are evenly spaced in sqrt(k).
struct MultiplyByTable {
  static constexpr const char* name = "multiply_by_table";
  static constexpr bool precompiled = true;
  ConstValues table;
  ConstValues k_squared;
  double last_k_squared;

  MESHWAVE_HOST_DEVICE Complex<double> operator()(const Mode<double>& mode,
                                                  Complex<double> amplitude) const {
    const double share = math::min(k_squared[mode.slot()] / last_k_squared, 1 - 1e-9);
    const double place = math::sqrt(math::sqrt(share)) * static_cast<double>(table.size() - 1);
    const auto below = static_cast<int>(place);
    return amplitude * (table[below] + (place - below) * (table[below + 1] - table[below]));
  }
};

/// With K for the uniform melt's inverse response, s for the root of the mask and u for the
/// compression, out = (K(s u) - u K(s)) / s + K(0) u. That is the inverse response of a melt of
/// density s^2, whose gradient term is div(s^2 grad u) / s^2.
struct PressureUnderMask {
  static constexpr const char* name = "pressure_under_mask";
  static constexpr bool precompiled = true;
  /// Holds K(s u) at first.
  Values out;
  ConstValues weighted_compression;
  ConstValues root;
  ConstValues filtered_root;
  double at_zero;

  MESHWAVE_HOST_DEVICE void operator()(Index p) const {
    const double u = weighted_compression[p.x] / root[p.x];
    out[p.x] = (out[p.x] - u * filtered_root[p.x]) / root[p.x] + at_zero * u;
  }
};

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

/// Goes from one value inside the film to those of the two walls, as the mask falls.
struct WallProfile {
  static constexpr const char* name = "wall_profile";
  static constexpr bool precompiled = true;
  Values out;
  Walls walls;
  ConstValues height;
  double inside;
  double bottom;
  double top;

  MESHWAVE_HOST_DEVICE void operator()(Index p) const {
    const double mask = walls.mask(height[p.x]);
    out[p.x] = mask * inside + (1 - mask) * (height[p.x] < 0 ? bottom : top);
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
