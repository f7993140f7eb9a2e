// Convolution as a product of spectra.

#include <meshwave/fields/convolution.hpp>
#include <meshwave/fields/operators/part_transform.hpp>

namespace meshwave {

template <class T>
struct Convolution<T>::Impl {
  SpectralTransform<T> transform;
  SpectralField<T> kernel;
};

template <class T>
Convolution<T>::Convolution(const Field<T>& kernel)
    : impl_(new Impl{SpectralTransform<T>(detail::periodic_mesh("Convolution", kernel.mesh())),
                     SpectralField<T>(kernel.mesh(), "spectrum of " + kernel.name())}) {
  impl_->transform.forward(kernel, impl_->kernel);
}

template <class T>
Convolution<T>::Convolution(Convolution&&) noexcept = default;
template <class T>
Convolution<T>& Convolution<T>::operator=(Convolution&&) noexcept = default;
template <class T>
Convolution<T>::~Convolution() = default;

template <class T>
void Convolution<T>::apply(const Field<T>& u, Field<T>& out) {
  constexpr const char* operation = "Convolution::apply";
  using Real = RealOf<T>;
  const Mesh& mesh = impl_->kernel.mesh();
  detail::require_mesh(operation, u.name(), u.mesh(), mesh);
  detail::require_mesh(operation, out.name(), out.mesh(), mesh);
  detail::require_same_or_apart(operation, u, out);
  impl_->transform.filter(
      u, detail::TimesSpectrum<Real>{impl_->kernel.view(), static_cast<Real>(mesh.volume())}, out);
}

MESHWAVE_INSTANTIATE_CLASS(Convolution);

}  // namespace meshwave
