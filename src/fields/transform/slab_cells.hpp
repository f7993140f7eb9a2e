// A StripEngine's values in transit between ranks.

#pragma once

#include <cstdint>
#include <vector>

#include <meshwave/fields/transform/spectral_layout.hpp>
#include <meshwave/mesh/collectives.hpp>
#include <meshwave/mesh/device_array.hpp>

namespace meshwave::detail {

/// A StripEngine's cells between its passes, on a mesh that ranks share.
///
/// A point pass has all *rows* of ky for one slab, and a mode pass some rows for all slabs. A
/// slab's cells are stored by row, chunk and plane, so that what goes to one rank is one message.
/// The mode pass works on them where they arrive, and on its own slab's where they are.
template <class Real>
class SlabCells {
 public:
  /// Where one rank's slab lies here, for this rank's rows. Distances are in counts of Real.
  struct Slab {
    /// Its planes in three dimensions, and its columns in two.
    Stretch points;
    std::int64_t chunk = 0;
    std::int64_t row = 0;
    std::int64_t channel = 0;
    Real* cells = nullptr;
  };

  SlabCells(const SpectralLayout& layout, int channels);
  static std::size_t bytes(const SpectralLayout& layout, int channels);

  /// This rank's slab, with all its rows.
  const Slab& own() const { return own_; }
  const std::vector<Slab>& slabs() const { return slabs_; }
  /// How many of the rows below `row_end` are this rank's.
  std::int64_t rows_below(std::int64_t row_end) const { return count_below(rank_, row_end); }
  /// For each index along the cut axis, its position in a line to be transformed.
  const std::vector<std::int64_t>& positions() const { return positions_; }

  /// Hands the rows below `row_end` of the first channels to the ranks that need them next.
  void exchange(int channels, std::int64_t row_end, bool is_towards_modes);

 private:
  std::int64_t count_below(int rank, std::int64_t row_end) const;

  Communicator ranks_;
  int rank_;
  /// Rows travel in whole strips of this many.
  std::int64_t row_unit_;
  std::vector<Stretch> rows_;
  Slab own_;
  std::vector<Slab> slabs_;
  std::vector<std::int64_t> positions_;
  DeviceArray<Real> memory_;
  std::vector<Message> from_own_slab_;
  std::vector<Message> from_other_slabs_;
};

/// Between the slabs of all ranks and a whole line of cells along the cut axis: that of one row and
/// chunk, or in two dimensions of the strip that starts at this row. L is a Lanes.
template <class L, bool ToLine, class Real>
void copy_slabs(const SlabCells<Real>& all, int channel, std::int64_t row, std::int64_t chunk,
                Real* line) {
  constexpr std::int64_t cell = 2 * L::count;
  const std::int64_t* const positions = all.positions().data();
  for (const auto& slab : all.slabs()) {
    Real* in_slab = slab.cells + channel * slab.channel + row * slab.row + chunk * slab.chunk;
    for (std::int64_t z = slab.points.first, end = slab.points.end(); z < end;
         ++z, in_slab += cell) {
      Real* const in_line = line + positions[z] * cell;
      L::store_cell(ToLine ? in_line : in_slab, L::load_cell(ToLine ? in_slab : in_line));
    }
  }
}

}  // namespace meshwave::detail
