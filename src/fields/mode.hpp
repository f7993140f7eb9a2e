// One Fourier mode, as a kernel sees it.

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <meshwave/fields/transform/spectral_layout.hpp>
#include <meshwave/mesh/complex.hpp>
#include <meshwave/mesh/device_array.hpp>

namespace meshwave {
namespace detail {

/// Tells kernels which mode is at each place of a spectrum.
struct ModeMap {
  /// That of the modes, or of one long row if their tables cannot be separated.
  StripLayout layout;
  bool is_one_row = false;
  /// Separable tables of the index along x, y and z, and of the weight.
  Span<const double> tables;
  /// The index of each axis's Nyquist mode, if it has one.
  Point half_points;
  /// The fundamental wavevectors.
  Point along_x, along_y, along_z;
  bool is_skew = false;
  /// 1/2 for a complex field, whose modes are kept as two half spectra that both count.
  double weight_scale = 1;
};

/// The wavevector of the first wave along an axis.
Point fundamental_wave(const Mesh& mesh, int axis);
/// The values of ModeMap::tables.
std::vector<double> mode_tables(const SpectralLayout& layout, Parity parity);

/// Owns the tables of a ModeMap.
class ModeTables {
 public:
  /// @throws InputError if the mesh has walls, and no parity is given.
  ModeTables(const SpectralLayout& layout, int components, std::optional<Parity> parity = {});
  const ModeMap& map() const { return map_; }

 private:
  DeviceArray<double> tables_;
  ModeMap map_;
};

}  // namespace detail

/// One Fourier mode exp(i k.(r - origin)), as a kernel sees it.
///
/// Modes come in no particular order. Of a real field only about half are visited, the rest being
/// their conjugates. Of a complex field a few are visited twice. weight() allows for both.
template <class Real>
class Mode {
 public:
  /// @private With `is_mirror`, the mode opposite to the one at `place`.
  MESHWAVE_HOST_DEVICE Mode(const detail::ModeMap& map, Index place, std::int64_t slot,
                            bool is_mirror)
      : map_(&map), place_(place), slot_(slot), is_mirror_(is_mirror) {}

  /// The number of waves along an edge, from -n/2 to (n - 1)/2.
  MESHWAVE_HOST_DEVICE std::int64_t index(int axis) const {
    return static_cast<std::int64_t>(waves(axis));
  }
  /// A Cartesian component of the wavevector.
  MESHWAVE_HOST_DEVICE Real k(int axis) const {
    if (!map_->is_skew) return static_cast<Real>(waves(axis) * reciprocal(axis)[axis]);
    return component(axis, {waves(0), waves(1), waves(2)});
  }
  /// In a skew cell, a Nyquist mode gets the mean of the values of its two opposite indices.
  MESHWAVE_HOST_DEVICE Real k_squared() const {
    if (!map_->is_skew) return k(0) * k(0) + k(1) * k(1) + k(2) * k(2);
    double sum = 0;
    for (int c = 0; c < 3; ++c) {
      sum += odd_k(c) * odd_k(c);
      for (int axis = 0; axis < 3; ++axis) {
        const double part = (waves(axis) - odd_waves(axis)) * reciprocal(axis)[c];
        sum += part * part;
      }
    }
    return static_cast<Real>(sum);
  }

  /// Whether the mode is its own opposite along an axis, as the highest of an even mesh is.
  MESHWAVE_HOST_DEVICE bool is_nyquist(int axis) const {
    return waves(axis) == -map_->half_points[axis];
  }
  /// The k to use in a symbol that is odd along `axis`: zero at the Nyquist mode.
  MESHWAVE_HOST_DEVICE Real odd_k(int axis) const {
    if (!map_->is_skew) return is_nyquist(axis) ? 0 : k(axis);
    return component(axis, {odd_waves(0), odd_waves(1), odd_waves(2)});
  }

  /// A number for this visit, from 0 to mode_count() - 1, by which to index tables of your own.
  MESHWAVE_HOST_DEVICE std::int64_t slot() const { return slot_; }

  /// What this visit counts for: mean(|u|^2) is the sum of weight() * norm(u(mode)).
  MESHWAVE_HOST_DEVICE Real weight() const {
    return static_cast<Real>(look_up(3) * map_->weight_scale);
  }

 private:
  template <class>
  friend class SpectrumView;

  MESHWAVE_HOST_DEVICE double look_up(int table) const {
    return map_->layout.look_up(map_->tables, place_, table * map_->layout.table_size());
  }
  MESHWAVE_HOST_DEVICE double waves(int axis) const {
    const double stored = is_mirror_ ? -look_up(axis) : look_up(axis);
    return stored == map_->half_points[axis] ? -stored : stored;
  }
  MESHWAVE_HOST_DEVICE double odd_waves(int axis) const {
    return is_nyquist(axis) ? 0 : waves(axis);
  }
  MESHWAVE_HOST_DEVICE const Point& reciprocal(int axis) const {
    return axis == 0 ? map_->along_x : axis == 1 ? map_->along_y : map_->along_z;
  }
  MESHWAVE_HOST_DEVICE Real component(int c, Point counts) const {
    return static_cast<Real>(counts.x * map_->along_x[c] + counts.y * map_->along_y[c] +
                             counts.z * map_->along_z[c]);
  }

  const detail::ModeMap* map_;
  Index place_;
  std::int64_t slot_;
  bool is_mirror_;
};

/// Gives kernels the amplitudes of a SpectralField. Real is float or double, and may be const.
template <class Real>
class SpectrumView {
  using Amplitude =
      std::conditional_t<std::is_const_v<Real>, const Complex<RealOf<Real>>, Complex<Real>>;

 public:
  SpectrumView() = default;
  /// @private Of amplitudes in the order of Mode::slot().
  MESHWAVE_HOST_DEVICE explicit SpectrumView(Span<Amplitude> amplitudes)
      : amplitudes_(amplitudes) {}
  /// A view for writing serves for reading too.
  template <class Writable>
    requires std::is_same_v<const Writable, Real>
  MESHWAVE_HOST_DEVICE SpectrumView(const SpectrumView<Writable>& other)
      : amplitudes_(other.amplitudes()) {}

  /// The mode must come from a field of the same type, real or complex, on the same mesh.
  MESHWAVE_HOST_DEVICE Amplitude& operator()(const Mode<RealOf<Real>>& mode) const {
    return amplitudes_[mode.slot_];
  }

  /// All amplitudes, in the device's own order.
  MESHWAVE_HOST_DEVICE Span<Amplitude> amplitudes() const { return amplitudes_; }

 private:
  Span<Amplitude> amplitudes_;
};

}  // namespace meshwave
