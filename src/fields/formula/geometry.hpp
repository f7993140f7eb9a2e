#pragma once

#include <vector>

#include <meshwave/fields/transform/engine.hpp>

namespace meshwave::detail {

/// Geometry nodes give wavenumbers as multiples of this power of two. It is 1 unless the mesh's
/// own units, such as metres for a nanostructure, would take powers of k beyond single precision.
double wavenumber_unit(const Mesh& mesh);

/// The modes that dealiasing for this degree keeps: those with indices below n / (degree + 1), or
/// twice that between walls.
Band band_for_degree(const Mesh& mesh, int degree);

/// The values of a geometry node with this tag. They are a separable table, unless the mesh is
/// folded: then they are a whole array, as sums of two parts would be rounded differently.
/// `epsilon` is that of the precision that they are for.
std::vector<double> geometry_table(const SpectralLayout& layout, int packed_tag, double epsilon);

/// Whether a series of this parity ends with a mode whose slope along `axis` is zero at all points.
bool has_nyquist_mode(const Mesh& mesh, int axis, Parity parity);

}  // namespace meshwave::detail
