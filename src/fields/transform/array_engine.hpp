#pragma once

#include <memory>
#include <optional>

#include <meshwave/fields/transform/array_transform.hpp>
#include <meshwave/fields/transform/engine.hpp>
#include <meshwave/mesh/device_array.hpp>

namespace meshwave::detail {

/// The engine of `cuda` and `check`: transforms of whole arrays, and one kernel between them.
template <class Real>
class ArrayEngine final : public TransformEngine<Real> {
 public:
  ArrayEngine(const SpectralLayout& layout, int channels, bool symmetrises);
  static std::size_t bytes(const SpectralLayout& layout, int channels);

  void point_pass(const Traffic& traffic, const PassWork<Real>& work) override;
  void mode_pass(const Traffic& traffic, const PassWork<Real>& work) override;

 private:
  Real* points_of(int channel) const { return points_.data() + channel * point_stride_; }
  Real* modes_of(int channel) const { return modes_.data() + channel * mode_stride_; }

  MeshExecutor executor_;
  std::int64_t point_stride_;
  std::int64_t mode_stride_;
  DeviceArray<Real> points_;
  DeviceArray<Real> modes_;
  std::optional<DeviceArray<ConjugatePair>> pairs_;
  std::unique_ptr<ArrayTransform<Real>> transform_;
};

}  // namespace meshwave::detail
