// Chooses a device's engine.

#include <meshwave/fields/transform/array_engine.hpp>
#include <meshwave/fields/transform/strip_engine.hpp>

namespace meshwave::detail {

template <class Real>
std::unique_ptr<TransformEngine<Real>> TransformEngine<Real>::make(const SpectralLayout& layout,
                                                                   int channels, bool symmetrises) {
  if (runs_on_cpu(layout.mesh().executor()))
    return std::make_unique<StripEngine<Real>>(layout, channels);
  return std::make_unique<ArrayEngine<Real>>(layout, channels, symmetrises);
}

template <class Real>
std::size_t TransformEngine<Real>::bytes(const SpectralLayout& layout, int channels) {
  return runs_on_cpu(layout.mesh().executor()) ? StripEngine<Real>::bytes(layout, channels)
                                               : ArrayEngine<Real>::bytes(layout, channels);
}

template class TransformEngine<float>;
template class TransformEngine<double>;

}  // namespace meshwave::detail
