#pragma once

#include <optional>
#include <vector>

#include <meshwave/fields/spectral_transform.hpp>
#include <meshwave/solvers/scft/system.hpp>

namespace meshwave::detail {

/// How far a system is from self-consistency, as PSCF measures it.
class Mismatch {
 public:
  Mismatch(const ScftSystem& system, const IterationOptions& options);

  /// Of the system's last solve. `stress` and `parameters` are the flexible ones.
  double error(const std::vector<double>& stress, const std::vector<double>& parameters);

 private:
  double largest_coefficient(ConstValues values);

  const ScftSystem& system_;
  ErrorNorm norm_;
  double stress_scale_;
  double weight_of_excess_ = 0;
  DeviceArray<double> shares_;
  DeviceArray<double> residual_;
  /// Only for ErrorNorm::max.
  std::optional<std::pair<SpectralTransform<double>, SpectralField<double>>> spectral_;
};

}  // namespace meshwave::detail
