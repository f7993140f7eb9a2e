#pragma once

#include <meshwave/fields/operators/spectral_kernels.hpp>
#include <meshwave/fields/phasor.hpp>

// Amplitudes by the indices of their waves, in an order that all devices and meshes share.

namespace meshwave::detail {

/// A table's order along each axis is 0, -1, 1, -2, 2, ... So a box holds opposite waves together.
MESHWAVE_HOST_DEVICE inline Index place_of(Index wave) {
  const auto along = [&](int a) { return wave[a] < 0 ? -2 * wave[a] - 1 : 2 * wave[a]; };
  return {along(0), along(1), along(2)};
}

/// The waves of a real field up to some indices. Each mode that a transform visits leaves its share
/// in its own place, so nothing races, and a wave's amplitude is made of two opposite places.
template <class Real>
struct WaveTable {
  /// By place_of. Zero where no mode is.
  View<Complex<Real>> shares;
  /// Of the mesh that the waves come from.
  Extents points;

  MESHWAVE_HOST_DEVICE Complex<Real> amplitude(Index wave) const {
    return shares(place_of(mode_of(wave))) +
           conj(shares(place_of(mode_of({-wave.x, -wave.y, -wave.z}))));
  }
  /// A Nyquist mode has the negative index.
  MESHWAVE_HOST_DEVICE Index mode_of(Index wave) const {
    const auto own = [&](int a) {
      return 2 * wave[a] >= points[a] ? wave[a] - points[a] : wave[a];
    };
    return {own(0), own(1), own(2)};
  }
};

/// The places of the waves that meshes of these sizes both hold.
inline Box shared_waves(Extents a, Extents b) {
  const auto most = [&](int axis) { return (a[axis] < b[axis] ? a[axis] : b[axis]) / 2; };
  return Extents{2 * most(0) + 1, 2 * most(1) + 1, 2 * most(2) + 1};
}

template <class Real>
struct ClearWaves {
  static constexpr const char* name = "clear_waves";
  static constexpr bool precompiled = true;
  View<Complex<Real>> shares;
  MESHWAVE_HOST_DEVICE void operator()(Index p) const { shares(p) = Complex<Real>(); }
};

template <class Real>
struct StoreWaves {
  static constexpr const char* name = "store_waves";
  static constexpr bool precompiled = true;
  View<Complex<Real>> shares;
  MESHWAVE_HOST_DEVICE void operator()(const Mode<Real>& mode, Complex<Real> value) const {
    const Index place = place_of({mode.index(0), mode.index(1), mode.index(2)});
    if (shares.box().contains(place)) shares(place) = value * (mode.weight() / 2);
  }
};

/// Gives the modes of another mesh.
template <class Real>
struct GatherWaves {
  static constexpr const char* name = "gather_waves";
  static constexpr bool precompiled = true;
  WaveTable<Real> table;
  /// The phase, for each unit of a wave's index, from the first point of one mesh to the other's.
  Point shift;

  MESHWAVE_HOST_DEVICE Complex<Real> operator()(const Mode<Real>& mode) const {
    const Index own{mode.index(0), mode.index(1), mode.index(2)};
    Complex<Real> sum;
    if (!table.shares.box().contains(place_of(own))) return sum;
    for_waves_of(mode, [&](Index wave) { sum += coefficient(wave); });
    return sum;
  }

  MESHWAVE_HOST_DEVICE Complex<Real> coefficient(Index wave) const {
    Complex<Real> value = table.amplitude(wave);
    double phase = 0;
    for (int axis = 0; axis < 3; ++axis) {
      if (2 * wave[axis] == table.points[axis] || 2 * wave[axis] == -table.points[axis])
        value /= Real{2};
      phase += shift[axis] * static_cast<double>(wave[axis]);
    }
    if (phase == 0) return value;
    const Complex<double> turn = phasor(phase);
    return value * Complex<Real>(static_cast<Real>(turn.re), static_cast<Real>(turn.im));
  }
};

template <class Real>
struct WriteStructureFactor {
  static constexpr const char* name = "structure_factor";
  static constexpr bool precompiled = true;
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
