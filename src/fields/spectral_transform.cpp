// The plain transforms, and the order of a chain's passes.

#include <meshwave/fields/spectral_transform.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave {

using detail::ThisCompiler;

template <class T>
SpectralTransform<T>::SpectralTransform(const Mesh& mesh) : SpectralTransform(mesh, std::nullopt) {}

template <class T>
SpectralTransform<T>::SpectralTransform(const Mesh& mesh, std::optional<detail::Parity> parity)
    : layout_(mesh, sizeof(Real)),
      parity_(parity.value_or(0)),
      engine_(detail::TransformEngine<Real>::make(layout_, channels, true)),
      tables_(layout_, channels, parity) {}

template <class T>
void SpectralTransform<T>::forward(const Field<T>& in, SpectralField<T>& out) {
  require_mesh("SpectralTransform::forward", in, out);
  over_points<Role::source, ThisCompiler>(detail::ReadPoints<T>{in.view()});
  over_modes<Role::sink, ThisCompiler>(detail::WriteModes<Real>{out.view()});
}

template <class T>
void SpectralTransform<T>::inverse(const SpectralField<T>& in, Field<T>& out) {
  require_mesh("SpectralTransform::inverse", in, out);
  over_modes<Role::source, ThisCompiler>(detail::ReadModes<Real>{in.view()});
  over_points<Role::sink, ThisCompiler>(detail::WritePoints<T>{out.view()});
}

template <class T>
void SpectralTransform<T>::begin_pass(Side side, Role role) {
  if (role != Role::source && side != heading_for_) {
    throw InputError(
        "SpectralTransform: a chain starts with from_points or from_modes, and its passes then "
        "take points and modes in turn.");
  }
  const Side other = side == Side::points ? Side::modes : Side::points;
  heading_for_ = role == Role::sink ? Side::neither : other;
}

MESHWAVE_INSTANTIATE_CLASS(SpectralTransform);

}  // namespace meshwave
