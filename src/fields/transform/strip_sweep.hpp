// What the two sweeps of a StripEngine share.

#pragma once

#include <meshwave/fields/transform/strip_engine.hpp>
#include <meshwave/mesh/backends/cpu_backend.hpp>

namespace meshwave::detail {

/// The arrays of smaller fields stay in the nearer caches, where prefetching costs more than it
/// saves.
inline constexpr std::size_t bytes_worth_prefetching = 1048576;

/// An odd number of cache lines, so that equal steps of this size fall in different cache sets.
template <class Real>
std::int64_t unaliased(std::int64_t values) {
  constexpr std::int64_t line = 64 / sizeof(Real);
  return (ceil_div(values, line) | 1) * line;
}

/// Closes the gaps in a strip that is narrower than its storage, so that work sees only real data.
template <class Real>
void pack(Real* strip, const Box& box, std::int64_t width) {
  if (box.extents.x == width) return;
  for (std::int64_t row = 1; row < box.extents.y; ++row) {
    for (std::int64_t i = 0; i < box.extents.x; ++i) {
      strip[row * box.extents.x + i] = strip[row * width + i];
    }
  }
}

/// Opens the gaps again, and fills them with zeros.
template <class Real>
void unpack(Real* strip, const Box& box, std::int64_t width) {
  if (box.extents.x == width) return;
  for (std::int64_t row = box.extents.y - 1; row >= 0; --row) {
    for (std::int64_t i = width - 1; i >= 0; --i) {
      strip[row * width + i] = i < box.extents.x ? strip[row * box.extents.x + i] : 0;
    }
  }
}

template <class Real>
template <class Sweep>
void StripEngine<Real>::sweep(std::int64_t items, const PassChannels& flow,
                              const PassWork<Real>& work) {
  const auto run = SimdVersions<Sweep, const StripEngine&, const Share&>::pick(simd_);
  CpuBackend::share_out(items, threads_, [&](int thread, std::int64_t first, std::int64_t end) {
    run(*this, {flow, flow.inputs, flow.outputs, ky_end(flow.band), flow.band.highest.z, work,
                thread, first, end});
  });
  backend_of(executor_).count_transforms(flow.inputs);
}

}  // namespace meshwave::detail
