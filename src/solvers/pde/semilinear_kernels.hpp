// Kernels over the amplitudes of a SpectralField, for SemilinearSolver.

#pragma once

#include <cstdint>
#include <limits>

#include <meshwave/fields/pointwise/phasor.hpp>
#include <meshwave/fields/transform/spectral_layout.hpp>
#include <meshwave/mesh/math.hpp>
#include <meshwave/mesh/view.hpp>

namespace meshwave::detail {

/// The symbol of a mode that dealiasing drops: it decays at once, and takes nothing from N.
inline constexpr double dropped_mode = -std::numeric_limits<double>::infinity();

/// A real or complex number for each mode. `im` is empty if all are real.
template <class Real>
struct ModeFactors {
  Span<Real> re;
  Span<Real> im;
};

/// A sum of four consecutive phi functions, and where it goes.
struct PhiRow {
  int table;
  /// Whether it is multiplied by the step, and whether it adds to what the table has.
  bool is_weight;
  bool adds;
  double weights[4]{};
};

/// Works out such sums, from phi_lowest of  z = c h L  on, always in double.
template <class Real>
struct TabulateStep {
  static constexpr const char* name = "tabulate_step";
  static constexpr bool precompiled = true;
  Span<const Complex<double>> symbol;
  /// One after another.
  ModeFactors<Real> tables;
  double h;
  double c;
  int lowest;
  /// Of the series of the highest of the four, which ends with the last of these.
  double radius;
  Span<const double> inverse_factorials;
  Span<const PhiRow> rows;

  MESHWAVE_HOST_DEVICE void operator()(Index p) const {
    const bool is_kept = symbol[p.x].re != dropped_mode;
    const Complex<double> z = is_kept ? c * h * symbol[p.x] : 0;
    Complex<double> phi[4];
    if (norm(z) < radius * radius) {
      // Near zero the recurrence cancels, so it is run backwards from the series.
      for (std::int64_t j = inverse_factorials.size() - 1; j >= lowest + 3; --j)
        phi[3] = phi[3] * z + inverse_factorials[j];
      for (int i = 2; i >= 0; --i) phi[i] = phi[i + 1] * z + inverse_factorials[lowest + i];
    } else {
      const Complex<double> inverse = conj(z) * (1 / norm(z));
      phi[0] = math::exp(z.re) * (z.im != 0 ? phasor(z.im) : Complex<double>(1));
      for (int k = 0; k < lowest; ++k) phi[0] = (phi[0] - inverse_factorials[k]) * inverse;
      for (int i = 0; i < 3; ++i) phi[i + 1] = (phi[i] - inverse_factorials[lowest + i]) * inverse;
    }
    for (std::int64_t i = 0; i < rows.size(); ++i) {
      const PhiRow& row = rows[i];
      const auto& w = row.weights;
      const Complex<double> sum = (!is_kept        ? 0
                                   : row.is_weight ? h
                                                   : 1) *
                                  (w[0] * phi[0] + w[1] * phi[1] + w[2] * phi[2] + w[3] * phi[3]);
      const std::int64_t at = row.table * symbol.size() + p.x;
      tables.re[at] = static_cast<Real>(row.adds ? tables.re[at] + sum.re : sum.re);
      if (tables.im.size() == 0) continue;
      tables.im[at] = static_cast<Real>(row.adds ? tables.im[at] + sum.im : sum.im);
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
    const auto [index, mirror] = pairs[p.x];
    if (is_complex) {
      // The second half holds the modes opposite to those of the first.
      const std::int64_t half = amplitudes.size() / 2;
      equalise(index, half + mirror);
      equalise(mirror, half + index);
    } else {
      const Complex<Real> mean = amplitudes[index] / Real{2} + conj(amplitudes[mirror]) / Real{2};
      amplitudes[mirror] = conj(mean);
      amplitudes[index] = mean;
    }
  }

  MESHWAVE_HOST_DEVICE void equalise(std::int64_t i, std::int64_t j) const {
    const Complex<Real> mean = amplitudes[i] / Real{2} + amplitudes[j] / Real{2};
    amplitudes[i] = mean;
    amplitudes[j] = mean;
  }
};

}  // namespace meshwave::detail
