#include <fmt/core.h>

#include <meshwave/fields/finite_difference.hpp>
#include <meshwave/fields/stencil/laplacian_kernel.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave {

template <class Real>
void finite_difference_laplacian(const Field<Real>& u, Field<Real>& out) {
  const Mesh& mesh = u.mesh();
  detail::require_mesh("finite_difference_laplacian", out.name(), out.mesh(), mesh);
  if (&u == &out) {
    throw InputError(fmt::format(
        "finite_difference_laplacian: \"{}\" is both source and target, but a stencil reads "
        "neighbours that it would already have overwritten. Use a second field.",
        u.name()));
  }
  const auto reach = [&](int axis) { return mesh.points()[axis] > 1 ? 1 : 0; };
  const auto weight = [&](int axis) {
    return static_cast<Real>(1 / (mesh.spacing()[axis] * mesh.spacing()[axis]));
  };
  mesh.executor().for_each_block(
      mesh.local_box(),
      detail::TiledLaplacian<Real>{
          u.view(), out.view(), {reach(0), reach(1), reach(2)}, weight(0), weight(1), weight(2)});
}

template void finite_difference_laplacian(const Field<float>&, Field<float>&);
template void finite_difference_laplacian(const Field<double>&, Field<double>&);

}  // namespace meshwave
