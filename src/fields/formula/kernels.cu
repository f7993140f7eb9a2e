// The interpreters' kernels, for nvcc.

#include <meshwave/fields/formula/program_kernel.hpp>
#include <meshwave/fields/pointwise/interpreter.hpp>

using namespace meshwave;
using namespace meshwave::detail;

MESHWAVE_PRECOMPILE(fused::InterpretAssignment<float>);
MESHWAVE_PRECOMPILE(fused::InterpretAssignment<double>);
MESHWAVE_PRECOMPILE(fused::InterpretReduction);

#define MESHWAVE_PRECOMPILE_FORMULAS(Real)                      \
  MESHWAVE_PRECOMPILE(RunProgram<Real, usual_lanes>);           \
  MESHWAVE_PRECOMPILE(RunProgram<Real, quick_lanes>);           \
  MESHWAVE_PRECOMPILE(EachPoint<SetScalars<Real>>);             \
  MESHWAVE_PRECOMPILE(Reduce<Sum<double>, ReadPartials<Real>>); \
  MESHWAVE_PRECOMPILE(Reduce<Min<double>, ReadPartials<Real>>); \
  MESHWAVE_PRECOMPILE(Reduce<Max<double>, ReadPartials<Real>>)

MESHWAVE_PRECOMPILE_FORMULAS(float);
MESHWAVE_PRECOMPILE_FORMULAS(double);
