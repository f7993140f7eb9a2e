// Lays out and exchanges the cells of slabs.

#include <algorithm>

#include <meshwave/fields/transform/slab_cells.hpp>
#include <meshwave/fields/transform/strip_sweep.hpp>

namespace meshwave::detail {
namespace {

bool is_flat(const SpectralLayout& layout) { return layout.whole_points().z == 1; }

std::int64_t row_unit(const SpectralLayout& layout) {
  return is_flat(layout) ? layout.modes().width : 1;
}

/// Real modes travel two to a row.
Stretch rows_of(const SpectralLayout& layout, int rank) {
  const Stretch modes = layout.frequencies_of(rank);
  const std::int64_t in_a_row = layout.has_real_modes() ? 2 : 1;
  const std::int64_t unit = row_unit(layout);
  return {ceil_div(modes.first, in_a_row * unit) * unit,
          ceil_div(modes.count, in_a_row * unit) * unit};
}

/// Without its memory. Each channel holds `rows`.
template <class Real>
typename SlabCells<Real>::Slab cells_of_slab(const SpectralLayout& layout, int rank,
                                             std::int64_t rows) {
  const Stretch points = layout.points_of(rank);
  if (points.count == 0) return {points};
  const std::int64_t cell = layout.points().width;
  const std::int64_t chunks =
      2 * ceil_div(is_flat(layout) ? points.count : layout.whole_points().x, cell);
  const std::int64_t chunk = is_flat(layout) ? cell : unaliased<Real>(points.count * cell);
  const std::int64_t row = unaliased<Real>(chunks * chunk);
  return {points, chunk, row, unaliased<Real>(rows * row)};
}

/// Each rank's slab as this rank stores it: its own with all rows, and the others with its rows.
template <class Real>
std::vector<typename SlabCells<Real>::Slab> stored_slabs(const SpectralLayout& layout) {
  const Communicator& ranks = layout.mesh().executor().communicator();
  const std::int64_t all_rows = rows_of(layout, ranks.size() - 1).end();
  const std::int64_t own_rows = rows_of(layout, ranks.rank()).count;
  std::vector<typename SlabCells<Real>::Slab> slabs(ranks.size());
  for (int rank = 0; rank < ranks.size(); ++rank)
    slabs[rank] = cells_of_slab<Real>(layout, rank, rank == ranks.rank() ? all_rows : own_rows);
  return slabs;
}

}  // namespace

template <class Real>
SlabCells<Real>::SlabCells(const SpectralLayout& layout, int channels)
    : ranks_(layout.mesh().executor().communicator()),
      rank_(ranks_.rank()),
      row_unit_(row_unit(layout)),
      slabs_(stored_slabs<Real>(layout)),
      positions_(layout.line_positions(slab_axis(layout.mesh()))),
      memory_(layout.mesh().executor(), bytes(layout, channels) / sizeof(Real),
              "fields in transit") {
  std::fill_n(memory_.data(), memory_.size(), 0);  // padding must hold zeros
  Real* next = memory_.data();
  for (Slab& slab : slabs_) slab.cells = std::exchange(next, next + channels * slab.channel);
  for (int rank = 0; rank < ranks_.size(); ++rank) rows_.push_back(rows_of(layout, rank));
  own_ = slabs_[rank_];
  slabs_[rank_].cells += rows_[rank_].first * own_.row;
}

template <class Real>
std::size_t SlabCells<Real>::bytes(const SpectralLayout& layout, int channels) {
  std::size_t values = 0;
  for (const Slab& slab : stored_slabs<Real>(layout)) values += channels * slab.channel;
  return sizeof(Real) * values;
}

template <class Real>
std::int64_t SlabCells<Real>::count_below(int rank, std::int64_t row_end) const {
  return std::clamp<std::int64_t>(round_up(row_end, row_unit_) - rows_[rank].first, 0,
                                  rows_[rank].count);
}

template <class Real>
void SlabCells<Real>::exchange(int channels, std::int64_t row_end, bool is_towards_modes) {
  from_own_slab_.clear();
  from_other_slabs_.clear();
  // Each rank starts with the next, so that they do not all address the same one at once.
  for (int step = 1; step < ranks_.size(); ++step) {
    const int peer = (rank_ + step) % ranks_.size();
    const Slab& theirs = slabs_[peer];
    for (int c = 0; c < channels; ++c) {
      from_own_slab_.push_back({peer, own_.cells + c * own_.channel + rows_[peer].first * own_.row,
                                sizeof(Real) * count_below(peer, row_end) * own_.row});
      from_other_slabs_.push_back({peer, theirs.cells + c * theirs.channel,
                                   sizeof(Real) * rows_below(row_end) * theirs.row});
    }
  }
  detail::exchange(ranks_, is_towards_modes ? from_own_slab_ : from_other_slabs_,
                   is_towards_modes ? from_other_slabs_ : from_own_slab_);
}

template class SlabCells<float>;
template class SlabCells<double>;

}  // namespace meshwave::detail
