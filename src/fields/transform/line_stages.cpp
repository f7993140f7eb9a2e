// The stages of a line's transform whose butterflies are unrolled.

#include <array>
#include <numbers>

#include <meshwave/fields/transform/lanes.hpp>
#include <meshwave/fields/transform/line_transform.hpp>

// Forward discrete Fourier transforms of a few values, which `in(k)` gives and `out(k, value)`
// takes. Taking each late and giving it early spares registers.

namespace meshwave::detail {
namespace {

/// Of the values `first`, `first + step` and so on.
auto butterfly4(const auto& in, int first, int step) {
  const auto a = in(first);
  const auto c = in(first + 2 * step);
  const auto even_sum = a + c;
  const auto even_difference = a - c;
  const auto b = in(first + step);
  const auto d = in(first + 3 * step);
  const auto odd_sum = b + d;
  const auto odd_difference = b - d;
  return std::array{even_sum + odd_sum, even_difference.minus_i_times(odd_difference),
                    even_sum - odd_sum, even_difference.plus_i_times(odd_difference)};
}

template <class Real>
void butterfly8(const auto& in, const auto& out) {
  // exp(-i pi/4) = (1 - i) / sqrt(2), and exp(-3i pi/4) = -(1 + i) / sqrt(2).
  constexpr Real half_root2 = std::numbers::sqrt2_v<Real> / 2;
  const auto odd = butterfly4(in, 1, 2);
  const auto first = odd[1].minus_i_times(odd[1]);
  const auto third = odd[3].plus_i_times(odd[3]);
  const auto even = butterfly4(in, 0, 2);
  out(0, even[0] + odd[0]);
  out(4, even[0] - odd[0]);
  out(2, even[2].minus_i_times(odd[2]));
  out(6, even[2].plus_i_times(odd[2]));
  out(1, even[1] + first * half_root2);
  out(5, even[1] - first * half_root2);
  out(3, even[3] - third * half_root2);
  out(7, even[3] + third * half_root2);
}

/// sin(2 pi turns + quarter pi/2) at compile time, which std::sin cannot give before C++26.
constexpr long double sine_of_turns(long double turns, int quarters) {
  turns += quarters / 4.0L;
  while (turns > 0.5L) turns -= 1;
  const long double angle = 2 * std::numbers::pi_v<long double> * turns;
  long double term = angle;
  long double sum = 0;
  for (int power = 1; power < 41; power += 2) {
    sum += term;
    term *= -angle * angle / static_cast<long double>((power + 1) * (power + 2));
  }
  return sum;
}

template <class Real, int Radix>
struct RootsOfUnity {
  Real cos[Radix]{};
  Real sin[Radix]{};

