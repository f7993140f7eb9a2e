#include <meshwave/fields/transform/array_engine.hpp>
#include <meshwave/fields/transform/symmetrise.hpp>
#include <meshwave/mesh/backends/backend.hpp>

namespace meshwave::detail {
namespace {

/// Every channel starts on a boundary that suits cuFFT and coalesced access, whatever the mesh.
std::int64_t aligned(std::int64_t values) { return round_up(values, 64); }

template <class Real>
std::unique_ptr<ArrayTransform<Real>> make_transform(const SpectralLayout& layout) {
  if constexpr (MESHWAVE_HAS_CUDA) {
    if (layout.mesh().executor().device().kind == BackendKind::cuda) {
      return make_cufft_transform<Real>(layout);
    }
  }
  return make_check_transform<Real>(layout);
}

}  // namespace

template <class Real>
ArrayEngine<Real>::ArrayEngine(const SpectralLayout& layout, int channels, bool symmetrises)
    : executor_(layout.mesh().executor()),
      point_stride_(aligned(layout.points().count())),
      mode_stride_(aligned(2 * layout.modes().count())),
      points_(executor_, channels * point_stride_, "points in transit"),
      modes_(executor_, channels * mode_stride_, "modes in transit"),
      transform_(make_transform<Real>(layout)) {
  if (symmetrises) pairs_.emplace(executor_, layout.conjugate_pairs(), "conjugate pairs");
}

template <class Real>
std::size_t ArrayEngine<Real>::bytes(const SpectralLayout& layout, int channels) {
  return sizeof(Real) * channels *
         (aligned(layout.points().count()) + aligned(2 * layout.modes().count()));
}

template <class Real>
void ArrayEngine<Real>::point_pass(const Traffic& traffic, const PassWork<Real>& work) {
  for (int c = 0; c < traffic.arriving; ++c) transform_->inverse(modes_of(c), points_of(c));
  backend_of(executor_).count_transforms(traffic.arriving);
  work.on_arrays({points_.span(), point_stride_, 0, 1});
}

template <class Real>
void ArrayEngine<Real>::mode_pass(const Traffic& traffic, const PassWork<Real>& work) {
  for (int c = 0; c < traffic.arriving; ++c) transform_->forward(points_of(c), modes_of(c));
  backend_of(executor_).count_transforms(traffic.arriving);
  const Channels<Real> channels{modes_.span(), mode_stride_, 1, 2};
  work.on_arrays(channels);
  if (pairs_) {
    executor_.for_each(Extents{pairs_->size(), traffic.leaving},
                       Symmetrise<Real>{pairs_->span(), channels});
  }
}

template class ArrayEngine<float>;
template class ArrayEngine<double>;

}  // namespace meshwave::detail
