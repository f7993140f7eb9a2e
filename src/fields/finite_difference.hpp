#pragma once

#include <meshwave/fields/field.hpp>

namespace meshwave {

/// Overwrites `out` with the Laplacian of `u` by second-order central differences.
///
/// Real is float or double. Queued on the mesh's executor; each block reads its tile once.
/// @throws MeshMismatch if the meshes differ; InputError if `out` is `u`. Nothing changes then.
template <class Real>
void finite_difference_laplacian(const Field<Real>& u, Field<Real>& out);

}  // namespace meshwave
