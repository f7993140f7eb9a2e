// Derivatives as multipliers of modes.

#include <meshwave/fields/operators/part_transform.hpp>
#include <meshwave/fields/spectral_derivatives.hpp>

namespace meshwave {

using namespace detail;

template <class T>
struct SpectralDerivatives<T>::Impl {
  PartTransform<RealOf<T>> transform;
  SpectralField<RealOf<T>> spectrum;
};

template <class T>
SpectralDerivatives<T>::SpectralDerivatives(const Mesh& mesh)
    : impl_(new Impl{PartTransform<RealOf<T>>(periodic_mesh("SpectralDerivatives", mesh)),
                     SpectralField<RealOf<T>>(mesh, "spectrum of derivatives")}) {}

template <class T>
SpectralDerivatives<T>::SpectralDerivatives(SpectralDerivatives&&) noexcept = default;
template <class T>
SpectralDerivatives<T>& SpectralDerivatives<T>::operator=(SpectralDerivatives&&) noexcept = default;
template <class T>
SpectralDerivatives<T>::~SpectralDerivatives() = default;

template <class T>
void SpectralDerivatives<T>::derivative(const Field<T>& u, std::array<int, 3> orders,
                                        Field<T>& out) {
  constexpr const char* operation = "SpectralDerivatives::derivative";
  const Mesh& mesh = impl_->transform.mesh();
  Differentiate<RealOf<T>> kernel{reciprocal_of(mesh), {orders[0], orders[1], orders[2]}, 1};
  for (int axis = 0; axis < 3; ++axis) {
    const int most = axis < mesh.dimension() ? 64 : 0;
    if (orders.at(axis) < 0 || orders.at(axis) > most) {
      throw InputError(fmt::format(
          "{}: the order along {} on a {}D mesh must be from 0 to {}, but {} was given.", operation,
          "xyz"[axis], mesh.dimension(), most, orders.at(axis)));
    }
    for (int i = 0; i < orders.at(axis); ++i) kernel.turn = times_i(kernel.turn);
  }
  impl_->transform.filter(operation, u, kernel, out);
}

template <class T>
void SpectralDerivatives<T>::gradient(const Field<T>& u, const VectorOut<T>& out) {
  constexpr const char* operation = "SpectralDerivatives::gradient";
  auto& [transform, spectrum] = *impl_;
  require_vector(operation, out, transform.mesh());
  for (int axis = 0; axis < out.size(); ++axis) transform.require_operands(operation, u, out[axis]);
  for (int part = 0; part < parts_of<T>; ++part) {
    transform.from_points(u, part);
    transform.passes().to_modes(WriteModes<RealOf<T>>{spectrum.view()});
    for (int axis = 0; axis < out.size(); ++axis) {
      transform.passes().from_modes(ReadSlope<RealOf<T>>{spectrum.view(), axis});
      transform.to_points(out[axis], part);
    }
  }
}

template <class T>
void SpectralDerivatives<T>::divergence(const VectorIn<T>& v, Field<T>& out) {
  constexpr const char* operation = "SpectralDerivatives::divergence";
  auto& [transform, spectrum] = *impl_;
  require_vector(operation, v, transform.mesh());
  for (int axis = 0; axis < v.size(); ++axis) transform.require_operands(operation, v[axis], out);
  for (int part = 0; part < parts_of<T>; ++part) {
    for (int axis = 0; axis < v.size(); ++axis) {
      transform.from_points(v[axis], part);
      transform.passes().to_modes(AddSlope<RealOf<T>>{spectrum.view(), axis});
    }
    transform.passes().from_modes(ReadModes<RealOf<T>>{spectrum.view()});
    transform.to_points(out, part);
  }
}

template <class T>
void SpectralDerivatives<T>::laplacian(const Field<T>& u, Field<T>& out) {
  impl_->transform.filter("SpectralDerivatives::laplacian", u, TimesLaplacian<RealOf<T>>{}, out);
}

MESHWAVE_INSTANTIATE_CLASS(SpectralDerivatives);

}  // namespace meshwave
