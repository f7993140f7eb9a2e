// Complex transforms of several lines at once.

#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <memory>
#include <vector>

#include <meshwave/fields/transform/lookahead.hpp>
#include <meshwave/mesh/support/simd.hpp>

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

/// Complex lines side by side, one in each SIMD lane. Each element is a *cell*: a vector of real
/// parts and then one of imaginary parts.
template <class Real>
struct Lines {
  Real* cells;
  /// Lanes from this one on hold zeros.
  int used_lanes;
  /// If set, the frequencies are not in the cells: their real parts are all here, and their
  /// imaginary parts all at `im`.
  Real* re = nullptr;
  Real* im = nullptr;
};

/// What one thread lends to its transforms.
template <class Real>
struct LineContext {
  /// Of LineTransform::scratch_size() values, aligned to 64 bytes.
  Real* scratch;
  Lookahead lookahead{};
};

/// One pass over some cells, with butterflies of one radix.
template <class Real>
struct LineStage {
  using Run = void (*)(const LineStage& stage, const Lines<Real>& lines, std::int64_t count,
                       Lookahead& lookahead);
  /// The length of the transforms that this stage splits, and of their parts.
  std::int64_t span;
  std::int64_t part;
  /// Real and imaginary parts, for each butterfly of a span but the first, and each of its
  /// outputs but the first.
  std::vector<Real> twiddles;
  Run forward;
  Run inverse;
};

template <class Real>
class FftwLine;

/// Unnormalised transforms of Lines of one length.
template <class Real>
class LineTransform {
 public:
  /// Without `in_blocks`, a line of any length is one block.
  LineTransform(std::int64_t length, Simd simd, bool in_blocks = true);
  LineTransform(const LineTransform&) = delete;
  LineTransform& operator=(const LineTransform&) = delete;
  ~LineTransform();

  std::int64_t scratch_size() const;
  /// How often one transform ticks its Lookahead.
  std::int64_t butterflies() const { return butterflies_; }

  /// From points in the natural order to frequencies in LineOrder.
  void forward(Real* cells, int used_lanes, LineContext<Real>& context) const;
  /// The way back.
  void inverse(Real* cells, int used_lanes, LineContext<Real>& context) const;

  /// The same in parts. The outer stages split a long line into blocks that fit the first cache,
  /// and each block of frequencies can then be finished, used and sent back while it is there.
  std::int64_t block_length() const { return block_length_; }
  void forward_outer(Real* cells, LineContext<Real>& context) const;
  void forward_block(const Lines<Real>& block, LineContext<Real>& context) const;
  void inverse_block(const Lines<Real>& block, LineContext<Real>& context) const;
  void inverse_outer(Real* cells, LineContext<Real>& context) const;

 private:
  void through_fftw(bool is_forward, const Lines<Real>& lines, Real* scratch) const;

  std::int64_t length_;
  std::int64_t lanes_;
  std::int64_t butterflies_ = 0;
  std::int64_t block_length_;
  std::vector<LineStage<Real>> outer_stages_;
  std::vector<LineStage<Real>> block_stages_;
  std::unique_ptr<FftwLine<Real>> fftw_;
};

/// A stage of decimation in frequency, and its inverse, without their twiddles.
/// The radix is 3, 4, 5, 7 or 8; or, in the last stage alone, 1 or 2.
template <class Real>
LineStage<Real> make_line_stage(std::int64_t span, int radix, Simd simd);

}  // namespace meshwave::detail
