// The kernels of spectral operators.

#pragma once

#include <algorithm>
#include <cstdint>

#include <meshwave/fields/mode.hpp>
#include <meshwave/mesh/math.hpp>

namespace meshwave::detail {

/// All of a real field, or one part of a complex one, as the passes of a transform see it.
template <class Real>
struct FieldPart {
  Span<Real> values;
  /// With the field's own strides.
  NaturalOrder order;
  /// What a pass adds to its places.
  Index corner;
  /// 1 for the axes of sines, whose transform wants the sign of each odd point changed.
  std::int64_t alternates[3]{};
  std::int64_t first_is_odd = 0;

  /// Calls `use(value, sign)`.
  template <class Use>
  MESHWAVE_HOST_DEVICE auto at(Index p, const Use& use) const {
    const Index i{order.index(0, p.x - corner.x), order.index(1, p.y - corner.y),
                  order.index(2, p.z - corner.z)};
    const std::int64_t is_odd =
        first_is_odd ^ (i.x & alternates[0]) ^ (i.y & alternates[1]) ^ (i.z & alternates[2]);
    const Index& step = order.strides;
    return use(values[order.start + i.x * step.x + i.y * step.y + i.z * step.z],
               static_cast<Real>(1 - 2 * static_cast<int>(is_odd)));
  }

  /// The same with the place in the strip as well. On a folded line, its rows are `fold` apart.
  template <class Use>
  void over_strip(const Box& strip, std::int64_t fold, const Use& use) const {
    using Sign = std::remove_const_t<Real>;
    const std::int64_t width = strip.extents.x;
    const auto run = [&](Real* next, std::int64_t step, Sign sign, Sign other, std::int64_t i,
                         std::int64_t end) {
      for (; i + 2 <= end; i += 2, next += 2 * step) {
        use(next[0], sign, i);
        use(next[step], other, i + 1);
      }
      if (i < end) use(*next, sign, i);
    };
    // Rows are too far apart for the hardware to foresee them.
    constexpr std::int64_t lead = 12;
    const bool is_reordered = (order.wall_axes & 1) != 0;
    if (fold == 0 && !is_reordered) {
      return at(strip.first, [&](Real& first, Sign of_first) {
        for (std::int64_t row = 0; row < strip.extents.y; ++row) {
          if (row + lead < strip.extents.y)
            __builtin_prefetch(&first + order.index(1, row + lead) * order.strides.y);
          const std::int64_t y = order.index(1, row);
          const Sign sign = (y & alternates[1]) != 0 ? -of_first : of_first;
          run(&first + y * order.strides.y, order.strides.x, sign,
              alternates[0] != 0 ? -sign : sign, row * width, (row + 1) * width);
        }
      });
    }
    // Between walls a line has its even points first, and then the odd ones backwards.
    const std::int64_t step = (is_reordered ? 2 : 1) * order.strides.x;
    const auto part = [&](std::int64_t first_row, std::int64_t end_row, std::int64_t from,
                          std::int64_t to, std::int64_t by) {
      if (first_row == end_row || from == to) return;
      at(strip.first.shift_x(first_row * fold + from), [&](Real& first, Sign sign) {
        for (std::int64_t row = first_row; row < end_row; ++row) {
          Real* const start = &first + (row - first_row) * fold * by;
          if (row + lead < end_row) {
            __builtin_prefetch(start + lead * fold * by);
            __builtin_prefetch(start + (lead * fold + width - 1) * by);
          }
          run(start, by, sign, sign, row * width + from, row * width + to);
        }
      });
    };
    const std::int64_t ahead =
        (is_reordered ? (order.extents.x + 1) / 2 : order.extents.x) - strip.first.x;
    const std::int64_t rows = strip.extents.y;
    const std::int64_t turning_row =
        fold == 0 ? 0 : std::clamp<std::int64_t>(ahead / fold, 0, rows - 1);
    const std::int64_t turn = std::clamp<std::int64_t>(ahead - turning_row * fold, 0, width);
    part(0, turning_row, 0, width, step);
    part(turning_row, turning_row + 1, 0, turn, step);
    part(turning_row, turning_row + 1, turn, width, -step);
    part(turning_row + 1, rows, 0, width, -step);
  }
};

template <class Real>
struct ReadPart {
  static constexpr const char* name = "read_part";
  static constexpr bool precompiled = true;
  static constexpr bool without_simd = true;
  FieldPart<const Real> field;
  MESHWAVE_HOST_DEVICE Real operator()(Index p) const {
    return field.at(p, [](Real value, Real sign) { return sign * value; });
  }
  void copy_strip(const Box& strip, std::int64_t fold, Real* values) const {
    field.over_strip(strip, fold,
                     [&](Real value, Real sign, std::int64_t i) { values[i] = sign * value; });
  }
};

template <class Real>
struct WritePart {
  static constexpr const char* name = "write_part";
  static constexpr bool precompiled = true;
  static constexpr bool without_simd = true;
  FieldPart<Real> field;
  MESHWAVE_HOST_DEVICE void operator()(Index p, Real value) const {
    field.at(p, [&](Real& target, Real sign) { target = sign * value; });
  }
  void copy_strip(const Box& strip, std::int64_t fold, const Real* values) const {
    field.over_strip(strip, fold,
                     [&](Real& target, Real sign, std::int64_t i) { target = sign * values[i]; });
  }
};

template <class Real>
MESHWAVE_HOST_DEVICE Complex<Real> times_i(Complex<Real> z) {
  return {-z.im, z.re};
}

template <class Real>
struct ReadSlope {
  static constexpr const char* name = "read_slope";
  static constexpr bool precompiled = true;
  SpectrumView<const Real> u;
  int axis;
  MESHWAVE_HOST_DEVICE Complex<Real> operator()(const Mode<Real>& mode) const {
    return times_i(u(mode)) * mode.odd_k(axis);
  }
};

template <class Real>
struct AddSlope {
  static constexpr const char* name = "add_slope";
  static constexpr bool precompiled = true;
  SpectrumView<Real> sum;
  /// Axis 0 starts the sum.
  int axis;
  MESHWAVE_HOST_DEVICE void operator()(const Mode<Real>& mode, Complex<Real> value) const {
    const Complex<Real> slope = times_i(value) * mode.odd_k(axis);
    sum(mode) = axis == 0 ? slope : sum(mode) + slope;
  }
};

/// The wavevectors of a mesh, in double whatever the field's precision.
struct Reciprocal {
  Point edges[3];

