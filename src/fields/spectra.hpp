// Power spectra and structure factors.

#pragma once

#include <memory>
#include <vector>

#include <meshwave/fields/field.hpp>

namespace meshwave {

/// How waves are sorted into shells.
struct ShellOptions {
  /// Shell s has the waves whose |k| is nearest to s * width. Default: the least |k| of a single
  /// wave along an edge, 2 pi / L, or between walls pi / L; or the least multiple of that which
  /// gives no more shells than the mesh has waves.
  double width = 0;
  /// The field's own for each axis, by default the mesh's. Between walls the waves are cosines
  /// (Neumann) or sines (Dirichlet).
  std::vector<Boundary> boundary{};
};

/// Sums the spectra of fields of T over shells of |k|, on any lattice and between walls.
///
/// The shells reach the corners of the spectrum, and results do not depend on the number of
/// threads. Construction sorts the waves and takes all memory, so keep this between steps.
template <class T = double>
class Shells {
 public:
  /// @throws InputError for a width that is negative or gives over 2^24 shells, or for boundaries
  ///         that do not fit the mesh; OutOfMemory.
  explicit Shells(const Mesh& mesh, const ShellOptions& options = {});
  Shells(Shells&&) noexcept;
  Shells& operator=(Shells&&) noexcept;
  ~Shells();

  /// The |k| at the middle of each shell, from 0.
  const std::vector<double>& wavenumbers() const;
  /// How many waves each shell has. They sum to the number of points.
  const std::vector<double>& wave_counts() const;

  /// Each shell's share of mean(|u|^2), to which they sum. Waits for the device.
  /// @throws MeshMismatch
  std::vector<double> spectrum(const Field<T>& u);
  /// volume * |amplitude|^2, averaged over the waves of each shell but for k = 0, which is the
  /// mean of `u`. A shell with no other waves gives 0. Waits for the device.
  /// @throws MeshMismatch
  std::vector<double> structure_factor(const Field<T>& u);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

/// Overwrites `out` with volume * |amplitude|^2 of every wave of u - mean(u), on a periodic mesh.
///
/// The point (i, j, k) gets the wave with those indices, and negative ones wrap round to the far
/// end. Plans its transform at each call.
/// @throws MeshMismatch; InputError if the mesh has walls; OutOfMemory. Nothing changes then.
template <class T>
void structure_factor(const Field<T>& u, Field<RealOf<T>>& out);

}  // namespace meshwave
