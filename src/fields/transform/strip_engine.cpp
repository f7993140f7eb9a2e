// The memory and tables of a StripEngine.

#include <algorithm>
#include <complex>

#include <meshwave/fields/transform/strip_sweep.hpp>

namespace meshwave::detail {
namespace {

/// Below this many points each, waking threads costs more than they save.
constexpr std::int64_t points_worth_a_thread = 4096;

template <class Real>
std::vector<Real> fold_twiddles(const SpectralLayout& layout) {
  if (!layout.is_folded()) return {};
  const StripLayout& modes = layout.modes();
  const std::int64_t n = layout.points().count();
  std::vector<Real> twiddles;
  for (std::int64_t first = 0; first < modes.extents.x; first += modes.width) {
    for (std::int64_t column = 0; column < modes.extents.y; ++column) {
      const std::size_t at = twiddles.size();
      twiddles.resize(at + 2 * modes.width);
      for (std::int64_t lane = 0; lane < modes.width; ++lane) {
        const std::complex<long double> root = root_of_unity((first + lane) * column % n, n);
        twiddles[at + lane] = static_cast<Real>(root.real());
        twiddles[at + modes.width + lane] = static_cast<Real>(root.imag());
      }
    }
  }
  return twiddles;
}

StripLayout transit_layout(const SpectralLayout& layout) {
  StripLayout transit = layout.modes();
  if (!layout.has_real_modes()) return transit;
  if (layout.is_folded() || layout.whole_points().z > 1) {
    transit.extents.z = ceil_div(transit.extents.z, 2);
  } else {
    transit.extents.x = ceil_div(transit.strips_per_plane(), 2) * transit.width;
  }
  return transit;
}

}  // namespace

template <class Real>
StripEngine<Real>::Strides::Strides(const SpectralLayout& layout)
    : transit(transit_layout(layout)),
      lanes(layout.modes().width),
      chunks(2 * ceil_div(layout.whole_points().x, 2 * lanes)),
      chunk(unaliased<Real>(round_up(transit.extents.x, lanes) * 2 * lanes)),
      ky(unaliased<Real>(chunks * (layout.whole_points().z > 1 ? chunk : 2 * lanes))),
      plane(layout.whole_points().z > 1 ? ky : round_up(transit.extents.x, lanes) * ky),
      channel(unaliased<Real>(transit.extents.z * plane)),
      point_strip(unaliased<Real>((layout.points().extents.y + 1) * 2 * lanes)),
      mode_strip(unaliased<Real>(chunks * lanes * lanes)) {}

template <class Real>
StripEngine<Real>::StripEngine(const SpectralLayout& layout, int channels)
    : executor_(layout.mesh().executor()),
      simd_(simd_of(executor_)),
      channels_(channels),
      threads_(threads_for(layout)),
      is_crowded_(channels > 32 &&
                  channels * layout.points().count() * sizeof(Real) >= 4 * bytes_worth_prefetching),
      looks_ahead_(layout.points().count() * sizeof(Real) >= bytes_worth_prefetching),
      whole_(layout.whole_points()),
      points_(layout.points()),
      modes_(layout.modes()),
      has_real_modes_(layout.has_real_modes()),
      strides_(layout),
      cells_(executor_, cell_values(layout, channels), "fields in transit"),
      point_cells_{cells_.data(), strides_.chunk, strides_.ky, strides_.channel},
      along_x_(whole_.x, simd_, strides_.transit.extents.x,
               layout.is_folded() || !layout.has_walls_along(0)),
      along_y_(whole_.y, simd_, points_.extents.x),
      along_z_(whole_.z, simd_, whole_.x),
      x_walls_(layout, 0),
      y_walls_(layout, 1),
      z_walls_(layout, 2),
      folded_wall_(layout),
      fold_twiddles_(fold_twiddles<Real>(layout)),
      strips_size_(std::max(channels * strides_.point_strip, channels * 4 * strides_.mode_strip)),
      // A page apart, so that one core's prefetching does not take the other's lines.
      thread_stride_(
          round_up(strips_size_ + std::max({along_x_.scratch_size(), along_y_.scratch_size(),
                                            along_z_.scratch_size()}),
                   1024) +
          1024),
      scratch_(executor_, threads_ * thread_stride_, "strips in transit") {
  if (layout.is_shared()) {
    const auto& own = slabs_.emplace(layout, channels).own();
    point_cells_ = {own.cells, own.chunk, own.row, own.channel};
  }
  find_offsets(layout);
  // Padding must hold zeros. Threads clear what they will use, which places it near them.
  const std::int64_t each = cells_.size() / std::max(channels, 1);
  CpuBackend::share_out(each, threads_, [&](int, std::int64_t first, std::int64_t end) {
    for (int c = 0; c < channels; ++c)
      std::fill_n(cells_.data() + c * each + first, end - first, 0);
  });
}

template <class Real>
int StripEngine<Real>::threads_for(const SpectralLayout& layout) {
  return static_cast<int>(std::clamp<std::int64_t>(layout.points().count() / points_worth_a_thread,
                                                   1, layout.mesh().executor().threads()));
}

template <class Real>
std::int64_t StripEngine<Real>::cell_values(const SpectralLayout& layout, int channels) {
  const Strides strides(layout);
  if (!layout.is_shared()) return channels * strides.channel;
  if (layout.whole_points().z == 1) return 0;
  return std::min<std::int64_t>(threads_for(layout), strides.transit.extents.z) * channels *
         strides.plane;
}

template <class Real>
void StripEngine<Real>::find_offsets(const SpectralLayout& layout) {
  const std::int64_t rows = points_.extents.y;
  const LineOrder order(rows);
  const auto offset_of = [&](std::int64_t ky) { return order.position_of(ky) * points_.width; };
  const std::int64_t rows_at_once = is_flat() ? modes_.width : 1;
  if (has_real_modes_ && !layout.is_folded()) {
    for (std::int64_t ky = 0; ky < rows; ++ky) real_rows_.push_back(offset_of(ky));
    real_rows_.resize(round_up(rows, 2 * rows_at_once), spare_cell());
  } else {
    for (std::int64_t ky = 0; ky <= rows / 2; ++ky)
      y_offsets_.emplace_back(offset_of(ky), offset_of((rows - ky) % rows));
    y_offsets_.resize(round_up(rows / 2 + 1, rows_at_once), {spare_cell(), spare_cell()});
  }
  const LineOrder z_order(whole_.z);
  for (std::int64_t kz = 0; kz < round_up(whole_.z, modes_.width); ++kz)
    row_offsets_.push_back((kz < whole_.z ? z_order.position_of(kz) : kz) * points_.width);
  // Slabs are put in order as their lines are gathered.
  if (is_flat() && slabs_) return;
  if (layout.has_walls_along(0) && (layout.natural_order().wall_axes & 1) == 0) {
    x_positions_ = layout.line_positions(layout.point_axis(0));
    while (std::ssize(x_positions_) < strides_.chunks * strides_.lanes)
      x_positions_.push_back(std::ssize(x_positions_));
  }
}

template <class Real>
std::size_t StripEngine<Real>::bytes(const SpectralLayout& layout, int channels) {
  const std::int64_t twiddles =
      layout.is_folded() ? (layout.has_real_modes() ? 3 : 2) * layout.modes().count() : 0;
  return sizeof(Real) * (cell_values(layout, channels) + twiddles) +
         (layout.is_shared() ? SlabCells<Real>::bytes(layout, channels) : 0);
}

template <class Real>
std::int64_t StripEngine<Real>::ky_end(const Band& band) const {
  if (!fold_twiddles_.empty()) return std::ssize(y_offsets_);
  if (has_real_modes_) return std::ssize(real_rows_) / 2;
  // On a flat mesh, values of ky go through a mode pass in whole strips.
  return std::min(round_up(band.highest.y + 1, is_flat() ? modes_.width : 1),
                  std::ssize(y_offsets_));
}

// The passes are instantiated with their sweeps.
template StripEngine<float>::StripEngine(const SpectralLayout&, int);
template std::size_t StripEngine<float>::bytes(const SpectralLayout&, int);
template std::int64_t StripEngine<float>::ky_end(const Band&) const;
template StripEngine<double>::StripEngine(const SpectralLayout&, int);
template std::size_t StripEngine<double>::bytes(const SpectralLayout&, int);
template std::int64_t StripEngine<double>::ky_end(const Band&) const;

}  // namespace meshwave::detail
