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
  /// It has `compute`; and `load`, `store` and `reduce` of the stream that begins `b` bytes from
  /// the pointer whose index is `a`. A load may be put off until its value is used, or done again,
  /// and no stream is stored twice. `reduce` leaves one vector, whose lanes add up to the sum.
  using Body = std::vector<PendingInstruction>;
  /// In one body.
  static constexpr int most_sums = 6;
  /// In bytes.
  static constexpr int vector_size = vector_bytes(Simd::avx2);
  /// Memory for the values that a loop has no registers for.
  struct alignas(64) Scratch {
    std::byte bytes[64];
  };

  static bool can_do(Op op);
  /// Whether this is an x86 processor with AVX2 and FMA, which `simd` allows.
  static bool suit(Simd simd);

  NativeLoops() = default;
  /// For values of `real_size` bytes. It is empty if the system forbids a program to make code.
  NativeLoops(std::span<const Body> bodies, std::size_t real_size);

  std::size_t size() const { return entries_.size(); }
  std::size_t scratch_count() const { return scratch_count_; }

  /// Over `count` values of each stream. Two streams are the same or do not overlap.
  template <class Real>
  void run(std::size_t loop, const Real* const* pointers, const Real* scalars, std::int64_t count,
           Scratch* scratch) const {
    entries_[loop](static_cast<const void*>(pointers), scalars, count * sizeof(Real), scratch);
  }

 private:
  using Entry = void (*)(const void* pointers, const void* scalars, std::size_t bytes, Scratch*);

  std::shared_ptr<void> code_;
  std::vector<Entry> entries_;
  std::size_t scratch_count_ = 0;
};

}  // namespace meshwave::detail
