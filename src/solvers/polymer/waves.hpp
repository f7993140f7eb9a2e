// The waves of a cell's mesh: which each mode stands for, and their amplitudes on the host.
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

#include <meshwave/fields/mode.hpp>
#include <meshwave/mesh/math.hpp>
#include <meshwave/mesh/mesh.hpp>
#include <meshwave/solvers/scft/unit_cell.hpp>

namespace meshwave::detail {

/// A symmetric matrix M, as the function G.M.G of a wave's indices.
struct WaveForm {
  double xx = 0, yy = 0, zz = 0, xy = 0, xz = 0, yz = 0;

  WaveForm() = default;
  explicit WaveForm(const Matrix3& m)
      : xx(m[0][0]), yy(m[1][1]), zz(m[2][2]), xy(m[0][1]), xz(m[0][2]), yz(m[1][2]) {}

  MESHWAVE_HOST_DEVICE double operator()(Index g) const {
    const auto x = static_cast<double>(g.x);
    const auto y = static_cast<double>(g.y);
    const auto z = static_cast<double>(g.z);
    return x * (xx * x + 2 * (xy * y + xz * z)) + y * (yy * y + 2 * yz * z) + zz * z * z;
  }
};

/// A mesh cannot tell apart waves whose indices differ by multiples of its size. Of these images,
/// this finds the one of least k^2, which in a skew cell need not have the least indices.
class ShortestWave {
 public:
  ShortestWave(const UnitCell& cell, Extents mesh);

  MESHWAVE_HOST_DEVICE double k_squared(Index g) const { return metric_(g); }

  /// Of equally short images, the lexicographically greatest.
  MESHWAVE_HOST_DEVICE Index operator()(Index g) const {
    g = {centred(g.x, mesh_.x), centred(g.y, mesh_.y), centred(g.z, mesh_.z)};
    for (bool has_moved = is_skew_; has_moved;) {
      const Index from = g;
      for_neighbours(from, [&](Index image) {
        if (are_equal(image, g) ? is_greater(image, g) : metric_(image) < metric_(g)) g = image;
      });
      has_moved = g.x != from.x || g.y != from.y || g.z != from.z;
    }
    return g;
  }

  /// Calls `visit(Index)` for `shortest`, and for each image that is as short.
  template <class Visit>
  MESHWAVE_HOST_DEVICE void for_ties(Index shortest, const Visit& visit) const {
    if (!is_skew_ && 2 * shortest.x != mesh_.x && 2 * shortest.y != mesh_.y &&
        2 * shortest.z != mesh_.z) {
      return visit(shortest);
    }
    for_neighbours(shortest, [&](Index image) {
      if (are_equal(image, shortest)) visit(image);
    });
  }

 private:
  /// From -(n - 1)/2 to n/2.
  MESHWAVE_HOST_DEVICE static std::int64_t centred(std::int64_t index, std::int64_t n) {
    const std::int64_t wrapped = (index % n + n) % n;
    return 2 * wrapped > n ? wrapped - n : wrapped;
  }
  MESHWAVE_HOST_DEVICE static bool is_greater(Index a, Index b) {
    return a.x != b.x ? a.x > b.x : a.y != b.y ? a.y > b.y : a.z > b.z;
  }
  MESHWAVE_HOST_DEVICE bool are_equal(Index a, Index b) const {
    const double difference = metric_(a) - metric_(b);
    return (difference < 0 ? -difference : difference) <= 1e-12 * metric_(a);
  }

  template <class Visit>
  MESHWAVE_HOST_DEVICE void for_neighbours(Index g, const Visit& visit) const {
    const int reach_y = dimension_ > 1 ? 1 : 0;
    const int reach_z = dimension_ > 2 ? 1 : 0;
    for (int k = -reach_z; k <= reach_z; ++k) {
      for (int j = -reach_y; j <= reach_y; ++j) {
#ifdef __CUDA_ARCH__
#pragma unroll 1  // Three images at once would take too many registers.
#endif
        for (int i = -1; i <= 1; ++i) {
          visit(Index{g.x + i * a_.x + j * b_.x + k * c_.x, g.y + i * a_.y + j * b_.y + k * c_.y,
                      g.z + i * a_.z + j * b_.z + k * c_.z});
        }
      }
    }
  }

  WaveForm metric_;
  Extents mesh_;
  int dimension_;
  bool is_skew_;
  /// The shortest basis of the shifts between images. With it, a wave is shortest if no sum of
  /// these, each taken -1, 0 or 1 times, makes it shorter.
  Index a_, b_, c_;
};

/// The Fourier amplitudes of a real grid, brought to the host with the indices of their waves.
/// For work that is done once, such as making a start.
class HostSpectrum {
 public:
  using Amplitude = std::complex<double>;

  /// All zero.
  explicit HostSpectrum(const Mesh& mesh);
  HostSpectrum(const Mesh& mesh, const GridValues& grid);

  /// Calls `visit(Index, Amplitude&)` for this rank's waves, in the same order for each spectrum of
  /// a mesh. Indices count modulo the mesh. The waves of no rank are the opposites of these.
  template <class Visit>
  void for_each(const Visit& visit) {
    for (std::size_t i = 0; i < keys_.size(); ++i) visit(wave_of(keys_[i]), amplitudes_[i]);
  }
  const std::vector<Amplitude>& amplitudes() const { return amplitudes_; }

  /// A wave's linear index in the mesh, x fastest.
  std::int32_t key_of(Index wave) const;
  /// Of any waves, on any rank.
  std::vector<Amplitude> look_up(const std::vector<std::int32_t>& keys) const;

  GridValues to_grid() const;

 private:
  Index wave_of(std::int32_t key) const;

