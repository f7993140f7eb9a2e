#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <meshwave/fields/transform/strip_layout.hpp>
#include <meshwave/mesh/mesh.hpp>

namespace meshwave::detail {

/// The places of two modes with opposite wavevectors. They are one place if the mode is real.
struct ConjugatePair {
  std::int64_t rank;
  std::int64_t mirror_rank;
};

/// The order in which a mesh's device keeps points and modes while it transforms real fields.
///
/// Modes are half a spectrum: along one axis, only the frequencies from 0 to n/2 are kept.
class SpectralLayout {
 public:
  /// For values of `real_size` bytes. Takes no device memory.
  SpectralLayout(const Mesh& mesh, std::size_t real_size);

  const Mesh& mesh() const { return mesh_; }
  const StripLayout& points() const { return points_; }
  const StripLayout& modes() const { return modes_; }

  /// Whether a line of points is treated as rows, x = column + columns * row, so that SIMD lanes
  /// have lines to share out. points() then has those extents, and not the mesh's.
  bool is_folded() const { return points_.extents != mesh_.points(); }

  /// A separable table over modes() of the signed index of each mode along an axis of the mesh.
  std::vector<double> index_table(int axis) const;
  /// The same of how many modes of the whole spectrum each stands for: 1 or 2.
  std::vector<double> weight_table() const;
  /// The modes that half a spectrum holds together with their conjugates.
  std::vector<ConjugatePair> conjugate_pairs() const;

  /// The axis of the mesh that an axis of modes() runs along.
  int mesh_axis(int mode_axis) const { return axes_.at(mode_axis).mesh_axis; }
  /// The signed index of the modes at a position along an axis of modes(). On a folded mesh, the
  /// index is the sum of those of two axes.
  std::int64_t index_at(int mode_axis, std::int64_t position) const;

 private:
  struct Axis {
    int mesh_axis = 0;
    /// Of the transform along this axis.
    std::int64_t length = 1;
    /// Whether positions are in the order that LineTransform leaves.
    bool is_scrambled = false;
    /// The step in the mode's index from one frequency to the next.
    std::int64_t index_step = 1;
  };

  std::int64_t frequency_at(int mode_axis, std::int64_t position) const;
  bool is_self_conjugate(std::int64_t half_frequency) const;

  Mesh mesh_;
  StripLayout points_;
  StripLayout modes_;
  std::array<Axis, 3> axes_;
  /// The axis of modes() that is halved.
  int half_axis_ = 0;
};

}  // namespace meshwave::detail
