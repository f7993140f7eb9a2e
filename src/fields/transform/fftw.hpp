// FFTW, without its header.

#pragma once

#include <cstdint>
#include <memory>

#include <meshwave/mesh/box.hpp>

// All that the library asks of FFTW. Plans are estimated, never timed, so results repeat to the
// bit. Arrays are aligned to 64 bytes, and complex values are interleaved.

namespace meshwave::detail {

/// Owns a plan of either precision.
using FftwPlan = std::unique_ptr<void, void (*)(void*)>;

/// The forward transform of one complex line.
template <class Real>
class FftwLine {
 public:
  explicit FftwLine(std::int64_t length);
  /// Real values that hold a line and keep the next one aligned.
  static std::int64_t padded_size(std::int64_t length) { return round_up(2 * length, 16); }
  void forward(Real* in, Real* out) const;

 private:
  FftwPlan plan_;
};

/// Transforms between each of `batch` real arrays and half its spectrum, halved along x.
template <class Real>
class FftwArray {
 public:
  explicit FftwArray(Extents points, std::int64_t batch = 1);
  void forward(Real* points, Real* modes) const;
  /// Destroys `modes`.
  void inverse(Real* modes, Real* points) const;

 private:
  FftwPlan forward_;
  FftwPlan inverse_;
};

/// Transforms in place the columns of a table of complex values.
template <class Real>
class FftwColumns {
 public:
  FftwColumns(std::int64_t length, std::int64_t columns, bool is_forward);
  void run(Real* values) const;

 private:
  FftwPlan plan_;
};

}  // namespace meshwave::detail
