// Factors a length, and runs its stages.

#include <algorithm>
#include <bit>
#include <numbers>

#include <meshwave/fields/transform/line_transform.hpp>

namespace meshwave::detail {
namespace {

/// A block shares the first cache with the work that is done on it.
constexpr std::int64_t largest_block_bytes = 8192;
/// A smaller one would not repay the call of that work.
constexpr std::int64_t smallest_block_bytes = 1024;

}  // namespace

std::complex<long double> root_of_unity(std::int64_t numerator, std::int64_t denominator) {
  const long double turns =
      static_cast<long double>(numerator) / static_cast<long double>(denominator);
  return std::polar(1.0L, -2 * std::numbers::pi_v<long double> * turns);
}

LineOrder::LineOrder(std::int64_t length) : length_(length) {
  std::int64_t left = length;
  const auto take = [&](std::int64_t radix) {
    radices_.push_back(radix);
    left /= radix;
  };
  const auto take_all = [&](std::int64_t radix) {
    while (left % radix == 0) take(radix);
  };
  // The last stage has no twiddles, which suits eights, as they need all the registers, and large
  // primes still more.
  for (const int radix : {3, 5, 7}) take_all(radix);
  const int twos = std::countr_zero(static_cast<std::uint64_t>(left));
  if (twos == 1) take(2);
  if (twos % 3 == 1 && twos > 1) take(4);
  if (twos % 3 != 0 && twos > 1) take(4);
  take_all(8);
  for (std::int64_t radix = 11; radix <= left / radix; radix += 2) take_all(radix);
  if (left > 1 || length == 1) take(left);
}

std::int64_t LineOrder::frequency_at(std::int64_t position) const {
  std::int64_t frequency = 0;
  for (std::size_t i = radices_.size(); i-- > 0;) {
    frequency = frequency * radices_[i] + position % radices_[i];
    position /= radices_[i];
  }
  return frequency;
}

std::int64_t LineOrder::position_of(std::int64_t frequency) const {
  std::int64_t position = 0;
  for (const std::int64_t radix : radices_) {
    position = position * radix + frequency % radix;
    frequency /= radix;
  }
  return position;
}

template <class Real>
LineTransform<Real>::LineTransform(std::int64_t length, Simd simd, std::int64_t lines,
                                   bool in_blocks)
    : length_(length),
      lanes_(static_cast<std::int64_t>(vector_bytes(simd) / sizeof(Real))),
      block_length_(length) {
  const LineOrder order(length);
  const auto cell_bytes = static_cast<std::int64_t>(2 * vector_bytes(simd));
  std::int64_t span = length;
  for (const std::int64_t radix : order.radices()) {
    const std::int64_t part = span / radix;
    const bool is_outer = in_blocks && span * cell_bytes > largest_block_bytes &&
                          part * cell_bytes >= smallest_block_bytes;
    if (is_outer) block_length_ = part;
    LineStage<Real>& stage = (is_outer ? outer_stages_ : block_stages_).emplace_back();
    stage = radix > largest_unrolled_radix ? make_prime_stage<Real>(radix, part, simd, lines)
                                           : make_unrolled_stage<Real>(radix, part, simd);
    for (std::int64_t j = 1; j < part; ++j) {
      for (std::int64_t k = 1; k < radix; ++k) {
        const std::complex<long double> root = root_of_unity(j * k, span);
        stage.twiddles.push_back(static_cast<Real>(root.real()));
        stage.twiddles.push_back(static_cast<Real>(root.imag()));
      }
    }
    ticks_ += length / radix * stage.ticks;
    scratch_size_ = std::max(scratch_size_, stage.scratch_size);
    span = part;
  }
}

template <class Real>
void LineTransform<Real>::forward(Real* cells, LineContext<Real>& context) const {
  forward_outer(cells, context);
  for (std::int64_t first = 0; first < length_; first += block_length_) {
    forward_block({cells + 2 * lanes_ * first}, context);
  }
}

template <class Real>
void LineTransform<Real>::inverse(Real* cells, LineContext<Real>& context) const {
  for (std::int64_t first = 0; first < length_; first += block_length_) {
    inverse_block({cells + 2 * lanes_ * first}, context);
  }
  inverse_outer(cells, context);
}

template <class Real>
void LineTransform<Real>::forward_outer(Real* cells, LineContext<Real>& context) const {
  for (const LineStage<Real>& stage : outer_stages_)
    stage.forward(stage, {cells}, length_, context);
}

template <class Real>
void LineTransform<Real>::forward_block(const Lines<Real>& block,
                                        LineContext<Real>& context) const {
  for (const LineStage<Real>& stage : block_stages_)
    stage.forward(stage, block, block_length_, context);
}

template <class Real>
void LineTransform<Real>::inverse_block(const Lines<Real>& block,
                                        LineContext<Real>& context) const {
  for (std::size_t i = block_stages_.size(); i-- > 0;) {
    block_stages_[i].inverse(block_stages_[i], block, block_length_, context);
  }
}

template <class Real>
void LineTransform<Real>::inverse_outer(Real* cells, LineContext<Real>& context) const {
  for (std::size_t i = outer_stages_.size(); i-- > 0;) {
    outer_stages_[i].inverse(outer_stages_[i], {cells}, length_, context);
  }
}

template class LineTransform<float>;
template class LineTransform<double>;

}  // namespace meshwave::detail
