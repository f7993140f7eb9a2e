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

SpectralLayout::SpectralLayout(const Mesh& mesh, std::size_t real_size) : mesh_(mesh) {
  Extents n = mesh.points();
  if (mesh.executor().device().kind != BackendKind::cpu) {
    // cuFFT's layout.
    points_ = {n, n.x};
    modes_ = {{n.x / 2 + 1, n.y, n.z}, n.x / 2 + 1};
    axes_ = {Axis{0, n.x}, Axis{1, n.y}, Axis{2, n.z}};
    return;
  }

  const auto lanes = static_cast<std::int64_t>(vector_bytes(simd_of(mesh.executor())) / real_size);
  const bool is_line = n.y == 1 && n.z == 1;
  if (is_line) n = fold(n.x, lanes);
  points_ = {n, 2 * lanes};
  const Axis x{0, n.x, true, is_line ? n.y : 1};
  const Axis y{is_line ? 0 : 1, n.y};
  const Axis z{2, n.z};
  if (n.z == 1) {
    modes_ = {{n.y / 2 + 1, n.x, 1}, lanes};
    axes_ = {y, x, z};
  } else {
    modes_ = {{n.z, n.x, n.y / 2 + 1}, lanes};
    axes_ = {z, x, y};
    half_axis_ = 2;
  }
}

std::int64_t SpectralLayout::frequency_at(int mode_axis, std::int64_t position) const {
  const Axis& axis = axes_.at(mode_axis);
  return axis.is_scrambled ? LineOrder(axis.length).frequency_at(position) : position;
}

std::int64_t SpectralLayout::index_at(int mode_axis, std::int64_t position) const {
  const Axis& axis = axes_.at(mode_axis);
  const std::int64_t frequency = frequency_at(mode_axis, position);
  const bool is_negative = mode_axis != half_axis_ && 2 * frequency >= axis.length;
  return (is_negative ? frequency - axis.length : frequency) * axis.index_step;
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
            (axis.length - frequency_at(mode_axis, i) - borrow) % axis.length;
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
