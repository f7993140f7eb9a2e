// The tables of cosine and sine transforms on a CPU.

#include <meshwave/fields/transform/line_transform.hpp>
#include <meshwave/fields/transform/wall_lines.hpp>

namespace meshwave::detail {

template <class Real>
std::vector<Real> quarter_turns(std::int64_t n) {
  std::vector<Real> values;
  for (std::int64_t k = 0; k < n; ++k) {
    const std::complex<long double> root = root_of_unity(k, 4 * n);
    values.push_back(static_cast<Real>(root.real()));
    values.push_back(static_cast<Real>(-root.imag()));
  }
  return values;
}

template <class Real>
WallLines<Real>::WallLines(const SpectralLayout& layout, int axis)
    : mesh_axis_(layout.point_axis(axis)) {
  if (!layout.has_walls_along(axis) || layout.is_folded()) return;
  const std::int64_t n = layout.whole_points()[axis];
  const LineOrder order(n);
  const std::vector<Real> turns = quarter_turns<Real>(n);
  for (std::int64_t k = 1; 2 * k <= n; ++k) {
    const Real cosine = turns[2 * k];
    const Real sine = turns[2 * k + 1];
    pairs_.push_back({{{k, order.position_of(k)}, {n - k, order.position_of(n - k)}},
                      {cosine / 2, sine / 2},
                      {cosine, sine}});
  }
}

template <class Real>
FoldedWall<Real>::FoldedWall(const SpectralLayout& layout)
    : mesh_axis_(layout.point_axis(0)), modes_(layout.modes()) {
  if (!layout.has_real_modes() || !layout.is_folded()) return;
  const std::vector<Real> turns = quarter_turns<Real>(layout.points().count());
  for (std::vector<Real>* const table : {&cosines_, &sines_, &has_second_})
    table->resize(modes_.count() / 2);
  for (Index place; place.y < modes_.extents.y; ++place.y) {
    for (place.x = 0; place.x < modes_.extents.x; ++place.x) {
      const std::int64_t k = layout.folded_index(place);
      cosines_[modes_.linear_index(place)] = turns[2 * k];
      sines_[modes_.linear_index(place)] = turns[2 * k + 1];
      has_second_[modes_.linear_index(place)] = layout.is_self_conjugate(place.x) ? 0 : 1;
    }
  }
}

template std::vector<float> quarter_turns(std::int64_t);
template std::vector<double> quarter_turns(std::int64_t);
template class WallLines<float>;
template class WallLines<double>;
template class FoldedWall<float>;
template class FoldedWall<double>;

}  // namespace meshwave::detail
