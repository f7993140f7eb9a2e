// Factors a length, and runs its stages.

#include <bit>
#include <numbers>
#include <utility>

#include <meshwave/fields/transform/fftw.hpp>
#include <meshwave/fields/transform/line_transform.hpp>

namespace meshwave::detail {
namespace {

/// A block shares the first cache with the work that is done on it.
constexpr std::int64_t largest_block_bytes = 8192;

}  // namespace

std::complex<long double> root_of_unity(std::int64_t numerator, std::int64_t denominator) {
  const long double turns =
      static_cast<long double>(numerator) / static_cast<long double>(denominator);
  return std::polar(1.0L, -2 * std::numbers::pi_v<long double> * turns);
}

LineOrder::LineOrder(std::int64_t length) {
  std::int64_t left = length;
  const auto take = [&](int radix) {
    radices_.at(stage_count_++) = static_cast<std::int8_t>(radix);
    left /= radix;
  };
  for (const int radix : {3, 5, 7}) {
    while (left % radix == 0) take(radix);
  }
  is_smooth_ = (left & (left - 1)) == 0;
  if (!is_smooth_) {
    stage_count_ = 0;
    return;
  }
  // Eights go last: the last stage has no twiddles, and they need all the registers.
  const int twos = std::countr_zero(static_cast<std::uint64_t>(left));
  if (length == 1) take(1);
  if (twos == 1) take(2);
  if (twos % 3 == 1 && twos > 1) take(4);
  if (twos % 3 != 0 && twos > 1) take(4);
  while (left > 1) take(8);
}

std::int64_t LineOrder::frequency_at(std::int64_t position) const {
  if (!is_smooth_) return position;
  std::int64_t frequency = 0;
  for (int stage = stage_count_ - 1; stage >= 0; --stage) {
    frequency = frequency * radix(stage) + position % radix(stage);
    position /= radix(stage);
  }
  return frequency;
}

std::int64_t LineOrder::position_of(std::int64_t frequency) const {
  if (!is_smooth_) return frequency;
  std::int64_t position = 0;
  for (int stage = 0; stage < stage_count_; ++stage) {
    position = position * radix(stage) + frequency % radix(stage);
    frequency /= radix(stage);
  }
  return position;
}

template <class Real>
LineTransform<Real>::LineTransform(std::int64_t length, Simd simd, bool in_blocks)
    : length_(length),
      lanes_(static_cast<std::int64_t>(vector_bytes(simd) / sizeof(Real))),
      block_length_(length) {
  const LineOrder order(length);
  if (!order.is_smooth()) fftw_ = std::make_unique<FftwLine<Real>>(length);
  std::int64_t span = length;
  for (int i = 0; i < order.stage_count(); ++i) {
    const int radix = order.radix(i);
    const bool is_outer =
        in_blocks && span * 2 * lanes_ * std::int64_t{sizeof(Real)} > largest_block_bytes;
    if (is_outer) block_length_ = span / radix;
    LineStage<Real>& stage = (is_outer ? outer_stages_ : block_stages_)
                                 .emplace_back(make_line_stage<Real>(span, radix, simd));
    for (std::int64_t j = 1; j < stage.part; ++j) {
      for (int k = 1; k < radix; ++k) {
        const std::complex<long double> root = root_of_unity(j * k, span);
        stage.twiddles.push_back(static_cast<Real>(root.real()));
        stage.twiddles.push_back(static_cast<Real>(root.imag()));
      }
    }
    butterflies_ += length / radix;
    span /= radix;
  }
}

template <class Real>
LineTransform<Real>::~LineTransform() = default;

template <class Real>
std::int64_t LineTransform<Real>::scratch_size() const {
  return fftw_ ? 2 * FftwLine<Real>::padded_size(length_) : 0;
}

template <class Real>
void LineTransform<Real>::forward(Real* cells, int used_lanes, LineContext<Real>& context) const {
  forward_outer(cells, context);
  for (std::int64_t first = 0; first < length_; first += block_length_) {
    forward_block({cells + 2 * lanes_ * first, used_lanes}, context);
  }
}

template <class Real>
void LineTransform<Real>::inverse(Real* cells, int used_lanes, LineContext<Real>& context) const {
  for (std::int64_t first = 0; first < length_; first += block_length_) {
    inverse_block({cells + 2 * lanes_ * first, used_lanes}, context);
  }
  inverse_outer(cells, context);
}

template <class Real>
void LineTransform<Real>::forward_outer(Real* cells, LineContext<Real>& context) const {
  for (const LineStage<Real>& stage : outer_stages_)
    stage.forward(stage, {cells, 0}, length_, context.lookahead);
}

template <class Real>
void LineTransform<Real>::forward_block(const Lines<Real>& block,
                                        LineContext<Real>& context) const {
  if (fftw_) return through_fftw(true, block, context.scratch);
  for (const LineStage<Real>& stage : block_stages_)
    stage.forward(stage, block, block_length_, context.lookahead);
}

template <class Real>
void LineTransform<Real>::inverse_block(const Lines<Real>& block,
                                        LineContext<Real>& context) const {
  if (fftw_) return through_fftw(false, block, context.scratch);
  for (std::size_t i = block_stages_.size(); i-- > 0;) {
    block_stages_[i].inverse(block_stages_[i], block, block_length_, context.lookahead);
  }
}

template <class Real>
void LineTransform<Real>::inverse_outer(Real* cells, LineContext<Real>& context) const {
  for (std::size_t i = outer_stages_.size(); i-- > 0;) {
    outer_stages_[i].inverse(outer_stages_[i], {cells, 0}, length_, context.lookahead);
  }
}

template <class Real>
void LineTransform<Real>::through_fftw(bool is_forward, const Lines<Real>& lines,
                                       Real* scratch) const {
  struct Parts {
    Real* re;
    Real* im;
    std::int64_t stride;
  };
  Parts from{lines.cells, lines.cells + lanes_, 2 * lanes_};
  Parts to = lines.re != nullptr ? Parts{lines.re, lines.im, lanes_} : from;
  if (!is_forward) {
    // With real and imaginary parts exchanged, a forward transform is an inverse one.
    std::swap(from, to);
    std::swap(from.re, from.im);
    std::swap(to.re, to.im);
  }
  Real* const in = scratch;
  Real* const out = scratch + FftwLine<Real>::padded_size(length_);
  for (int lane = 0; lane < lines.used_lanes; ++lane) {
    for (std::int64_t j = 0; j < length_; ++j) {
      in[2 * j] = from.re[j * from.stride + lane];
      in[2 * j + 1] = from.im[j * from.stride + lane];
    }
    fftw_->forward(in, out);
    for (std::int64_t j = 0; j < length_; ++j) {
      to.re[j * to.stride + lane] = out[2 * j];
      to.im[j * to.stride + lane] = out[2 * j + 1];
    }
  }
  for (std::int64_t lane = lines.used_lanes; lane < lanes_; ++lane) {
    for (std::int64_t j = 0; j < length_; ++j)
      to.re[j * to.stride + lane] = to.im[j * to.stride + lane] = 0;
  }
}

template class LineTransform<float>;
template class LineTransform<double>;

}  // namespace meshwave::detail
