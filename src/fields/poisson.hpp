// Spectral solvers of Poisson's and Helmholtz's equations.

#pragma once

#include <memory>
#include <vector>

#include <meshwave/fields/field.hpp>

// Both solvers are exact to rounding for every resolved mode, on any lattice and between walls.
// There `boundary` is the solution's own for each axis, by default the mesh's. Construction plans
// the transforms and takes all memory, so keep a solver between steps.

namespace meshwave {

/// Solves  laplacian(u) - screening * u = f.  A negative screening gives the equation of waves.
template <class T = double>
class HelmholtzSolver {
 public:
  /// With no screening, it is a PoissonSolver.
  /// @throws InputError if -screening is the k^2 of one of the mesh's waves, for which there is no
  ///         solution, or if the boundaries do not fit the mesh; OutOfMemory.
  HelmholtzSolver(const Mesh& mesh, double screening, const std::vector<Boundary>& boundary = {});
  HelmholtzSolver(HelmholtzSolver&&) noexcept;
  HelmholtzSolver& operator=(HelmholtzSolver&&) noexcept;
  ~HelmholtzSolver();

  /// Overwrites `u`, which may be `f`. Costs two transforms, queued on the mesh's executor.
  /// @throws MeshMismatch; InputError if the fields overlap only in part. Nothing changes then.
  void solve(Field<T>& u, const Field<T>& f);

 private:
  template <class>
  friend class PoissonSolver;
  HelmholtzSolver(const char* name, const Mesh& mesh, double screening,
                  const std::vector<Boundary>& boundary);

  struct Impl;
  std::unique_ptr<Impl> impl_;
};

/// Solves  laplacian(u) = f - mean(f),  mean(u) = 0;  or with a Dirichlet wall, laplacian(u) = f.
template <class T = double>
class PoissonSolver {
 public:
  /// @throws InputError if the boundaries do not fit the mesh; OutOfMemory.
  explicit PoissonSolver(const Mesh& mesh, const std::vector<Boundary>& boundary = {})
      : solver_("PoissonSolver", mesh, 0, boundary) {}

  /// As HelmholtzSolver::solve.
  void solve(Field<T>& u, const Field<T>& f) { solver_.solve(u, f); }

 private:
  HelmholtzSolver<T> solver_;
};

}  // namespace meshwave
