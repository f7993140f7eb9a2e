// Laplacians, gradients and divergences by finite differences.

#pragma once

#include <meshwave/fields/boundaries.hpp>
#include <meshwave/fields/components.hpp>

// Central differences on rectangular meshes. In one process, each is one launch on the mesh's
// executor, and takes no memory. Each throws MeshMismatch if meshes differ, and InputError for a
// skew mesh, a wrong option, too few ghosts, or a target that shares memory with a source. Nothing
// changes then.

namespace meshwave {

/// How finite differences are taken.
struct DifferenceOptions {
  /// 2, 4 or 6. The stencil reaches half as many points.
  int order = 2;
  /// If none is set and the source has ghosts, the stencil reads those, so fill them first.
  /// Otherwise it applies the boundaries itself, as fill_ghosts would.
  Boundaries boundaries{};
};

/// Overwrites `out` with the Laplacian of `u`.
template <class T>
void finite_difference_laplacian(const Field<T>& u, Field<T>& out,
                                 const DifferenceOptions& options = {});

/// Overwrites the components of `out` with the derivatives of `u`.
template <class T>
void finite_difference_gradient(const Field<T>& u, const VectorOut<T>& out,
                                const DifferenceOptions& options = {});

/// Overwrites `out` with the divergence of `v`.
///
/// The boundary of each axis is that of the component along it. By default that behaves as a
/// gradient does: it is zero at the mesh's Neumann walls, and has no slope at its Dirichlet walls.
template <class T>
void finite_difference_divergence(const VectorIn<T>& v, Field<T>& out,
                                  const DifferenceOptions& options = {});

}  // namespace meshwave
