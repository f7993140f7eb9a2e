// A field on a mesh of another size.

#pragma once

#include <vector>

#include <meshwave/fields/field.hpp>

namespace meshwave {

/// Overwrites `out` with the Fourier series of `u`, cut to the waves that both meshes hold.
///
/// The meshes have one cell and origin, and any numbers of points on any devices. A Nyquist mode
/// is split evenly between its two waves on the way up, and takes both on the way down. Between
/// walls the series is of cosines (Neumann) or sines (Dirichlet): `boundary` is the field's own for
/// each axis, by default that of the mesh of `u`. Plans its transforms at each call.
/// @throws MeshMismatch if the cells, origins or axes with walls differ; InputError if the fields
///         overlap or the boundaries do not fit; OutOfMemory. Nothing changes then.
template <class T>
void resample(const Field<T>& u, Field<T>& out, const std::vector<Boundary>& boundary = {});

}  // namespace meshwave
