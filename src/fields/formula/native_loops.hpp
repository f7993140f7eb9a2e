// Loops of plain arithmetic, as a processor's own code.

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <meshwave/fields/pointwise/bytecode.hpp>
#include <meshwave/mesh/support/simd.hpp>

namespace meshwave::detail {

/// Each loop does many instructions on one vector of values before it takes the next. So results
/// stay in the processor's registers, and its waits for all the arrays overlap.
class NativeLoops {
 public:
  /// It has `compute`, and `load` and `store` of the stream whose index is `a`. A load may be put
  /// off until its value is used, or done again.
  using Body = std::vector<PendingInstruction>;
  static constexpr int most_operations = 256;

  static bool can_do(Op op);
  /// Whether this is an x86 processor with AVX2 and FMA, which `simd` allows.
  static bool suit(Simd simd);

  NativeLoops() = default;
  /// For values of `real_size` bytes. It is empty if the system forbids a program to make code.
  NativeLoops(std::span<const Body> bodies, std::size_t real_size);

  std::size_t size() const { return entries_.size(); }

  /// Over `count` values of each stream. Two streams are the same or do not overlap.
  template <class Real>
  void run(std::size_t loop, const Real* const* streams, const Real* scalars,
           std::int64_t count) const {
    alignas(64) std::byte spills[most_operations * vector_bytes(Simd::avx2)];
    entries_[loop](streams, scalars, count * sizeof(Real), spills);
  }

 private:
  using Entry = void (*)(const void* streams, const void* scalars, std::size_t bytes, void* spills);

  std::shared_ptr<void> pages_;
  std::vector<Entry> entries_;
};

}  // namespace meshwave::detail
