// Derivatives by Fourier transforms.

#pragma once

#include <array>
#include <memory>

#include <meshwave/fields/components.hpp>

namespace meshwave {

/// Derivatives of fields of T on a periodic mesh of any lattice, exact for every resolved wave.
///
/// Axes are Cartesian. A Nyquist mode counts as the mean of its two opposite waves, so its odd
/// derivatives are zero. Construction plans and takes all memory, so keep this between steps.
/// Calls are queued on the mesh's executor, and a target may be a source itself. They throw
/// MeshMismatch for a field on another mesh, and InputError if fields overlap only in part.
/// Nothing changes then.
template <class T = double>
class SpectralDerivatives {
 public:
  /// @throws InputError if the mesh has walls; OutOfMemory.
  explicit SpectralDerivatives(const Mesh& mesh);
  SpectralDerivatives(SpectralDerivatives&&) noexcept;
  SpectralDerivatives& operator=(SpectralDerivatives&&) noexcept;
  ~SpectralDerivatives();

  /// Differentiates `orders[axis]` times along each axis: {1, 2} is d^3 / dx dy^2.
  /// @throws InputError for an order outside 0 to 64, or along an axis that the mesh lacks.
  void derivative(const Field<T>& u, std::array<int, 3> orders, Field<T>& out);
  /// Costs one transform, and one more for each axis.
  void gradient(const Field<T>& u, const VectorOut<T>& out);
  /// Costs the same.
  void divergence(const VectorIn<T>& v, Field<T>& out);
  /// Costs two transforms.
  void laplacian(const Field<T>& u, Field<T>& out);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace meshwave
