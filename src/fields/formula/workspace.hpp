#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include <meshwave/fields/formula/schedule.hpp>
#include <meshwave/fields/formula/strip_machine.hpp>
#include <meshwave/mesh/device_array.hpp>

namespace meshwave::detail {

/// Where everything lies that some schedules use. They run one at a time, and share temporaries.
class MemoryPlan {
 public:
  struct Extent {
    std::int64_t start = 0;
    std::int64_t size = 0;
  };

  /// Arrays are laid out in the order of their tags, those of one domain equally far apart. The
  /// `borrowed` ones get no memory: they are users' fields.
  MemoryPlan(const SpectralLayout& layout, std::span<const Schedule* const> schedules,
             std::span<const Expr> borrowed);

  const std::map<Location, Extent>& extents() const { return extents_; }
  std::int64_t values() const { return values_; }
  int channels() const { return channels_; }
  int registers() const { return registers_; }

  /// How many partial results a pass over this domain leaves for each reduction.
  static std::int64_t partial_count(const SpectralLayout& layout, Domain domain);

 private:
  std::map<Location, Extent> extents_;
  std::int64_t values_ = 0;
  int channels_ = 0;
  int registers_ = 0;
};

/// That memory, with the means to transform and interpret.
template <class Real>
class Workspace {
 public:
  /// @throws OutOfMemory
  Workspace(const SpectralLayout& layout, MemoryPlan plan, std::uint64_t seed);
  static std::size_t bytes(const SpectralLayout& layout, const MemoryPlan& plan);

  const SpectralLayout& layout() const { return layout_; }
  const MeshExecutor& executor() const { return layout_.mesh().executor(); }
  const EvenLayout& even() const { return even_; }
  std::uint64_t seed() const { return seed_; }
  TransformEngine<Real>& engine() { return *engine_; }
  StripMachine<Real>& machine(int thread) { return machines_[thread]; }

  /// Empty for a borrowed array.
  Span<Real> at(const Location& location) const;
  /// Half spectra whose real and imaginary parts are in `arrays`, which have consecutive tags.
  Channels<Real> spectra(std::span<const Expr> arrays) const;

  /// The evaluator, if any, whose next run has already begun in the engine's channels.
  const void* channel_user = nullptr;

 private:
  SpectralLayout layout_;
  MemoryPlan plan_;
  std::uint64_t seed_;
  DeviceArray<Real> memory_;
  DeviceArray<std::int32_t> even_rows_;
  DeviceArray<std::int32_t> even_planes_;
  EvenLayout even_;
  std::unique_ptr<TransformEngine<Real>> engine_;
  std::vector<StripMachine<Real>> machines_;
};

inline const StripLayout& layout_of(const SpectralLayout& layout, Domain domain) {
  return domain == Domain::modes ? layout.modes() : layout.points();
}

}  // namespace meshwave::detail
