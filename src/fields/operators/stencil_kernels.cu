// The kernels of stencils and slices, for nvcc.

#include <meshwave/fields/operators/difference_kernels.hpp>
#include <meshwave/fields/operators/slice_kernel.hpp>

using namespace meshwave;
using namespace meshwave::detail;

#define MESHWAVE_PRECOMPILE_DIFFERENCES(Real, radius)                   \
  MESHWAVE_PRECOMPILE(TiledStencil<Real, LaplacianWork<Real, radius>>); \
  MESHWAVE_PRECOMPILE(TiledStencil<Real, GradientWork<Real, radius>>);  \
  MESHWAVE_PRECOMPILE(TiledStencil<Real, DivergenceWork<Real, radius>, 3>)

#define MESHWAVE_PRECOMPILE_STENCILS(Real)                  \
  MESHWAVE_PRECOMPILE_DIFFERENCES(Real, 1);                 \
  MESHWAVE_PRECOMPILE_DIFFERENCES(Real, 2);                 \
  MESHWAVE_PRECOMPILE_DIFFERENCES(Real, 3);                 \
  MESHWAVE_PRECOMPILE(TiledStencil<Real, TableWork<Real>>); \
  MESHWAVE_PRECOMPILE(EachPoint<FillGhosts<Real>>)

MESHWAVE_PRECOMPILE_STENCILS(float);
MESHWAVE_PRECOMPILE_STENCILS(double);
MESHWAVE_PRECOMPILE(EachPoint<TakeSlice<float>>);
MESHWAVE_PRECOMPILE(EachPoint<TakeSlice<double>>);
MESHWAVE_PRECOMPILE(EachPoint<TakeSlice<Complex<float>>>);
MESHWAVE_PRECOMPILE(EachPoint<TakeSlice<Complex<double>>>);
