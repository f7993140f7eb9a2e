// Eigen's maps of a field's memory.

#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

#include <Eigen/Core>

#include <meshwave/fields/slices.hpp>
#include <meshwave/mesh/error.hpp>

// Eigen arrays that are the memory of fields on the `cpu` device. Nothing is copied, so a field
// must outlive its maps. A const field gives a read-only map, and Complex values appear as
// std::complex. For a field on another device, each function throws DeviceError.

namespace meshwave {
namespace detail {

template <class T, int Columns, class Stride>
auto eigen_map(T* data, std::int64_t rows, std::int64_t columns, const Stride& stride) {
  using Scalar =
      std::conditional_t<std::is_floating_point_v<T>, RealOf<T>, std::complex<RealOf<T>>>;
  using Array = Eigen::Array<Scalar, Eigen::Dynamic, Columns>;
  using Map = Eigen::Map<std::conditional_t<std::is_const_v<T>, const Array, Array>,
                         Eigen::Unaligned, Stride>;
  return Map(reinterpret_cast<typename Map::PointerArgType>(data), rows, columns, stride);
}

/// A field that is no temporary.
template <class F>
concept NamedField = std::is_lvalue_reference_v<F> && requires(F field) { field.host_view(); };

template <class F>
using HostValue = std::remove_pointer_t<decltype(std::declval<F>().host_view().data())>;

}  // namespace detail

/// All of this rank's values as one column, x fastest.
/// @throws InputError if the field has ghosts or gaps.
template <detail::NamedField F>
auto eigen_array(F&& field) {
  const auto view = field.host_view();
  if (!field.is_dense()) {
    throw InputError("eigen_array: \"" + field.name() + "\" has ghosts or gaps. Use eigen_plane.");
  }
  return detail::eigen_map<detail::HostValue<F>, 1>(view.data(), view.box().count(), 1,
                                                    Eigen::Stride<0, 0>());
}

/// The plane at index `z` in any layout, without ghosts. Coefficient (i, j) is point (i, j, z).
/// @throws InputError if there is no such plane, or if ranks share the field.
template <detail::NamedField F>
auto eigen_plane(F&& field, std::int64_t z = 0) {
  const auto view = field.host_view();
  detail::require_unshared("eigen_plane", field.name(), field.mesh());
  detail::require_point("eigen_plane", field.name(), field.mesh(), {0, 0, z});
  const Extents n = field.mesh().points();
  return detail::eigen_map<detail::HostValue<F>, Eigen::Dynamic>(
      &view({0, 0, z}), n.x, n.y, Eigen::OuterStride<>(view.y_stride()));
}

/// The line along `axis` that holds `point`, in any layout, without ghosts.
/// @throws InputError if there is no such axis or point, or if ranks share the field.
template <detail::NamedField F>
auto eigen_line(F&& field, int axis, Index point = {}) {
  const auto view = field.host_view();
  detail::require_unshared("eigen_line", field.name(), field.mesh());
  detail::require_axis("eigen_line", field.name(), field.mesh(), axis);
  detail::require_point("eigen_line", field.name(), field.mesh(), point);
  const Index strides{1, view.y_stride(), view.z_stride()};
  return detail::eigen_map<detail::HostValue<F>, 1>(&view(detail::start_of_line(axis, point)),
                                                    field.mesh().points()[axis], 1,
                                                    Eigen::InnerStride<>(strides[axis]));
}

}  // namespace meshwave
