#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <meshwave/io/picture/section.hpp>

namespace meshwave::detail {

/// How the points of an axis are shared out among no more samples than it has pixels. Each goes to
/// the two nearest by its distance, which leaves less of a false wave than a plain mean does.
struct PointShares {
  struct Share {
    std::int64_t sample;
    /// Its weights in that sample and in the next. Those of a sample sum to 1.
    double own;
    double next;
  };

  PointShares(const SectionAxis& points, int pixels);
  /// The samples that some points go to, along x.
  Box reach_of(std::int64_t first, std::int64_t count) const;

  SectionAxis samples;
  std::vector<Share> of_point;
};

/// Sums a rectangle of a plane's points into the samples that they reach.
class PlaneAverage {
 public:
  /// Both must outlive this.
  PlaneAverage(const PointShares& across, const PointShares& up, const Box& points);

  static Box reach_of(const PointShares& across, const PointShares& up, const Box& points);

  /// Give it each row, in order.
  void add_row(std::span<const double> values);
  /// For reach_of() those points, x fastest. Call it once.
  std::vector<double> take_sums();

 private:
  void finish_row_of_samples();

  const PointShares& across_;
  const PointShares& up_;
  Box points_;
  Box reach_;
  std::int64_t rows_added_ = 0;
  std::int64_t rows_finished_ = 0;
  /// The two rows of samples that are being summed, still with a column for each point.
  std::vector<double> lower_;
  std::vector<double> upper_;
  std::vector<double> sums_;
};

/// The least and the greatest value of each of so many equal stretches, in the order in which they
/// come. Both are NaN if any value of the stretch is not finite.
std::vector<double> extremes_of(std::span<const double> values, std::int64_t stretches);

}  // namespace meshwave::detail
