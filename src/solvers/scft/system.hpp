// The equations of SCFT for a PolymerSystem, and the norm of their residual.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include <meshwave/fields/spectral_transform.hpp>
#include <meshwave/solvers/polymer/polymer_system.hpp>
#include <meshwave/solvers/scft/kernels.hpp>
#include <meshwave/solvers/scft/problem.hpp>

namespace meshwave::detail {

/// A system with the SCFT equations for its fields, and with any film's walls.
class ScftSystem : public PolymerSystem {
 public:
  ScftSystem(const MeshExecutor& executor, ScftProblem problem, ChainMemory memory);

  const ScftProblem& problem() const { return problem_; }
  /// Both move the walls too. Neither problem nor cell is validated here.
  void set_problem(ScftProblem problem);
  void move_cell(const UnitCell& cell);

  /// Both are of the last call to chains().
  FieldEquations equations() const;
  std::vector<double> film_stress() const;

 private:
  // These would leave the problem behind.
  using PolymerSystem::set_cell;
  using PolymerSystem::set_mixture;

  void place_walls();
  /// The mean of  sum_i c_i dh_i/dL - xi dm/dL,  for a film in a cell of thickness L.
  double wall_force() const;

  ScftProblem problem_;
  DeviceArray<double> chi_;
  DeviceArray<double> xi_;
  /// Of a film, across the cell from -1/2 to 1/2.
  std::optional<DeviceArray<double>> height_;
};

/// The parameter of the cell that is a film's thickness, or -1.
int thickness_parameter(const ScftProblem& problem);

/// How far a system is from self-consistency.
class ResidualNorm {
 public:
  ResidualNorm(const ScftSystem& system, IterationOptions options);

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
  IterationOptions options_;
  double weight_of_excess_ = 0;
  DeviceArray<double> shares_;
  DeviceArray<double> residual_;
  /// Only for ErrorNorm::max.
  std::optional<std::pair<SpectralTransform<double>, SpectralField<double>>> spectral_;
};

}  // namespace meshwave::detail
