// Cosine and sine transforms of a StripEngine's lines.

#pragma once

#include <cstdint>
#include <utility>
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

  /// A frequency, and its position in LineOrder.
  struct Place {
    std::int64_t frequency;
    std::int64_t position;
  };

  /// Of all frequencies but 0. `load(place)` gives a value, and `store(place, value)` takes one.
  template <bool IsForward>
  void turn(Parity parity, const auto& load, const auto& store) const {
    const auto with = [&](bool is_sine) {
      for (const Pair& pair : pairs_) {
        const Place first = pair.places[0], second = pair.places[1];
        auto a = load(is_sine && !IsForward ? second : first);
        auto b = load(is_sine && !IsForward ? first : second);
        const auto [cosine, sine] = IsForward ? pair.forward : pair.inverse;
        turn_pair<IsForward>(a.re, a.im, b.re, b.im, cosine, sine);
        store(is_sine && IsForward ? second : first, a);
        store(is_sine && IsForward ? first : second, b);
      }
    };
    (parity >> mesh_axis_ & 1) != 0 ? with(true) : with(false);
  }

  /// The vectors of each position lie `Stride` values apart.
  template <class L, bool IsForward, std::int64_t Stride = 2 * L::count>
  void turn_in_place(Real* re, Real* im, Parity parity) const {
    turn<IsForward>(
        parity,
        [=](Place at) {
          return L::load_once(re + at.position * Stride, im + at.position * Stride);
        },
        [=](Place at, typename L::Complex z) {
          L::store(re + at.position * Stride, im + at.position * Stride, z);
        });
  }

 private:
  struct Pair {
    Place places[2];
    /// The cosine and sine for each direction.
    std::pair<Real, Real> forward;
    std::pair<Real, Real> inverse;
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
