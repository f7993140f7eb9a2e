#pragma once

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

#include <meshwave/fields/transform/fftw.hpp>
#include <meshwave/mesh/box.hpp>

namespace meshwave::detail {

/// The indices from 0 to n - 1 that stand for the same wave on this mesh.
inline Index wrapped(Index g, Extents mesh) {
  const auto wrap = [](std::int64_t index, std::int64_t n) {
    // Most are within a period of the range, and a division is slow.
    if (index < -n || index >= n) index %= n;
    return index < 0 ? index + n : index;
  };
  return {wrap(g.x, mesh.x), wrap(g.y, mesh.y), wrap(g.z, mesh.z)};
}

inline Index opposite(Index g) { return {-g.x, -g.y, -g.z}; }

/// On the host, the amplitudes F(G) of a real grid f(x) = sum of F(G) exp(2 pi i G.x).
class Spectrum {
 public:
  /// All zero.
  explicit Spectrum(Extents mesh);

  /// Both take any image of a wave.
  std::complex<double> operator()(Index g) const;
  /// Sets the opposite wave too.
  void set(Index g, std::complex<double> amplitude);

 private:
  friend class GridTransform;
  /// Of the wrapped indices `p`, whose x must be in the stored half.
  std::int64_t rank_of(Index p) const { return p.x + (mesh_.x / 2 + 1) * (p.y + mesh_.y * p.z); }

  Extents mesh_;
  std::vector<std::complex<double>> half_;
};

/// Between grids, whose first axis runs fastest, and their spectra.
class GridTransform {
 public:
  explicit GridTransform(Extents mesh) : mesh_(mesh), fftw_(mesh) {}

  Spectrum spectrum_of(std::span<const double> grid) const;
  std::vector<double> grid_of(const Spectrum& spectrum) const;

 private:
  Extents mesh_;
  FftwArray<double> fftw_;
};

}  // namespace meshwave::detail
