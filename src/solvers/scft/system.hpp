#pragma once

#include <vector>

#include <meshwave/solvers/scft/environment.hpp>
#include <meshwave/solvers/scft/ideal_chains.hpp>
#include <meshwave/solvers/scft/residual_kernels.hpp>
#include <meshwave/solvers/scft/scft_solver.hpp>

namespace meshwave::detail {

/// A problem with its current fields, and what follows from them.
class ScftSystem {
 public:
  ScftSystem(const MeshExecutor& executor, ScftProblem problem, ChainMemory memory);
  ScftSystem(const ScftSystem&) = delete;
  ScftSystem& operator=(const ScftSystem&) = delete;

  const ScftProblem& problem() const { return problem_; }
  const SymmetricMesh& mesh() const { return mesh_; }
  const Environment& environment() const { return environment_; }
  int types() const { return static_cast<int>(problem_.mixture.segment_lengths.size()); }
  /// One monomer's part of an array.
  template <class T>
  Span<T> of(int monomer, Span<T> all) const {
    return piece(all, monomer, mesh_.orbit_count());
  }

  template <class T>
  View<T> as_table(Span<T> all) const {
    return {all.data(), Extents{mesh_.orbit_count(), types()}};
  }
  std::vector<double> to_host(ConstValues values) const;
  /// Of an array on orbits, and of one for each monomer.
  GridValues to_grid(ConstValues values) const;
  std::vector<GridValues> to_grids(ConstValues values) const;
  /// The same only for systems whose arrays on orbits are in the same order.
  std::uint32_t orbit_order() const;

  bool is_closed() const { return detail::is_closed(problem_.mixture); }
  double chain_length() const { return detail::chain_length(problem_.mixture); }

  /// Neither problem nor cell is validated here.
  void set_problem(ScftProblem problem);
  void set_cell(const UnitCell& cell);
  Environment& change_environment();
  void set_fields(const std::vector<double>& values);
  Values change_fields();
  void shift_fields(const std::vector<double>& shifts);
  ConstValues fields() const { return fields_.span(); }

  /// Solved for the current fields, with a contour step of `ds`; by default, the problem's.
  IdealChains& chains(bool with_stress = false, double ds = 0);
  /// The rest are of the last call to chains().
  ConstValues densities() const { return chains_.densities(); }
  const std::vector<IdealChains::Species>& species() const { return chains_.species(); }
  /// The root-mean-square variation of the densities.
  double order() const;
  FieldEquations equations() const;
  Thermodynamics thermodynamics() const;
  std::vector<double> film_stress() const;

 private:
  ScftProblem problem_;
  SymmetricMesh mesh_;
  Environment environment_;
  IdealChains chains_;
  DeviceArray<double> fields_;
  DeviceArray<double> chi_;
  DeviceArray<double> xi_;
  double ds_;
  bool is_solved_ = false;
};

/// The parameter of the cell that is a film's thickness, or -1.
int thickness_parameter(const ScftProblem& problem);

}  // namespace meshwave::detail
