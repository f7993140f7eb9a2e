// The transform engine of the cpu device.

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <meshwave/fields/transform/engine.hpp>
#include <meshwave/fields/transform/line_transform.hpp>
#include <meshwave/fields/transform/slab_cells.hpp>
#include <meshwave/fields/transform/wall_lines.hpp>
#include <meshwave/mesh/device_array.hpp>

namespace meshwave::detail {

/// The engine of `cpu`. Each pass sweeps memory once, and does its work on strips in cache.
///
/// Between passes a channel is transformed along y alone. A point pass takes strips two vectors
/// wide, as the real and imaginary parts of complex lines along y. A mode pass takes one plane of
/// equal ky, transforms it along z where it lies, and then transposes a few rows at a time to
/// transform them along x. On a *flat* mesh, which has no z, the point pass transposes while it
/// moves its strips, and the lines along x are transformed where they lie. Each line sees the same
/// arithmetic on any number of threads.
///
/// Real modes travel in pairs too, as the parts of complex values: two planes of ky in three
/// dimensions, and two strips in two.
///
/// Ranks exchange their cells after each pass. A mode pass then gathers each plane from the slabs
/// into one of its own, or on a flat mesh each line.
template <class Real>
class StripEngine final : public TransformEngine<Real> {
 public:
  StripEngine(const SpectralLayout& layout, int channels);
  static std::size_t bytes(const SpectralLayout& layout, int channels);

  void point_pass(const PassChannels& flow, const PassWork<Real>& work) override;
  void mode_pass(const PassChannels& flow, const PassWork<Real>& work) override;

 private:
  /// Where values lie, in counts of Real. A *cell* is a vector of real parts and one of imaginary
  /// parts, for one *chunk* of x. Cells are stored by ky, chunk and z. On a flat mesh a cell is for
  /// one x and a strip of ky, and they are stored by strip and x.
  struct Strides {
    explicit Strides(const SpectralLayout& layout);

    /// The complex values of a mode pass. Unless modes are real, they are the modes.
    StripLayout transit;
    std::int64_t lanes;
    std::int64_t chunks;
    std::int64_t chunk;
    std::int64_t ky;
    std::int64_t plane;
    std::int64_t channel;
    /// Between the channels of a strip of points, and the parts of a strip of modes.
    std::int64_t point_strip;
    std::int64_t mode_strip;
  };

  /// One thread's share of a pass.
  struct Share {
    const PassChannels& flow;
    int inputs;
    int outputs;
    /// The frequencies in the band: below this along y, and up to this in size along z.
    std::int64_t ky_end;
    std::int64_t highest_kz;
    const PassWork<Real>& work;
    int thread;
    std::int64_t first;
    std::int64_t end;
  };

  /// The cells as a point pass sees them.
  struct PointCells {
    Real* first;
    std::int64_t chunk;
    std::int64_t ky;
    std::int64_t channel;
  };

  struct PointSweep;
  struct ModeSweep;
  static int threads_for(const SpectralLayout& layout);
  static std::int64_t cell_values(const SpectralLayout& layout, int channels);
  void find_offsets(const SpectralLayout& layout);
  std::int64_t ky_end(const Band& band) const;
  bool is_flat() const { return whole_.z == 1; }
  /// The offset in a strip of points of a cell beyond its rows, which stands for padding.
  std::int64_t spare_cell() const { return points_.extents.y * points_.width; }
  template <class Sweep>
  void sweep(std::int64_t items, const PassChannels& flow, const PassWork<Real>& work);

  /// The cells of a plane of ky, as a mode pass sees them.
  Real* plane_of(int channel, std::int64_t plane, int thread) const {
    return cells_.data() + (slabs_ ? (thread * channels_ + channel) * strides_.plane
                                   : channel * strides_.channel + plane * strides_.plane);
  }
  Real* strips_of(int thread) const { return scratch_.data() + thread * thread_stride_; }
  Real* line_scratch_of(int thread) const { return strips_of(thread) + strips_size_; }

  MeshExecutor executor_;
  Simd simd_;
  int channels_;
  int threads_;
  /// A strip of many channels outgrows the second cache. Each then looks ahead only to the next.
  bool is_crowded_;
  bool looks_ahead_;
  Extents whole_;
  StripLayout points_;
  StripLayout modes_;
  bool has_real_modes_;
  Strides strides_;
  /// All cells, or where ranks share the mesh, a plane of each channel for each thread.
  DeviceArray<Real> cells_;
  std::optional<SlabCells<Real>> slabs_;
  PointCells point_cells_;
  LineTransform<Real> along_x_;
  LineTransform<Real> along_y_;
  LineTransform<Real> along_z_;
  WallLines<Real> x_walls_;
  WallLines<Real> y_walls_;
  WallLines<Real> z_walls_;
  FoldedWall<Real> folded_wall_;
  /// For each ky, padding included, the offsets in a strip of points of that frequency and of its
  /// negative.
  std::vector<std::pair<std::int64_t, std::int64_t>> y_offsets_;
  /// In their place for real modes: the offset of each ky alone.
  std::vector<std::int64_t> real_rows_;
  /// For each kz, padding included, its offset within a chunk. This undoes the order of the
  /// butterflies, so that the rows outside a band are neighbours.
  std::vector<std::int64_t> row_offsets_;
  /// Between walls, where each x goes in its line, padding included.
  std::vector<std::int64_t> x_positions_;
  /// On a folded mesh, the factors between the two transforms, laid out as strips of modes.
  std::vector<Real> fold_twiddles_;
  std::int64_t strips_size_;
  std::int64_t thread_stride_;
  DeviceArray<Real> scratch_;
};

}  // namespace meshwave::detail
