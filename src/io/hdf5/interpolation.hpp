// Interpolation along one line of values, on the host.
#pragma once

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

#include <meshwave/fields/transform/fftw.hpp>
#include <meshwave/mesh/mesh.hpp>

namespace meshwave::detail {

/// A series of waves, cosines or sines through evenly spaced values.
struct EvenSeries {
  /// Where the outermost points lie.
  enum class Ends {
    as_on_a_mesh,
    included,  ///< On both walls, or a whole period apart
    left_out,  ///< A whole spacing from walls at which the values are zero
  };
  Boundary boundary = Boundary::periodic;
  Ends ends = Ends::as_on_a_mesh;

  /// For so many points, the spacings from one wall to the other, or in a period.
  std::int64_t cells(std::int64_t points) const;
  /// The spacings before the first point.
  double offset() const;

  friend bool operator==(const EvenSeries&, const EvenSeries&) = default;
};

/// Estimates of the root mean square error between evenly spaced values: that of a series, and
/// that of polynomials through neighbours. They need `fewest_to_judge` values.
double error_of_series(std::span<const double> values, EvenSeries series);
double error_of_polynomials(std::span<const double> values);
inline constexpr std::int64_t fewest_to_judge = 8;

/// A value, as a weighted sum of others.
struct Summand {
  std::int64_t source;
  double weight;
};
using WeightedSum = std::vector<Summand>;

/// Through ascending points of any spacing. Those that crowd towards the ends, as Chebyshev's do,
/// have one polynomial, and others one through the neighbours of each place.
class Polynomials {
 public:
  explicit Polynomials(std::span<const double> points);
  WeightedSum at(double position) const;

 private:
  std::span<const double> points_;
  /// Empty unless there is one polynomial.
  std::vector<double> barycentric_;
};

/// Gives a series anywhere: transforms put it on finer points, and a polynomial goes through those.
class FineSeries {
 public:
  /// It leaves out waves that are shorter than `least_wavelength`, which is in spacings.
  FineSeries(EvenSeries series, std::int64_t points, double least_wavelength);

  /// The finer values. They last until the next call.
  std::span<const double> refine(std::span<const double> values);
  /// Of the finer values, at so many spacings after the first point.
  WeightedSum at(double place) const;

 private:
  EvenSeries series_;
  std::int64_t period_;
  double most_waves_;
  FftwLine<double> coarse_transform_;
  FftwLine<double> fine_transform_;
  std::vector<double> fine_;
};

}  // namespace meshwave::detail
