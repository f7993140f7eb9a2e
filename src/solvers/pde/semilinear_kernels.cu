// Kernels over the amplitudes of a SpectralField, for SemilinearSolver.

#include <meshwave/mesh/executor.hpp>
#include <meshwave/solvers/pde/semilinear_kernels.hpp>

using namespace meshwave;
using namespace meshwave::detail;

#define MESHWAVE_PRECOMPILE_SEMILINEAR(Real)                     \
  MESHWAVE_PRECOMPILE(EachPoint<TabulateStep<Real>>);            \
  MESHWAVE_PRECOMPILE(EachPoint<CombineStages<Real, 2, false>>); \
  MESHWAVE_PRECOMPILE(EachPoint<CombineStages<Real, 3, false>>); \
  MESHWAVE_PRECOMPILE(EachPoint<CombineStages<Real, 5, false>>); \
  MESHWAVE_PRECOMPILE(EachPoint<CombineStages<Real, 2, true>>);  \
  MESHWAVE_PRECOMPILE(EachPoint<CombineStages<Real, 3, true>>);  \
  MESHWAVE_PRECOMPILE(EachPoint<CombineStages<Real, 5, true>>);  \
  MESHWAVE_PRECOMPILE(EachPoint<DropAliasedModes<Real>>);        \
  MESHWAVE_PRECOMPILE(EachPoint<ReconcileModes<Real>>)

MESHWAVE_PRECOMPILE_SEMILINEAR(float);
MESHWAVE_PRECOMPILE_SEMILINEAR(double);
