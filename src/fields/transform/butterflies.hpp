#pragma once

#include <numbers>

// Forward discrete Fourier transforms of a few values, in place and in the natural order.

namespace meshwave::detail {

template <class Complex>
void butterfly4(Complex& a, Complex& b, Complex& c, Complex& d) {
  const Complex even_sum = a + c;
  const Complex even_difference = a - c;
  const Complex odd_sum = b + d;
  const Complex odd_difference = b - d;
  a = even_sum + odd_sum;
  b = even_difference.minus_i_times(odd_difference);
  c = even_sum - odd_sum;
  d = even_difference.plus_i_times(odd_difference);
}

template <class Real, class Complex>
void butterfly8(Complex* v) {
  Complex even[] = {v[0], v[2], v[4], v[6]};
  Complex odd[] = {v[1], v[3], v[5], v[7]};
  butterfly4(even[0], even[1], even[2], even[3]);
  butterfly4(odd[0], odd[1], odd[2], odd[3]);
  // exp(-i pi/4) = (1 - i) / sqrt(2), and exp(-3i pi/4) = -(1 + i) / sqrt(2).
  constexpr Real half_root2 = std::numbers::sqrt2_v<Real> / 2;
  const Complex first = odd[1].minus_i_times(odd[1]) * half_root2;
  const Complex third = odd[3].plus_i_times(odd[3]) * half_root2;
  v[0] = even[0] + odd[0];
  v[4] = even[0] - odd[0];
  v[1] = even[1] + first;
  v[5] = even[1] - first;
  v[2] = even[2].minus_i_times(odd[2]);
  v[6] = even[2].plus_i_times(odd[2]);
  v[3] = even[3] - third;
  v[7] = even[3] + third;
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
template <class Real, int Radix, class Complex>
void odd_butterfly(Complex* v) {
  constexpr RootsOfUnity<Real, Radix> roots;
  constexpr int pairs = Radix / 2;
  const Complex first = v[0];
  Complex sums[pairs];
  Complex differences[pairs];
#pragma GCC unroll 8
  for (int j = 1; j <= pairs; ++j) {
    sums[j - 1] = v[j] + v[Radix - j];
    differences[j - 1] = v[j] - v[Radix - j];
    v[0] = v[0] + sums[j - 1];
  }
#pragma GCC unroll 8
  for (int k = 1; k <= pairs; ++k) {
    Complex cosines = first + sums[0] * roots.cos[k];
    Complex sines = differences[0] * roots.sin[k];
#pragma GCC unroll 8
    for (int j = 2; j <= pairs; ++j) {
      cosines = cosines + sums[j - 1] * roots.cos[j * k % Radix];
      sines = sines + differences[j - 1] * roots.sin[j * k % Radix];
    }
    v[k] = cosines.minus_i_times(sines);
    v[Radix - k] = cosines.plus_i_times(sines);
  }
}

template <class Real, int Radix, class Complex>
void butterfly(Complex* v) {
  if constexpr (Radix == 2) {
    const Complex difference = v[0] - v[1];
    v[0] = v[0] + v[1];
    v[1] = difference;
  } else if constexpr (Radix == 4) {
    butterfly4(v[0], v[1], v[2], v[3]);
  } else if constexpr (Radix == 8) {
    butterfly8<Real>(v);
  } else if constexpr (Radix > 1) {
    odd_butterfly<Real, Radix>(v);
  }
}

}  // namespace meshwave::detail
