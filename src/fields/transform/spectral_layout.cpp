#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <meshwave/fields/transform/line_transform.hpp>
#include <meshwave/fields/transform/spectral_layout.hpp>

namespace meshwave::detail {
namespace {

/// The rows and columns that transform a line of `n` points with the fewest idle lanes.
Extents fold(std::int64_t n, std::int64_t lanes) {
  Extents best;
  double least_cost = std::numeric_limits<double>::infinity();
  const auto consider = [&](std::int64_t columns, std::int64_t rows) {
    // A call for each strip and for each bundle of rows costs about as much as this many points.
    constexpr std::int64_t overhead = 100;
    const std::int64_t strips = ceil_div(columns, 2 * lanes);
    const std::int64_t bundles = ceil_div(rows / 2 + 1, lanes);
    const auto cost = static_cast<double>(strips * (2 * lanes * rows + overhead) +
                                          bundles * (2 * lanes * columns + overhead));
    // Lines that outgrow the first cache are slower for each point.
    const double penalty = 1 + 0.05 * std::log2(1 + static_cast<double>(columns + rows) / 512);
    if (cost * penalty < least_cost) {
      least_cost = cost * penalty;
      best = {columns, rows, 1};
    }
  };
  for (std::int64_t divisor = 1; divisor * divisor <= n; ++divisor) {
    if (n % divisor != 0) continue;
    consider(divisor, n / divisor);
    consider(n / divisor, divisor);
  }
  return best;
}

}  // namespace

Parity wall_axes(const Mesh& mesh) {
  Parity bits = 0;
  for (int axis = 0; axis < 3; ++axis)
    bits |= mesh.boundary(axis) == Boundary::periodic ? 0 : 1 << axis;
  return bits;
}

bool has_real_modes(const Mesh& mesh) {
  const auto has_waves = [&](int axis) {
    return mesh.boundary(axis) == Boundary::periodic && mesh.points()[axis] > 1;
  };
  return mesh.has_walls() && !has_waves(0) && !has_waves(1) && !has_waves(2);
}

SpectralLayout::SpectralLayout(const Mesh& mesh, std::size_t real_size)
    : mesh_(mesh), has_real_modes_(detail::has_real_modes(mesh)), natural_order_{mesh.points()} {
  const bool is_on_cpu = mesh.executor().device().kind == BackendKind::cpu;
  if (mesh.has_walls()) order_points(is_on_cpu);
  if (is_on_cpu) {
    lay_out_for_cpu(static_cast<std::int64_t>(vector_bytes(simd_of(mesh.executor())) / real_size));
    return;
  }
  // cuFFT's layout.
  const Extents n = natural_order_.extents;
  const std::int64_t row = has_real_modes_ ? n.x : n.x / 2 + 1;
  points_ = {n, n.x};
  modes_ = {{row, n.y, n.z}, row};
  axes_ = {axis_along(0), axis_along(1), axis_along(2)};
  half_axis_ = has_real_modes_ ? -1 : 0;
}

void SpectralLayout::order_points(bool is_on_cpu) {
  const Extents n = mesh_.points();
  const auto is_long = [&](int axis) { return n[axis] > 1; };
  const auto is_periodic = [&](int axis) {
    return is_long(axis) && mesh_.boundary(axis) == Boundary::periodic;
  };
  std::ranges::sort(point_axes_, {}, [&](int axis) { return std::pair(!is_long(axis), axis); });
  // The axis that an engine halves must be periodic, if any is.
  const int halved = is_on_cpu && is_long(point_axes_[1]) ? 1 : 0;
  if (!has_real_modes_ && !is_periodic(point_axes_.at(halved))) {
    std::swap(point_axes_.at(halved), *std::ranges::find_if(point_axes_, is_periodic));
  }

  const Index strides{1, n.x, n.x * n.y};
  const auto [a, b, c] = point_axes_;
  natural_order_ = {{n[a], n[b], n[c]}, {strides[a], strides[b], strides[c]}, 0, false};
  for (int axis = 0; axis < 3; ++axis) {
    const int own = point_axis(axis);
    if (is_long(own) ? !is_periodic(own) : has_real_modes_) natural_order_.wall_axes |= 1 << axis;
  }
}

SpectralLayout::Axis SpectralLayout::axis_along(int point_axis) const {
  return {point_axes_.at(point_axis), natural_order_.extents[point_axis],
          has_walls_along(point_axis)};
}

void SpectralLayout::lay_out_for_cpu(std::int64_t lanes) {
  const Extents whole = natural_order_.extents;
  const Extents n = whole.y == 1 && whole.z == 1 ? fold(whole.x, lanes) : whole;
  points_ = {n, 2 * lanes};
  Axis x = axis_along(0);
  x.is_scrambled = true;
  if (is_folded()) {
    // Between walls, a second plane holds the coefficients that are the imaginary parts.
    modes_ = {{n.y / 2 + 1, n.x, has_real_modes_ ? 2 : 1}, lanes};
    axes_ = {Axis{x.mesh_axis, n.y}, Axis{x.mesh_axis, n.x, false, true, n.y}, axis_along(2)};
    return;
  }
  const std::int64_t along_y = has_real_modes_ ? n.y : n.y / 2 + 1;
  if (n.z == 1) {
    modes_ = {{along_y, n.x, 1}, lanes};
    axes_ = {axis_along(1), x, axis_along(2)};
  } else {
    modes_ = {{n.z, n.x, along_y}, lanes};
    axes_ = {axis_along(2), x, axis_along(1)};
  }
  half_axis_ = has_real_modes_ ? -1 : n.z == 1 ? 0 : 2;
}

std::int64_t SpectralLayout::frequency_at(int mode_axis, std::int64_t position) const {
  const Axis& axis = axes_.at(mode_axis);
  return axis.is_scrambled ? LineOrder(axis.length).frequency_at(position) : position;
}

std::int64_t SpectralLayout::index_at(int mode_axis, std::int64_t position) const {
  const Axis& axis = axes_.at(mode_axis);
  const std::int64_t frequency = frequency_at(mode_axis, position);
  const bool is_negative =
      mode_axis != half_axis_ && !axis.has_walls && 2 * frequency >= axis.length;
  return (is_negative ? frequency - axis.length : frequency) * axis.index_step;
}

std::int64_t SpectralLayout::folded_index(Index place) const {
  const std::int64_t index = index_at(0, place.x) + index_at(1, place.y);
  if (!has_real_modes_) return index;
  const std::int64_t n = points_.count();
  const std::int64_t frequency = index < 0 ? index + n : index;
  return place.z == 0 ? frequency : n - frequency;
}

bool SpectralLayout::is_self_conjugate(std::int64_t half_frequency) const {
  return half_frequency == 0 || 2 * half_frequency == axes_.at(half_axis_).length;
}

std::vector<double> SpectralLayout::index_table(int axis) const {
  std::vector<double> table;
  for (int mode_axis = 0; mode_axis < 3; ++mode_axis) {
    for (std::int64_t i = 0; i < modes_.extents[mode_axis]; ++i) {
      table.push_back(mesh_axis(mode_axis) == axis ? static_cast<double>(index_at(mode_axis, i))
                                                   : 0);
    }
  }
  return table;
}

std::vector<double> SpectralLayout::weight_table() const {
  std::vector<double> table;
  for (int mode_axis = 0; mode_axis < 3; ++mode_axis) {
    for (std::int64_t i = 0; i < modes_.extents[mode_axis]; ++i) {
      table.push_back(mode_axis != half_axis_ ? 0 : is_self_conjugate(i) ? 1 : 2);
    }
  }
  return table;
}

std::vector<ConjugatePair> SpectralLayout::conjugate_pairs() const {
  std::vector<ConjugatePair> pairs;
  if (has_real_modes_) return pairs;
  for (std::int64_t half = 0; half < modes_.extents[half_axis_]; ++half) {
    if (!is_self_conjugate(half)) continue;

    // For each axis, the positions that mirror each other.
    std::array<std::vector<std::pair<std::int64_t, std::int64_t>>, 3> mirrors;
    for (int mode_axis = 0; mode_axis < 3; ++mode_axis) {
      if (mode_axis == half_axis_) {
        mirrors.at(mode_axis) = {{half, half}};
        continue;
      }
      const Axis& axis = axes_.at(mode_axis);
      const LineOrder order(axis.length);
      // When folded, -(rows/2 + rows * f) is rows/2 + rows * (-f - 1).
      const std::int64_t borrow = axis.index_step > 1 && half != 0 ? 1 : 0;
      for (std::int64_t i = 0; i < axis.length; ++i) {
        const std::int64_t opposite =
            axis.has_walls ? frequency_at(mode_axis, i)
                           : (axis.length - frequency_at(mode_axis, i) - borrow) % axis.length;
        mirrors.at(mode_axis).emplace_back(
            i, axis.is_scrambled ? order.position_of(opposite) : opposite);
      }
    }

    for (const auto& [z, mirror_z] : mirrors[2]) {
      for (const auto& [y, mirror_y] : mirrors[1]) {
        for (const auto& [x, mirror_x] : mirrors[0]) {
          const ConjugatePair pair{modes_.rank({x, y, z}),
                                   modes_.rank({mirror_x, mirror_y, mirror_z})};
          if (pair.rank <= pair.mirror_rank) pairs.push_back(pair);
        }
      }
    }
  }
  return pairs;
}

}  // namespace meshwave::detail