  MESHWAVE_HOST_DEVICE double k(Index waves, int component) const {
    return static_cast<double>(waves.x) * edges[0][component] +
           static_cast<double>(waves.y) * edges[1][component] +
           static_cast<double>(waves.z) * edges[2][component];
  }
};

/// Calls `visit(Index)` for each wave that a mode stands for, and returns how many those are: two
/// along each axis on which it is the Nyquist mode.
template <class Real, class Visit>
MESHWAVE_HOST_DEVICE int for_waves_of(const Mode<Real>& mode, const Visit& visit) {
  const Index own{mode.index(0), mode.index(1), mode.index(2)};
  const int nyquist_axes = mode.is_nyquist(0) + 2 * mode.is_nyquist(1) + 4 * mode.is_nyquist(2);
  for (int flips = nyquist_axes, count = 1;; flips = (flips - 1) & nyquist_axes, ++count) {
    const auto index = [&](int a) { return (flips >> a & 1) != 0 ? -own[a] : own[a]; };
    visit(Index{index(0), index(1), index(2)});
    if (flips == 0) return count;
  }
}

template <class Real, class Symbol>
MESHWAVE_HOST_DEVICE double mean_over_waves(const Mode<Real>& mode, const Symbol& symbol) {
  double sum = 0;
  const int count = for_waves_of(mode, [&](Index wave) { sum += symbol(wave); });
  return sum / count;
}

template <class Real>
struct Differentiate {
  static constexpr const char* name = "differentiate";
  static constexpr bool precompiled = true;
  static constexpr bool without_simd = true;
  Reciprocal reciprocal;
  Index orders;
  /// i to the power of all orders.
  Complex<Real> turn;

  MESHWAVE_HOST_DEVICE Complex<Real> operator()(const Mode<Real>& mode, Complex<Real> value) const {
    const double factor = mean_over_waves(mode, [&](Index waves) {
      double product = 1;
      for (int axis = 0; axis < 3; ++axis) {
        double power = reciprocal.k(waves, axis);
        for (std::int64_t bits = orders[axis]; bits != 0; bits >>= 1, power *= power) {
          if ((bits & 1) != 0) product *= power;
        }
      }
      return product;
    });
    return value * turn * static_cast<Real>(factor);
  }
};

template <class Real>
struct TimesLaplacian {
  static constexpr const char* name = "spectral_laplacian";
  static constexpr bool precompiled = true;
  MESHWAVE_HOST_DEVICE Complex<Real> operator()(const Mode<Real>& mode, Complex<Real> value) const {
    return value * -mode.k_squared();
  }
};

template <class Real>
struct InvertHelmholtz {
  static constexpr const char* name = "invert_helmholtz";
  static constexpr bool precompiled = true;
  Real screening;
  /// Modes this near to having no inverse are dropped: the mean, if there is no screening.
  Real least;
  MESHWAVE_HOST_DEVICE Complex<Real> operator()(const Mode<Real>& mode, Complex<Real> value) const {
    const Real symbol = -mode.k_squared() - screening;
    return value * (math::abs(symbol) <= least ? 0 : 1 / symbol);
  }
};

template <class Real>
struct TimesSpectrum {
  static constexpr const char* name = "convolve";
  static constexpr bool precompiled = true;
  SpectrumView<const Real> kernel;
  Real volume;
  MESHWAVE_HOST_DEVICE Complex<Real> operator()(const Mode<Real>& mode, Complex<Real> value) const {
    return value * kernel(mode) * volume;
  }
};

template <class Real>
struct StorePower {
  static constexpr const char* name = "store_power";
  static constexpr bool precompiled = true;
  static constexpr bool without_simd = true;
  Span<double> power;
  MESHWAVE_HOST_DEVICE void operator()(const Mode<Real>& mode, Complex<Real> value) const {
    power[mode.slot()] = norm(Complex<double>(value.re, value.im));
  }
};

/// Sums each run of modes in a fixed order.
struct SumRuns {
  static constexpr const char* name = "sum_shells";
  static constexpr bool precompiled = true;
  static constexpr bool without_simd = true;
  Span<const double> power;
  Span<const std::int64_t> slots;
  Span<const std::int64_t> starts;
  Span<double> sums;
  MESHWAVE_HOST_DEVICE void operator()(Index p) const {
    double sum = 0;
    for (std::int64_t i = starts[p.x]; i < starts[p.x + 1]; ++i) sum += power[slots[i]];
    sums[p.x] = sum;
  }
};

}  // namespace meshwave::detail
