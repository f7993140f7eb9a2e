#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <memory>
#include <vector>

#include <meshwave/mesh/simd.hpp>

namespace meshwave::detail {

/// exp(-2 pi i numerator / denominator), rounded only at the end.
std::complex<long double> root_of_unity(std::int64_t numerator, std::int64_t denominator);

/// The order in which LineTransform leaves the frequencies of one length. Nothing needs them
/// sorted, so the pass that would sort them is saved.
class LineOrder {
 public:
  explicit LineOrder(std::int64_t length);

  /// Whether the length has no prime factor above 7. If it has, the order is the natural one.
  bool is_smooth() const { return is_smooth_; }
  int stage_count() const { return stage_count_; }
  int radix(int stage) const { return radices_.at(stage); }

  std::int64_t frequency_at(std::int64_t position) const;
  std::int64_t position_of(std::int64_t frequency) const;

 private:
  bool is_smooth_ = true;
  int stage_count_ = 0;
  std::array<std::int8_t, 64> radices_{};
};

/// Complex lines side by side, one in each SIMD lane. Element j of all of them is the vector at
/// `re + j * stride` and the one at `im + j * stride`.
template <class Real>
struct Lines {
  Real* re;
  Real* im;
  std::int64_t stride;
  /// Lanes from this one on hold zeros.
  int used_lanes;
};

template <class Real>
class FftwLine;

/// Unnormalised transforms of Lines of one length, in place.
template <class Real>
class LineTransform {
 public:
  LineTransform(std::int64_t length, Simd simd);
  LineTransform(const LineTransform&) = delete;
  LineTransform& operator=(const LineTransform&) = delete;
  ~LineTransform();

  /// How many values the `scratch` of a transform must hold, aligned to 64 bytes.
  std::int64_t scratch_size() const;

  /// From points in the natural order to frequencies in LineOrder.
  void forward(const Lines<Real>& lines, Real* scratch) const;
  /// The way back.
  void inverse(const Lines<Real>& lines, Real* scratch) const;

  /// One pass over the lines, with butterflies of one radix.
  struct Stage {
    using Run = void (*)(const Stage& stage, Real* re, Real* im, std::int64_t stride);
    std::int64_t length;
    /// The length of the transforms that this stage splits.
    std::int64_t span;
    /// Real and imaginary parts, for each butterfly of a span but the first, and each of its
    /// outputs but the first.
    std::vector<Real> twiddles;
    Run split;
    Run merge;
  };

 private:
  void through_fftw(const Lines<Real>& lines, Real* scratch) const;

  std::int64_t length_;
  std::vector<Stage> stages_;
  std::unique_ptr<FftwLine<Real>> fftw_;
};

}  // namespace meshwave::detail