  Mesh mesh_;
  std::vector<std::int32_t> keys_;
  std::vector<Amplitude> amplitudes_;
};

/// From a mode of a primitive mesh to its indices in the whole cell.
struct WaveIndices {
  Index along_x, along_y, along_z;

  MESHWAVE_HOST_DEVICE Index operator()(const Mode<double>& mode) const {
    const Index h{mode.index(0), mode.index(1), mode.index(2)};
    return {h.x * along_x.x + h.y * along_y.x + h.z * along_z.x,
            h.x * along_x.y + h.y * along_y.y + h.z * along_z.y,
            h.x * along_x.z + h.y * along_y.z + h.z * along_z.z};
  }
};

/// Sums of the products of two indices. With a WaveForm they give sums of k^2 or its derivatives.
struct IndexProducts {
  double xx = 0, yy = 0, zz = 0, xy = 0, xz = 0, yz = 0;

  MESHWAVE_HOST_DEVICE static IndexProducts of(Index g) {
    const auto x = static_cast<double>(g.x);
    const auto y = static_cast<double>(g.y);
    const auto z = static_cast<double>(g.z);
    return {x * x, y * y, z * z, x * y, x * z, y * z};
  }
  /// A table has a row for each product, and a column for each mode.
  MESHWAVE_HOST_DEVICE static IndexProducts at(View<const double> table, std::int64_t slot) {
    return {table({slot, 0}), table({slot, 1}), table({slot, 2}),
            table({slot, 3}), table({slot, 4}), table({slot, 5})};
  }
  MESHWAVE_HOST_DEVICE IndexProducts operator+(const IndexProducts& b) const {
    return {xx + b.xx, yy + b.yy, zz + b.zz, xy + b.xy, xz + b.xz, yz + b.yz};
  }
  MESHWAVE_HOST_DEVICE IndexProducts operator*(double s) const {
    return {xx * s, yy * s, zz * s, xy * s, xz * s, yz * s};
  }
  MESHWAVE_HOST_DEVICE double in(const WaveForm& m) const {
    return m.xx * xx + m.yy * yy + m.zz * zz + 2 * (m.xy * xy + m.xz * xz + m.yz * yz);
  }
};

/// Where images tie, k^2 has a kink. Their mean gives the mean of its two derivatives.
struct FindShortestWaves {
  static constexpr const char* name = "find_shortest_waves";
  static constexpr bool precompiled = true;
  WaveIndices indices;
  ShortestWave shortest;
  View<double> table;

  MESHWAVE_HOST_DEVICE void operator()(const Mode<double>& mode) const {
    IndexProducts sum;
    int ties = 0;
    shortest.for_ties(shortest(indices(mode)), [&](Index g) {
      sum = sum + IndexProducts::of(g);
      ++ties;
    });
    const IndexProducts mean = sum * (1.0 / ties);
    table({mode.slot(), 0}) = mean.xx;
    table({mode.slot(), 1}) = mean.yy;
    table({mode.slot(), 2}) = mean.zz;
    table({mode.slot(), 3}) = mean.xy;
    table({mode.slot(), 4}) = mean.xz;
    table({mode.slot(), 5}) = mean.yz;
  }
};

struct FindKSquared {
  static constexpr const char* name = "find_k_squared";
  static constexpr bool precompiled = true;
  View<const double> table;
  WaveForm metric;
  Span<double> k_squared;

  MESHWAVE_HOST_DEVICE void operator()(Index p) const {
    k_squared[p.x] = IndexProducts::at(table, p.x).in(metric);
  }
};

struct WeighIndexProducts {
  static constexpr const char* name = "weigh_index_products";
  static constexpr bool precompiled = true;
  View<const double> table;
  Span<const double> values;

  MESHWAVE_HOST_DEVICE IndexProducts operator()(Index p) const {
    return IndexProducts::at(table, p.x) * values[p.x];
  }
};

/// A star of n waves with amplitudes of size a has the coefficient a sqrt(n).
struct StarCoefficient {
  static constexpr const char* name = "star_coefficient";
  static constexpr bool precompiled = true;
  SpectrumView<const double> amplitudes;
  WaveIndices indices;
  Extents mesh;
  /// Nine entries each, with their opposites.
  Span<const int> rotations;

  MESHWAVE_HOST_DEVICE double operator()(const Mode<double>& mode) const {
    const Index g = indices(mode);
    int fixing = 0;
    for (std::int64_t r = 0; r < rotations.size(); r += 9) {
      const auto keeps = [&](int j) {
        const std::int64_t turned =
            g.x * rotations[r + j] + g.y * rotations[r + 3 + j] + g.z * rotations[r + 6 + j];
        return (turned - g[j]) % mesh[j] == 0;
      };
      fixing += keeps(0) && keeps(1) && keeps(2) ? 1 : 0;
    }
    return math::sqrt(norm(amplitudes(mode)) * static_cast<double>(rotations.size()) /
                      (9 * fixing));
  }
};

/// The linear index in a mesh, x fastest, of indices that count modulo its size.
MESHWAVE_HOST_DEVICE inline std::int32_t wave_key(Index wave, Extents n) {
  const auto wrapped = [&](int axis) { return (wave[axis] % n[axis] + n[axis]) % n[axis]; };
  return static_cast<std::int32_t>(wrapped(0) + n.x * (wrapped(1) + n.y * wrapped(2)));
}

struct ListWaveKeys {
  static constexpr const char* name = "list_wave_keys";
  static constexpr bool precompiled = true;
  Extents mesh;
  Span<std::int32_t> keys;

  MESHWAVE_HOST_DEVICE void operator()(const Mode<double>& mode) const {
    keys[mode.slot()] = wave_key({mode.index(0), mode.index(1), mode.index(2)}, mesh);
  }
};

}  // namespace meshwave::detail
