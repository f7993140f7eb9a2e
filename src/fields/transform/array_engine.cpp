// Passes as whole-array transforms and one kernel.

#include <algorithm>

#include <meshwave/fields/transform/array_engine.hpp>
#include <meshwave/fields/transform/array_kernels.hpp>
#include <meshwave/fields/transform/slab_transform.hpp>
#include <meshwave/mesh/backends/backend.hpp>

namespace meshwave::detail {
namespace {

/// Every channel starts on a boundary that suits cuFFT and coalesced access, whatever the mesh.
std::int64_t aligned(std::int64_t values) { return round_up(values, 64); }

/// This rank's share of cuFFT's half spectrum.
Extents half_of(const SpectralLayout& layout) {
  const Extents n = layout.whole_points();
  return {layout.frequencies_of(layout.mesh().executor().communicator().rank()).count, n.y, n.z};
}

std::int64_t point_stride_of(const SpectralLayout& layout) {
  return aligned(
      std::max(layout.points().count(), layout.has_real_modes() ? layout.modes().count() : 0));
}

/// Periodic, whatever the mesh.
template <class Real>
std::unique_ptr<ArrayTransform<Real>> make_transform(const SpectralLayout& layout) {
  if (layout.is_shared()) return std::make_unique<SlabTransform<Real>>(layout);
  return make_array_transform<Real>(layout.mesh().executor(), layout.whole_points(), 1);
}

}  // namespace

template <class Real>
ArrayEngine<Real>::ArrayEngine(const SpectralLayout& layout, int channels, bool symmetrises)
    : executor_(layout.mesh().executor()),
      half_(half_of(layout)),
      first_frequency_(layout.frequencies_of(executor_.communicator().rank()).first),
      real_modes_(layout.modes().extents),
      has_real_modes_(layout.has_real_modes()),
      point_stride_(point_stride_of(layout)),
      mode_stride_(aligned(2 * half_.count())),
      points_(executor_, channels * point_stride_, "points in transit"),
      modes_(executor_, channels * mode_stride_, "modes in transit"),
      transform_(make_transform<Real>(layout)) {
  if (symmetrises) pairs_.emplace(executor_, layout.conjugate_pairs(), "conjugate pairs");
  for (const int axis : {2, 1, 0}) {
    if (!layout.has_walls_along(axis) || (axis > 0 && layout.whole_points()[axis] == 1)) continue;
    walls_.push_back({axis,
                      layout.point_axis(axis),
                      {executor_, quarter_turns<Real>(layout.whole_points()[axis]), "twiddles"}});
  }
}

template <class Real>
std::size_t ArrayEngine<Real>::bytes(const SpectralLayout& layout, int channels) {
  return sizeof(Real) * channels *
             (point_stride_of(layout) + aligned(2 * half_of(layout).count())) +
         (layout.is_shared() ? SlabTransform<Real>::bytes(layout) : 0);
}

template <class Real>
void ArrayEngine<Real>::turn(const Wall& wall, int channel, Parity parity, bool is_forward) const {
  const Extents half = half_;
  const View<Complex<Real>> spectrum(reinterpret_cast<Complex<Real>*>(modes_of(channel)), half);
  const bool is_sine = (parity >> wall.mesh_axis & 1) != 0;
  if (wall.axis == 0) {
    executor_.for_each(half, TurnHalves<Real>{spectrum,
                                              {points_of(channel), real_modes_},
                                              wall.turns.span(),
                                              first_frequency_,
                                              is_sine,
                                              is_forward});
    return;
  }
  const Box pairs = wall.axis == 1 ? Box({0, 1, 0}, {half.x, half.y / 2, half.z})
                                   : Box({0, 0, 1}, {half.x, half.y, half.z / 2});
  executor_.for_each(pairs,
                     TurnPairs<Real>{spectrum, wall.turns.span(), wall.axis, is_sine, is_forward});
}

template <class Real>
void ArrayEngine<Real>::point_pass(const PassChannels& flow, const PassWork<Real>& work) {
  for (int c = 0; c < flow.inputs; ++c) {
    for (auto wall = walls_.rbegin(); wall != walls_.rend(); ++wall)
      turn(*wall, c, flow.parity(c, true), false);
    transform_->inverse(modes_of(c), points_of(c));
  }
  backend_of(executor_).count_transforms(flow.inputs);
  work.on_arrays({points_.span(), point_stride_, 0, 1});
}

template <class Real>
void ArrayEngine<Real>::mode_pass(const PassChannels& flow, const PassWork<Real>& work) {
  for (int c = 0; c < flow.inputs; ++c) {
    transform_->forward(points_of(c), modes_of(c));
    for (const Wall& wall : walls_) turn(wall, c, flow.parity(c, true), true);
  }
  backend_of(executor_).count_transforms(flow.inputs);
  const Channels<Real> channels = has_real_modes_
                                      ? Channels<Real>{points_.span(), point_stride_, 0, 1}
                                      : Channels<Real>{modes_.span(), mode_stride_, 1, 2};
  work.on_arrays(channels);
  if (pairs_) {
    executor_.for_each(Extents{pairs_->size(), flow.outputs},
                       Symmetrise<Real>{pairs_->span(), channels});
  }
}

template class ArrayEngine<float>;
template class ArrayEngine<double>;

}  // namespace meshwave::detail