  constexpr RootsOfUnity() {
    for (int j = 0; j < Radix; ++j) {
      cos[j] = static_cast<Real>(sine_of_turns(static_cast<long double>(j) / Radix, 1));
      sin[j] = static_cast<Real>(sine_of_turns(static_cast<long double>(j) / Radix, 0));
    }
  }
};

/// Pairs value j with value Radix - j, whose roots are conjugate, which halves the work.
template <class Real, int Radix>
void odd_butterfly(const auto& in, const auto& out) {
  using Complex = decltype(in(0));
  constexpr RootsOfUnity<Real, Radix> roots;
  constexpr int pairs = Radix / 2;
  const Complex first = in(0);
  Complex total = first;
  Complex sums[pairs];
  Complex differences[pairs];
#pragma GCC unroll 8
  for (int j = 1; j <= pairs; ++j) {
    const Complex a = in(j);
    const Complex b = in(Radix - j);
    sums[j - 1] = a + b;
    differences[j - 1] = a - b;
    total = total + sums[j - 1];
  }
  out(0, total);
#pragma GCC unroll 8
  for (int k = 1; k <= pairs; ++k) {
    Complex cosines = first + sums[0] * roots.cos[k];
    Complex sines = differences[0] * roots.sin[k];
#pragma GCC unroll 8
    for (int j = 2; j <= pairs; ++j) {
      cosines = cosines + sums[j - 1] * roots.cos[j * k % Radix];
      sines = sines + differences[j - 1] * roots.sin[j * k % Radix];
    }
    out(k, cosines.minus_i_times(sines));
    out(Radix - k, cosines.plus_i_times(sines));
  }
}

template <class Real, int Radix>
void butterfly(const auto& in, const auto& out) {
  if constexpr (Radix == 1) {
    out(0, in(0));
  } else if constexpr (Radix == 2) {
    const auto a = in(0);
    const auto b = in(1);
    out(0, a + b);
    out(1, a - b);
  } else if constexpr (Radix == 4) {
    const auto results = butterfly4(in, 0, 1);
#pragma GCC unroll 4
    for (int k = 0; k < 4; ++k) out(k, results[k]);
  } else if constexpr (Radix == 8) {
    butterfly8<Real>(in, out);
  } else {
    odd_butterfly<Real, Radix>(in, out);
  }
}

/// With real and imaginary parts exchanged, a forward butterfly is an inverse one.
template <bool IsForward, class Complex>
Complex oriented(Complex z) {
  return IsForward ? z : Complex{z.im, z.re};
}

/// `load(k)` and `store(k, value)` reach the butterfly's values.
template <class L, int Radix, bool IsForward, bool Twiddled>
void apply_butterfly(const typename L::Real* twiddles, const auto& load, const auto& store) {
  const auto twiddled = [&](int k, typename L::Complex z) {
    return Twiddled && k > 0 ? z.times(twiddles[2 * k - 2], twiddles[2 * k - 1]) : z;
  };
  butterfly<typename L::Real, Radix>(
      [&](int k) { return IsForward ? load(k) : twiddled(k, oriented<false>(load(k))); },
      [&](int k, typename L::Complex z) {
        store(k, IsForward ? twiddled(k, z) : oriented<false>(z));
      });
}

template <class L, int Radix, bool IsForward, bool Twiddled>
void apply_in_place(typename L::Real* cell, std::int64_t step, const typename L::Real* twiddles) {
  apply_butterfly<L, Radix, IsForward, Twiddled>(
      twiddles,
      [&](int k) {
        const auto* const at = cell + k * step;
        // Larger butterflies are short of registers, and do better to load again than to spill.
        return Radix <= 4 ? L::load_once(at, at + L::count) : L::load_cell(at);
      },
      [&](int k, typename L::Complex z) { L::store_cell(cell + k * step, z); });
}

/// `Part` is the stage's part as a constant, or 0. Constants spare registers for addresses.
template <class Real, int Radix, int Part, bool IsForward>
struct InnerStage {
  template <Simd Set>
  static void run(const LineStage<Real>& stage, const Lines<Real>& lines, std::int64_t count,
                  LineContext<Real>& context) {
    using L = Lanes<Real, Set>;
    constexpr std::int64_t cell = 2 * L::count;
    const std::int64_t step = (Part != 0 ? Part : stage.part) * cell;
    const Real* const first_twiddles = stage.twiddles.data();
    Real* const end = lines.cells + count * cell;
    Lookahead::Ticker ticker(context.lookahead);
    for (Real* span = lines.cells; span != end; span += Radix * step) {
      ticker.tick();
      apply_in_place<L, Radix, IsForward, false>(span, step, nullptr);
      const Real* twiddles = first_twiddles;
#pragma GCC unroll 1
      for (std::int64_t at = cell; at != step; at += cell) {
        ticker.tick();
        Real* start = span + at;
        // Hiding the pointer stops the compiler from keeping one for each value, on the stack.
        if constexpr (Part == 0) asm("" : "+r"(start));
        apply_in_place<L, Radix, IsForward, true>(start, step, twiddles);
        twiddles += std::ptrdiff_t{2} * (Radix - 1);
      }
    }
  }
};

/// The stage next to the frequencies. It has no twiddles, and moves them out of the cells for free.
template <class Real, int Radix, bool IsForward>
struct LastStage {
  template <Simd Set>
  static void run(const LineStage<Real>& /*stage*/, const Lines<Real>& lines, std::int64_t count,
                  LineContext<Real>& context) {
    using L = Lanes<Real, Set>;
    using Complex = typename L::Complex;
    constexpr std::int64_t cell = 2 * L::count;
    Real* span = lines.cells;
    Real* const end = span + count * cell;
    Lookahead::Ticker ticker(context.lookahead);
    if (lines.re == nullptr) {
      for (; span != end; span += Radix * cell) {
        ticker.tick();
        apply_in_place<L, Radix, IsForward, false>(span, cell, nullptr);
      }
      return;
    }
    Real* re = lines.re;
    Real* im = lines.im;
    for (; span != end; span += Radix * cell, re += Radix * L::count, im += Radix * L::count) {
      ticker.tick();
      apply_butterfly<L, Radix, IsForward, false>(
          nullptr,
          [&](int k) {
            return IsForward ? L::load_cell(span + k * cell)
                             : L::load(re + k * L::count, im + k * L::count);
          },
          [&](int k, Complex z) {
            IsForward ? L::store(re + k * L::count, im + k * L::count, z)
                      : L::store_cell(span + k * cell, z);
          });
    }
  }
};

template <class Real, class Task>
typename LineStage<Real>::Run version_for(Simd simd) {
  return SimdVersions<Task, const LineStage<Real>&, const Lines<Real>&, std::int64_t,
                      LineContext<Real>&>::pick(simd);
}

template <class Real, int Radix, bool IsForward>
typename LineStage<Real>::Run stage_function(std::int64_t part, Simd simd) {
  // The parts that powers of two, and their triples, most often have.
  if constexpr (Radix == 4 || Radix == 8) {
    if (part == 8) return version_for<Real, InnerStage<Real, Radix, 8, IsForward>>(simd);
    if (part == 64) return version_for<Real, InnerStage<Real, Radix, 64, IsForward>>(simd);
  }
  if constexpr (Radix == 3 || Radix == 4) {
    if (part == 32) return version_for<Real, InnerStage<Real, Radix, 32, IsForward>>(simd);
  }
  if constexpr (Radix > 1) {
    if (part > 1) return version_for<Real, InnerStage<Real, Radix, 0, IsForward>>(simd);
  }
  return version_for<Real, LastStage<Real, Radix, IsForward>>(simd);
}

template <class Real, int Radix>
LineStage<Real> stage_of(std::int64_t part, Simd simd) {
  return {Radix, part, stage_function<Real, Radix, true>(part, simd),
          stage_function<Real, Radix, false>(part, simd)};
}

}  // namespace

template <class Real>
LineStage<Real> make_unrolled_stage(std::int64_t radix, std::int64_t part, Simd simd) {
  switch (radix) {
    case 1: return stage_of<Real, 1>(part, simd);
    case 2: return stage_of<Real, 2>(part, simd);
    case 3: return stage_of<Real, 3>(part, simd);
    case 4: return stage_of<Real, 4>(part, simd);
    case 5: return stage_of<Real, 5>(part, simd);
    case 7: return stage_of<Real, 7>(part, simd);
    default: return stage_of<Real, 8>(part, simd);
  }
}

template LineStage<float> make_unrolled_stage(std::int64_t, std::int64_t, Simd);
template LineStage<double> make_unrolled_stage(std::int64_t, std::int64_t, Simd);

}  // namespace meshwave::detail
