// Spectra on the host, and PSCF's basis of symmetric functions.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <span>
#include <vector>

#include <meshwave/fields/transform/fftw.hpp>
#include <meshwave/mesh/box.hpp>
#include <meshwave/solvers/scft/space_group.hpp>
#include <meshwave/solvers/scft/unit_cell.hpp>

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
  std::int64_t linear_index(Index p) const {
    return p.x + (mesh_.x / 2 + 1) * (p.y + mesh_.y * p.z);
  }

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

/// PSCF's orthonormal basis of the real functions on a mesh that have a group's symmetry.
///
/// A star is a set of waves that the group turns into each other, and so ties in phase. A star that
/// holds its waves' opposites is closed, and has one function. Any other is open, and shares two
/// functions with the star of its opposites. If its phases conflict, a star is cancelled.
class StarBasis {
 public:
  struct Wave {
    /// The shortest image.
    std::array<int, 3> indices{};
    int star = 0;
    /// In units of 1 / whole_turn, from 0 up.
    int phase = 0;

    Index g() const { return {indices[0], indices[1], indices[2]}; }
  };
  struct Star {
    /// Its waves, which descend lexicographically.
    int first_wave = 0;
    int end_wave = 0;
    /// The wave that names it in files.
    int characteristic = 0;
    /// 0 if closed; 1 and -1 for the first and second of an open pair.
    int side = 0;
    /// Its place among the functions, or -1 if it is cancelled.
    int function = -1;

    int size() const { return end_wave - first_wave; }
    bool is_cancelled() const { return function < 0; }
  };
  /// How far a spectrum is from the nearest symmetric one.
  struct Asymmetry {
    /// In any one amplitude.
    double largest = 0;
    /// The root of the sum of squares, over that of the spectrum.
    double relative = 0;
  };

  static constexpr int whole_turn = 2 * SymmetryOperation::denominator;

  /// The cell sets the order of the stars, and which images are shortest.
  /// @throws InputError unless the mesh and the cell fit the group.
  StarBasis(const SpaceGroup& group, const UnitCell& cell, Extents mesh);

  Extents mesh() const { return mesh_; }
  int dimension() const { return dimension_; }
  /// The number of functions.
  int size() const { return size_; }
  /// By rising k^2, with the cancelled ones.
  const std::vector<Star>& stars() const { return stars_; }
  const std::vector<Wave>& waves() const { return waves_; }
  std::span<const Wave> waves_of(const Star& star) const {
    return std::span(waves_).subspan(star.first_wave, star.size());
  }
  /// Of any image.
  const Wave& wave(Index g) const { return waves_[wave_at_[linear_index(g)]]; }
  /// A wave's amplitude in its star, whose squares sum to 1.
  std::complex<double> amplitude(const Wave& wave) const;

  /// There is a coefficient for each function.
  Spectrum spectrum_of(std::span<const double> coefficients) const;
  /// Those of the nearest symmetric function.
  std::vector<double> coefficients_of(const Spectrum& spectrum) const;
  Asymmetry asymmetry_of(const Spectrum& spectrum) const;

  /// Sets the one or two coefficients of the star of `g` from those of a basis in which `g` is
  /// characteristic, and its star comes first. `second` counts only if the star is open.
  void assign(std::span<double> coefficients, Index g, double first, double second) const;

 private:
  class Finder;
  /// The last axis runs fastest, so these are in lexicographic order.
  std::int64_t linear_index(Index g) const {
    const Index p = wrapped(g, mesh_);
    return (p.x * mesh_.y + p.y) * mesh_.z + p.z;
  }
  void add_star(std::span<const Wave> members, int side, bool is_cancelled);
  void set_phases(Star& star);

  Extents mesh_;
  int dimension_;
  int size_ = 0;
  std::vector<Star> stars_;
  std::vector<Wave> waves_;
  std::vector<int> wave_at_;
  /// exp(2 pi i phase / whole_turn), for the phases that occur.
  std::vector<std::complex<double>> turns_;
};

}  // namespace meshwave::detail
