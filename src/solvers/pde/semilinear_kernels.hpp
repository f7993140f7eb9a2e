#pragma once

#include <cstdint>
#include <limits>

#include <meshwave/fields/pointwise/phasor.hpp>
#include <meshwave/fields/transform/spectral_layout.hpp>
#include <meshwave/mesh/math.hpp>
#include <meshwave/mesh/view.hpp>

// Kernels over the amplitudes of a SpectralField, by rank.

namespace meshwave::detail {

/// The symbol of a mode that dealiasing drops: it decays at once, and takes nothing from N.
inline constexpr double dropped_mode = -std::numeric_limits<double>::infinity();

/// phi_0 to phi_3 of a number, where  phi_0 = exp  and  phi_{n+1}(z) = (phi_n(z) - 1/n!) / z.
struct PhiValues {
  MESHWAVE_HOST_DEVICE explicit PhiValues(Complex<double> z) : exp(math::exp(z.re) * phasor(z.im)) {
    if (norm(z) >= 4) {
      const Complex<double> inverse = Complex<double>(1) / z;
      first = (exp - 1) * inverse;
      second = (first - 1) * inverse;
      third = (second - 0.5) * inverse;
      return;
    }
    // Near zero the recurrence cancels, so it is run backwards from the series of phi_3.
    third = 1;
    for (int j = 24; j > 3; --j) third = 1 + third * z * (1.0 / j);
    third /= 6.0;
    second = 0.5 + z * third;
    first = 1 + z * second;
  }

  Complex<double> exp, first, second, third;
};

/// A real or complex number for each mode. `im` is empty if all are real.
template <class Real>
struct ModeFactors {
  Span<Real> re;
  Span<Real> im;
};

/// The coefficients of Cox and Matthews's schemes, each of which uses the first few.
enum Coefficient : std::uint8_t {
  whole_decay,
  euler_weight,
  /// ETDRK2's last stage.
  heun_of_start,
  heun_of_end,
  /// ETDRK4 has others in those places, and more.
  half_decay = euler_weight,
  half_weight,
  third_stage_of_start,
  third_stage_of_middle,
  last_of_start,
  last_of_middle,
  last_of_end,
  coefficient_count,
};

/// Works out the coefficients for a step `h`, always in double.
template <class Real>
struct TabulateStep {
  static constexpr const char* name = "tabulate_step";
  static constexpr bool precompiled = true;
  Span<const Complex<double>> symbol;
  double h;
  int order;
  ModeFactors<Real> tables[coefficient_count]{};

  MESHWAVE_HOST_DEVICE void operator()(Index p) const {
    const bool is_kept = symbol[p.x].re != dropped_mode;
    const auto put = [&](Coefficient which, Complex<double> value) {
      tables[which].re[p.x] = is_kept ? static_cast<Real>(value.re) : 0;
      if (tables[which].im.size() == 0) return;
      tables[which].im[p.x] = is_kept ? static_cast<Real>(value.im) : 0;
    };
    const Complex<double> z = is_kept ? h * symbol[p.x] : 0;
    const PhiValues phi(z);
    put(whole_decay, phi.exp);
    if (order <= 2) put(euler_weight, h * phi.first);
    if (order == 2) {
      put(heun_of_start, h * (phi.first - phi.second));
      put(heun_of_end, h * phi.second);
    }
    if (order == 4) {
      const PhiValues half(0.5 * z);
      put(half_decay, half.exp);
      put(half_weight, 0.5 * h * half.first);
      put(third_stage_of_start, 0.25 * h * z * half.first * half.first);
      put(third_stage_of_middle, h * half.first);
      put(last_of_start, h * (phi.first - 3.0 * phi.second + 4.0 * phi.third));
      put(last_of_middle, h * (2.0 * phi.second - 4.0 * phi.third));
      put(last_of_end, h * (4.0 * phi.third - phi.second));
    }
  }
};

/// out = the sum of factors times amplitudes. `out` may be one of those.
template <class Real, int Terms, bool HasComplexFactors>
struct CombineStages {
  static constexpr const char* name = "combine_stages";
  static constexpr bool precompiled = true;
  Span<Complex<Real>> out;
  ModeFactors<Real> factors[Terms]{};
  Span<const Complex<Real>> amplitudes[Terms]{};

  MESHWAVE_HOST_DEVICE void operator()(Index p) const {
    Real re = 0;
    Real im = 0;
    for (int j = 0; j < Terms; ++j) {
      const Complex<Real>& a = amplitudes[j][p.x];
      re += factors[j].re[p.x] * a.re;
      im += factors[j].re[p.x] * a.im;
      if constexpr (HasComplexFactors) {
        re -= factors[j].im[p.x] * a.im;
        im += factors[j].im[p.x] * a.re;
      }
    }
    // Part by part, since g++ does not vectorise the copy of a struct.
    Complex<Real>& sum = out[p.x];
    sum.re = re;
    sum.im = im;
  }
};

template <class Real>
struct DropAliasedModes {
  static constexpr const char* name = "drop_aliased_modes";
  static constexpr bool precompiled = true;
  Span<const Complex<double>> symbol;
  Span<Complex<Real>> amplitudes;

  MESHWAVE_HOST_DEVICE void operator()(Index p) const {
    if (symbol[p.x].re == dropped_mode) amplitudes[p.x] = {};
  }
};

/// As Symmetrise, for a SpectralField: makes the modes that it holds twice agree exactly. Launch it
/// over the conjugate pairs.
template <class Real>
struct ReconcileModes {
  static constexpr const char* name = "reconcile_modes";
  static constexpr bool precompiled = true;
  Span<const ConjugatePair> pairs;
  Span<Complex<Real>> amplitudes;
  bool is_complex;

  MESHWAVE_HOST_DEVICE void operator()(Index p) const {
    const auto [rank, mirror] = pairs[p.x];
    if (is_complex) {
      // The second half holds the modes opposite to those of the first.
      const std::int64_t half = amplitudes.size() / 2;
      equalise(rank, half + mirror);
      equalise(mirror, half + rank);
    } else {
      const Complex<Real> mean = amplitudes[rank] / Real{2} + conj(amplitudes[mirror]) / Real{2};
      amplitudes[mirror] = conj(mean);
      amplitudes[rank] = mean;
    }
  }

  MESHWAVE_HOST_DEVICE void equalise(std::int64_t i, std::int64_t j) const {
    const Complex<Real> mean = amplitudes[i] / Real{2} + amplitudes[j] / Real{2};
    amplitudes[i] = mean;
    amplitudes[j] = mean;
  }
};

/// Its maximum is finite only if every amplitude is.
template <class Real>
struct LargerPart {
  static constexpr const char* name = "larger_part";
  static constexpr bool precompiled = true;
  Span<const Complex<Real>> amplitudes;

  MESHWAVE_HOST_DEVICE Real operator()(Index p) const {
    return math::max(math::abs(amplitudes[p.x].re), math::abs(amplitudes[p.x].im));
  }
};

}  // namespace meshwave::detail
