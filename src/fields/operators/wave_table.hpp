// Amplitudes by the indices of their waves, in an order that all devices and meshes share.

#pragma once

#include <meshwave/fields/operators/spectral_kernels.hpp>

namespace meshwave::detail {

/// The waves of a real field up to some indices. Each mode that a transform visits leaves its share
/// in its own place, so nothing races, and a wave's amplitude is made of two opposite places.
///
/// Along a periodic axis the order is 0, -1, 1, -2, 2, ..., so a box holds opposite waves together.
template <class Real>
struct WaveTable {
  /// Between walls, the waves of one rank lie in up to this many stretches.
  static constexpr int most_pieces = 3;
  /// By place_of. Zero where no mode is.
  View<Complex<Real>> pieces[most_pieces];
  /// Of the mesh that the waves come from: its points, and a bit for each axis with walls.
  Extents points;
  int walls;

  MESHWAVE_HOST_DEVICE bool has_walls(int axis) const { return (walls >> axis & 1) != 0; }
  MESHWAVE_HOST_DEVICE Index place_of(Index wave) const {
    const auto along = [&](int a) {
      return has_walls(a) ? wave[a] : wave[a] < 0 ? -2 * wave[a] - 1 : 2 * wave[a];
    };
    return {along(0), along(1), along(2)};
  }
  /// A Nyquist mode has the negative index.
  MESHWAVE_HOST_DEVICE Index mode_of(Index wave, std::int64_t sign = 1) const {
    const auto own = [&](int a) {
      if (has_walls(a)) return wave[a];
      return 2 * sign * wave[a] >= points[a] ? sign * wave[a] - points[a] : sign * wave[a];
    };
    return {own(0), own(1), own(2)};
  }

  /// Calls `use(share)` if the table has this wave.
  template <class Use>
  MESHWAVE_HOST_DEVICE void with_share(Index wave, const Use& use) const {
    const Index place = place_of(wave);
    MESHWAVE_KEEP_DEVICE_LOOP
    for (const View<Complex<Real>>& piece : pieces) {
      if (piece.box().contains(place)) return use(piece(place));
    }
  }
  MESHWAVE_HOST_DEVICE Complex<Real> amplitude(Index wave) const {
    Complex<Real> sum;
    with_share(mode_of(wave), [&](Complex<Real> share) { sum += share; });
    with_share(mode_of(wave, -1), [&](Complex<Real> share) { sum += conj(share); });
    return sum;
  }
};

template <class Real>
struct ClearWaves {
  static constexpr const char* name = "clear_waves";
  static constexpr bool precompiled = true;
  static constexpr bool without_simd = true;
  View<Complex<Real>> shares;
  MESHWAVE_HOST_DEVICE void operator()(Index p) const { shares(p) = Complex<Real>(); }
};

template <class Real>
struct StoreWaves {
  static constexpr const char* name = "store_waves";
  static constexpr bool precompiled = true;
  static constexpr bool without_simd = true;
  WaveTable<Real> table;
  MESHWAVE_HOST_DEVICE void operator()(const Mode<Real>& mode, Complex<Real> value) const {
    if (mode.weight() == 0) return;
    table.with_share({mode.index(0), mode.index(1), mode.index(2)},
                     [&](Complex<Real>& share) { share = value * (mode.weight() / 2); });
  }
};

/// Gives the modes of another mesh.
template <class Real>
struct GatherWaves {
  static constexpr const char* name = "gather_waves";
  static constexpr bool precompiled = true;
  static constexpr bool without_simd = true;
  WaveTable<Real> table;
  /// Of the mesh that the waves go to.
  Extents points;

  MESHWAVE_HOST_DEVICE Complex<Real> operator()(const Mode<Real>& mode) const {
    // A mesh's highest mode holds two waves of a finer one.
    Real share = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t size = mode.index(axis) * (table.has_walls(axis)  ? 1
                                                    : mode.index(axis) < 0 ? -2
                                                                           : 2);
      if (size > table.points[axis]) return {};
      if (size == table.points[axis]) share /= 2;
      if (size == points[axis] && table.has_walls(axis)) share *= 2;
    }
    Complex<Real> sum;
    for_waves_of(mode, [&](Index wave) { sum += table.amplitude(wave); });
    return share * sum;
  }
};

template <class Real>
struct WriteStructureFactor {
  static constexpr const char* name = "structure_factor";
  static constexpr bool precompiled = true;
  static constexpr bool without_simd = true;
  WaveTable<Real> real_part, imaginary_part;
  bool is_complex;
  Real volume;
  View<Real> out;

  MESHWAVE_HOST_DEVICE void operator()(Index p) const {
    const Index wave = real_part.mode_of(p);
    Complex<Real> value = real_part.amplitude(wave);
    if (is_complex) value += times_i(imaginary_part.amplitude(wave));
    out(p) = p.x == 0 && p.y == 0 && p.z == 0 ? 0 : volume * norm(value);
  }
};

}  // namespace meshwave::detail
