#include <meshwave/fields/transform/array_engine.hpp>
#include <meshwave/fields/transform/strip_engine.hpp>

namespace meshwave::detail {
namespace {

bool is_on_cpu(const SpectralLayout& layout) {
  return layout.mesh().executor().device().kind == BackendKind::cpu;
}

}  // namespace

template <class Real>
std::unique_ptr<TransformEngine<Real>> TransformEngine<Real>::make(const SpectralLayout& layout,
                                                                   int channels, bool symmetrises) {
  if (is_on_cpu(layout)) return std::make_unique<StripEngine<Real>>(layout, channels);
  return std::make_unique<ArrayEngine<Real>>(layout, channels, symmetrises);
}

template <class Real>
std::size_t TransformEngine<Real>::bytes(const SpectralLayout& layout, int channels) {
  return is_on_cpu(layout) ? StripEngine<Real>::bytes(layout, channels)
                           : ArrayEngine<Real>::bytes(layout, channels);
}

template class TransformEngine<float>;
template class TransformEngine<double>;

}  // namespace meshwave::detail
