#pragma once

#include <optional>
#include <vector>

#include <meshwave/fields/spectral_transform.hpp>
#include <meshwave/solvers/scft/system.hpp>

namespace meshwave::detail {

/// How far a system is from self-consistency.
class Mismatch {
 public:
  Mismatch(const ScftSystem& system, const IterationOptions& options);

  /// Of a flexible parameter of the cell.
  struct Stress {
    double parameter;
    /// The derivative of the free energy by it, and by its strain.
    double plain;
    double of_strain;
  };
  /// Of the system's last solve.
  double error(const std::vector<Stress>& stresses);

 private:
  double largest_coefficient(ConstValues values);

  const ScftSystem& system_;
  ErrorNorm norm_;
  double stress_scale_;
  bool has_pscf_units_;
  double weight_of_excess_ = 0;
  DeviceArray<double> shares_;
  DeviceArray<double> residual_;
  /// Only for ErrorNorm::max.
  std::optional<std::pair<SpectralTransform<double>, SpectralField<double>>> spectral_;
};

}  // namespace meshwave::detail
