// The library's own stencils.

#pragma once

#include <meshwave/fields/operators/tiled_stencil.hpp>

// Their weights are real, so complex fields go through as real pairs.

namespace meshwave::detail {

/// Central differences along one axis, over `Radius` points on either side.
template <class Real, int Radius>
struct AxisDifference {
  /// From a value to its neighbour. Along an axis that the mesh lacks, it and the weights are 0.
  std::int64_t step;
  Real weights[Radius];

  template <int Axis>
  MESHWAVE_HOST_DEVICE Index neighbour(Index p, int by) const {
    return Axis == 0   ? p.shift_x(by * step)
           : Axis == 1 ? p.shift_y(by * step)
                       : p.shift_z(by * step);
  }

  template <int Axis>
  MESHWAVE_HOST_DEVICE Real first(const StencilReader<Real>& u, Index p) const {
    const auto term = [&](int j) {
      return weights[j - 1] * (u(neighbour<Axis>(p, j)) - u(neighbour<Axis>(p, -j)));
    };
    Real sum = term(Radius);
    for (int j = Radius - 1; j > 0; --j) sum += term(j);
    return sum;
  }

  /// Taking differences before weighting them gives exactly 0 for a constant.
  template <int Axis>
  MESHWAVE_HOST_DEVICE Real second(const StencilReader<Real>& u, Index p, Real twice) const {
    const auto term = [&](int j) {
      return weights[j - 1] * (u(neighbour<Axis>(p, j)) + u(neighbour<Axis>(p, -j)) - twice);
    };
    Real sum = term(Radius);
    for (int j = Radius - 1; j > 0; --j) sum += term(j);
    return sum;
  }
};

template <class Real, int Radius>
struct LaplacianWork {
  static constexpr const char* name = "laplacian";
  static constexpr bool precompiled = true;
  static constexpr int radius = Radius;
  AxisDifference<Real, Radius> x, y, z;
  View<Real> out;

  MESHWAVE_HOST_DEVICE void operator()(Index p, const StencilReader<Real>* u) const {
    const Real twice = 2 * (*u)(p);
    out(p) = x.template second<0>(*u, p, twice) + y.template second<1>(*u, p, twice) +
             z.template second<2>(*u, p, twice);
  }
};

template <class Real, int Radius>
struct GradientWork {
  static constexpr const char* name = "gradient";
  static constexpr bool precompiled = true;
  static constexpr int radius = Radius;
  AxisDifference<Real, Radius> x, y, z;
  /// Axes that the mesh lacks repeat `out`, which is written last. That keeps the loop simple.
  View<Real> out, out_y, out_z;

  MESHWAVE_HOST_DEVICE void operator()(Index p, const StencilReader<Real>* u) const {
    out_z(p) = z.template first<2>(*u, p);
    out_y(p) = y.template first<1>(*u, p);
    out(p) = x.template first<0>(*u, p);
  }
};

template <class Real, int Radius>
struct DivergenceWork {
  static constexpr const char* name = "divergence";
  static constexpr bool precompiled = true;
  static constexpr int radius = Radius;
  AxisDifference<Real, Radius> x, y, z;
  View<Real> out;

  MESHWAVE_HOST_DEVICE void operator()(Index p, const StencilReader<Real>* v) const {
    out(p) =
        x.template first<0>(v[0], p) + y.template first<1>(v[1], p) + z.template first<2>(v[2], p);
  }

  template <int Axis>
  MESHWAVE_HOST_DEVICE void add_term(Index p, const StencilReader<Real>& component) const {
    const Real term = (Axis == 0 ? x : Axis == 1 ? y : z).template first<Axis>(component, p);
    out(p) = Axis == 0 ? term : out(p) + term;
  }
};

/// A fixed number of a table's terms, so that the loop over them unrolls.
template <class Real>
struct TableWork {
  static constexpr const char* name = "stencil_table";
  static constexpr bool precompiled = true;
  static constexpr bool accumulates = true;
  static constexpr int terms = 9;
  Index offsets[terms];
  Real weights[terms];
  /// Whether `out` holds the sum of earlier terms.
  bool adds;
  View<Real> out;

  MESHWAVE_HOST_DEVICE void operator()(Index p, const StencilReader<Real>* u) const {
    Real sum = adds ? out(p) : 0;
    for (int t = 0; t < terms; ++t) {
      sum += weights[t] * (*u)({p.x + offsets[t].x, p.y + offsets[t].y, p.z + offsets[t].z});
    }
    out(p) = sum;
  }
};

}  // namespace meshwave::detail
