// Complex transforms of several lines at once.

#pragma once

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

  std::int64_t length() const { return length_; }
  /// Those of the stages, in the order of a forward transform.
  const std::vector<std::int64_t>& radices() const { return radices_; }

  std::int64_t frequency_at(std::int64_t position) const;
  std::int64_t position_of(std::int64_t frequency) const;

 private:
  std::int64_t length_;
  std::vector<std::int64_t> radices_;
};

/// Complex lines side by side, one in each SIMD lane. Each element is a *cell*: a vector of real
/// parts and then one of imaginary parts.
template <class Real>
struct Lines {
  Real* cells;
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

template <class Real>
struct PrimeTables;

/// One pass over some cells, with butterflies of one radix.
template <class Real>
struct LineStage {
  using Run = void (*)(const LineStage& stage, const Lines<Real>& lines, std::int64_t count,
                       LineContext<Real>& context);
  std::int64_t radix;
  /// The stage splits each *span* of radix * part cells into parts of this length.
  std::int64_t part;
  Run forward;
  Run inverse;
  /// Real and imaginary parts, for each butterfly of a span but the first, and each of its
  /// outputs but the first.
  std::vector<Real> twiddles{};
  /// What one butterfly takes of its LineContext.
  std::int64_t ticks = 1;
  std::int64_t scratch_size = 0;
  /// For a radix above largest_unrolled_radix.
  std::shared_ptr<const PrimeTables<Real>> prime{};
};

/// Unnormalised transforms of Lines of one length.
template <class Real>
class LineTransform {
 public:
  /// If there are fewer `lines` than lanes, the other lanes must hold zeros.
  /// Without `in_blocks`, a line of any length is one block.
  LineTransform(std::int64_t length, Simd simd, std::int64_t lines, bool in_blocks = true);

  std::int64_t scratch_size() const { return scratch_size_; }
  /// How often one transform ticks its Lookahead.
  std::int64_t ticks() const { return ticks_; }

  /// From points in the natural order to frequencies in LineOrder.
  void forward(Real* cells, LineContext<Real>& context) const;
  /// The way back.
  void inverse(Real* cells, LineContext<Real>& context) const;

  /// The same in parts. The outer stages split a long line into blocks that fit the first cache,
  /// and each block of frequencies can then be finished, used and sent back while it is there.
  std::int64_t block_length() const { return block_length_; }
  void forward_outer(Real* cells, LineContext<Real>& context) const;
  void forward_block(const Lines<Real>& block, LineContext<Real>& context) const;
  void inverse_block(const Lines<Real>& block, LineContext<Real>& context) const;
  void inverse_outer(Real* cells, LineContext<Real>& context) const;

 private:
  std::int64_t length_;
  std::int64_t lanes_;
  std::int64_t ticks_ = 0;
  std::int64_t scratch_size_ = 0;
  std::int64_t block_length_;
  std::vector<LineStage<Real>> outer_stages_;
  std::vector<LineStage<Real>> block_stages_;
};

/// Radices up to this have butterflies of their own, which work in registers.
inline constexpr std::int64_t largest_unrolled_radix = 8;

/// A stage of decimation in frequency, and its inverse, without their twiddles. The radix is one of
/// LineOrder's: an unrolled one for the first function, and any larger prime for the second.
template <class Real>
LineStage<Real> make_unrolled_stage(std::int64_t radix, std::int64_t part, Simd simd);
template <class Real>
LineStage<Real> make_prime_stage(std::int64_t radix, std::int64_t part, Simd simd,
                                 std::int64_t lines);

}  // namespace meshwave::detail
