// Cosine and sine transforms of a StripEngine's lines.

#pragma once

#include <cstdint>
#include <vector>

#include <meshwave/fields/transform/dct_twiddle.hpp>
#include <meshwave/fields/transform/spectral_layout.hpp>

namespace meshwave::detail {

/// turn_pair for the lines of a StripEngine, whose frequencies are in LineOrder.
template <class Real>
class WallLines {
 public:
  /// Does nothing unless this axis of the layout's points has walls.
  WallLines(const SpectralLayout& layout, int axis);

  /// The vectors of each frequency lie `stride` values apart.
  template <class L, bool IsForward>
  void turn(Real* re, Real* im, std::int64_t stride, Parity parity) const {
    const bool is_sine = (parity >> mesh_axis_ & 1) != 0;
    for (const Pair& pair : pairs_) {
      const std::int64_t at = pair.position * stride;
      const std::int64_t mirror = pair.mirror * stride;
      const std::int64_t from = is_sine && !IsForward ? mirror : at;
      const std::int64_t to = is_sine && IsForward ? mirror : at;
      auto a = L::load(re + from, im + from);
      auto b = L::load(re + (at + mirror - from), im + (at + mirror - from));
      turn_pair<IsForward>(a.re, a.im, b.re, b.im, pair.cosine, pair.sine);
      L::store(re + to, im + to, a);
      L::store(re + (at + mirror - to), im + (at + mirror - to), b);
    }
  }

 private:
  struct Pair {
    std::int64_t position;
    std::int64_t mirror;
    Real cosine;
    Real sine;
  };
  int mesh_axis_;
  std::vector<Pair> pairs_;
};

/// The same for a folded line, where half a spectrum is all there is. The real and imaginary parts
/// of w V(k) are the coefficients k and n - k. Rows that hold both k and n - k use only the first.
template <class Real>
class FoldedWall {
 public:
  /// Does nothing unless the layout is folded between walls.
  explicit FoldedWall(const SpectralLayout& layout);

  /// For some rows of a strip, with the parts packed.
  template <bool IsForward>
  void turn(const Box& box, Real* re, Real* im, Parity parity) const {
    const bool is_sine = (parity >> mesh_axis_ & 1) != 0;
    const std::int64_t first = modes_.index_of_strip(box);
    const Real* const cosines = (is_sine ? sines_ : cosines_).data() + first;
    const Real* const sines = (is_sine ? cosines_ : sines_).data() + first;
    const Real* const kept = has_second_.data() + first;
    const Real sign = is_sine ? -1 : 1;
    // Frequency 0 is its own coefficient, of either kind.
    const Real at_zero = re[0];
    const std::int64_t count = box.count();
    MESHWAVE_INDEPENDENT_ITERATIONS
    for (std::int64_t i = 0; i < count; ++i) {
      if constexpr (IsForward) {
        const Real first_part = cosines[i] * re[i] + sign * sines[i] * im[i];
        im[i] = kept[i] * (sines[i] * re[i] - sign * cosines[i] * im[i]);
        re[i] = first_part;
      } else {
        // The inverse transform averages a row with its own conjugate, which takes back the 2.
        const Real first_part = (2 - kept[i]) * re[i];
        const Real second_part = kept[i] != 0 ? im[i] : 0;
        re[i] = cosines[i] * first_part + sines[i] * second_part;
        im[i] = sign * (sines[i] * first_part - cosines[i] * second_part);
      }
    }
    if (first != 0) return;
    re[0] = at_zero;
    im[0] = 0;
  }

 private:
  int mesh_axis_;
  StripLayout modes_;
  std::vector<Real> cosines_;
  std::vector<Real> sines_;
  std::vector<Real> has_second_;
};

}  // namespace meshwave::detail
