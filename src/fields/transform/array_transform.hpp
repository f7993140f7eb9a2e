#pragma once

#include <memory>

#include <meshwave/fields/transform/spectral_layout.hpp>

namespace meshwave::detail {

/// cuFFT's out-of-place transforms between a real array and half its spectrum, queued on the
/// mesh's executor. Both arrays must be aligned for complex values.
template <class Real>
class ArrayTransform {
 public:
  virtual ~ArrayTransform() = default;
  virtual void forward(Real* points, Real* modes) = 0;
  /// Destroys `modes`. The result is undefined unless they are Hermitian.
  virtual void inverse(Real* modes, Real* points) = 0;
};

template <class Real>
std::unique_ptr<ArrayTransform<Real>> make_cufft_transform(const SpectralLayout& layout);

/// For `check`: the same on the CPU, with each of cuFFT's traps set.
template <class Real>
std::unique_ptr<ArrayTransform<Real>> make_check_transform(const SpectralLayout& layout);

}  // namespace meshwave::detail
