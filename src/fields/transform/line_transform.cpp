#include <bit>
#include <numbers>
#include <utility>

#include <meshwave/fields/transform/butterflies.hpp>
#include <meshwave/fields/transform/fftw.hpp>
#include <meshwave/fields/transform/lanes.hpp>
#include <meshwave/fields/transform/line_transform.hpp>

namespace meshwave::detail {
namespace {

/// A stage of decimation in frequency (`Splits`), or its transpose, of decimation in time.
template <class Real, int Radix, bool Splits>
struct RunStage {
  using Stage = typename LineTransform<Real>::Stage;

  template <class L, bool Twiddled>
  static void apply(Real* re, Real* im, std::int64_t step, const Real* twiddles) {
    typename L::Complex v[Radix];
    const auto twiddle = [&] {
#pragma GCC unroll 8
      for (int k = 1; k < Radix; ++k) v[k] = v[k].times(twiddles[2 * k - 2], twiddles[2 * k - 1]);
    };
#pragma GCC unroll 8
    for (int k = 0; k < Radix; ++k) v[k] = L::load(re + k * step, im + k * step);
    if constexpr (Twiddled && !Splits) twiddle();
    butterfly<Real, Radix>(v);
    if constexpr (Twiddled && Splits) twiddle();
#pragma GCC unroll 8
    for (int k = 0; k < Radix; ++k) L::store(re + k * step, im + k * step, v[k]);
  }

  template <Simd Set>
  static void run(const Stage& stage, Real* re, Real* im, std::int64_t stride) {
    using L = Lanes<Real, Set>;
    const std::int64_t step = stage.span / Radix * stride;
    const std::int64_t span = stage.span * stride;
    const std::int64_t end = stage.length * stride;
    const Real* const first_twiddles = stage.twiddles.data();
    for (std::int64_t start = 0; start < end; start += span) {
      apply<L, false>(re + start, im + start, step, nullptr);
      const Real* twiddles = first_twiddles;
      for (std::int64_t at = start + stride; at < start + step; at += stride) {
        apply<L, true>(re + at, im + at, step, twiddles);
        twiddles += std::ptrdiff_t{2} * (Radix - 1);
      }
    }
  }

  static typename Stage::Run on(Simd simd) {
    return SimdVersions<RunStage, const Stage&, Real*, Real*, std::int64_t>::pick(simd);
  }
};

template <class Real, bool Splits>
auto stage_function(int radix, Simd simd) {
  switch (radix) {
    case 2: return RunStage<Real, 2, Splits>::on(simd);
    case 3: return RunStage<Real, 3, Splits>::on(simd);
    case 4: return RunStage<Real, 4, Splits>::on(simd);
    case 5: return RunStage<Real, 5, Splits>::on(simd);
    case 7: return RunStage<Real, 7, Splits>::on(simd);
    default: return RunStage<Real, 8, Splits>::on(simd);
  }
}

}  // namespace

std::complex<long double> root_of_unity(std::int64_t numerator, std::int64_t denominator) {
  const long double turns =
      static_cast<long double>(numerator) / static_cast<long double>(denominator);
  return std::polar(1.0L, -2 * std::numbers::pi_v<long double> * turns);
}

LineOrder::LineOrder(std::int64_t length) {
  std::int64_t left = length;
  const auto take = [&](std::int8_t radix) {
    radices_.at(stage_count_++) = radix;
    left /= radix;
  };
  for (const std::int8_t radix : {3, 5, 7}) {
    while (left % radix == 0) take(radix);
  }
  is_smooth_ = (left & (left - 1)) == 0;
  if (!is_smooth_) {
    stage_count_ = 0;
    return;
  }
  // Eights go last: the last stage has no twiddles, and they need all the registers.
  const int twos = std::countr_zero(static_cast<std::uint64_t>(left));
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
LineTransform<Real>::LineTransform(std::int64_t length, Simd simd) : length_(length) {
  const LineOrder order(length);
  if (!order.is_smooth()) fftw_ = std::make_unique<FftwLine<Real>>(length);
  std::int64_t span = length;
  for (int i = 0; i < order.stage_count(); ++i) {
    const int radix = order.radix(i);
    std::vector<Real> twiddles;
    for (std::int64_t j = 1; j < span / radix; ++j) {
      for (int k = 1; k < radix; ++k) {
        const std::complex<long double> root = root_of_unity(j * k, span);
        twiddles.push_back(static_cast<Real>(root.real()));
        twiddles.push_back(static_cast<Real>(root.imag()));
      }
    }
    stages_.push_back({length, span, std::move(twiddles), stage_function<Real, true>(radix, simd),
                       stage_function<Real, false>(radix, simd)});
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
void LineTransform<Real>::forward(const Lines<Real>& lines, Real* scratch) const {
  if (fftw_) return through_fftw(lines, scratch);
  for (const Stage& stage : stages_) stage.split(stage, lines.re, lines.im, lines.stride);
}

template <class Real>
void LineTransform<Real>::inverse(const Lines<Real>& lines, Real* scratch) const {
  // With real and imaginary parts exchanged, a forward transform is an inverse one.
  if (fftw_) return through_fftw({lines.im, lines.re, lines.stride, lines.used_lanes}, scratch);
  for (auto stage = stages_.rbegin(); stage != stages_.rend(); ++stage) {
    stage->merge(*stage, lines.im, lines.re, lines.stride);
  }
}

template <class Real>
void LineTransform<Real>::through_fftw(const Lines<Real>& lines, Real* scratch) const {
  Real* const in = scratch;
  Real* const out = scratch + FftwLine<Real>::padded_size(length_);
  for (int lane = 0; lane < lines.used_lanes; ++lane) {
    for (std::int64_t j = 0; j < length_; ++j) {
      in[2 * j] = lines.re[j * lines.stride + lane];
      in[2 * j + 1] = lines.im[j * lines.stride + lane];
    }
    fftw_->forward(in, out);
    for (std::int64_t j = 0; j < length_; ++j) {
      lines.re[j * lines.stride + lane] = out[2 * j];
      lines.im[j * lines.stride + lane] = out[2 * j + 1];
    }
  }
}

template class LineTransform<float>;
template class LineTransform<double>;

}  // namespace meshwave::detail
