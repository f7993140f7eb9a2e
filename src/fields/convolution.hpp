// Periodic convolution with a fixed kernel.

#pragma once

#include <memory>

#include <meshwave/fields/field.hpp>

namespace meshwave {

/// out(r) = the integral of kernel(s) u(r - s) over the cell, on a periodic mesh of any lattice.
///
/// The integral is the sum over the points times the volume of each. The kernel's first point is
/// s = 0 whatever the mesh's origin, and negative s wrap round to the far end.
template <class T = double>
class Convolution {
 public:
  /// Keeps the kernel's spectrum, and not the kernel. Takes all memory, so keep this between steps.
  /// @throws InputError if the mesh has walls; OutOfMemory.
  explicit Convolution(const Field<T>& kernel);
  Convolution(Convolution&&) noexcept;
  Convolution& operator=(Convolution&&) noexcept;
  ~Convolution();

  /// Overwrites `out`, which may be `u`. Costs two transforms, queued on the mesh's executor.
  /// @throws MeshMismatch; InputError if the fields overlap only in part. Nothing changes then.
  void apply(const Field<T>& u, Field<T>& out);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace meshwave
