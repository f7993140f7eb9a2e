#include <meshwave/fields/formula/scalar_kernels.hpp>
#include <meshwave/fields/formula/thread_machine.hpp>

using namespace meshwave;
using namespace meshwave::detail;

#define MESHWAVE_PRECOMPILE_FORMULAS(Real)                      \
  MESHWAVE_PRECOMPILE(RunProgram<Real>);                        \
  MESHWAVE_PRECOMPILE(EachPoint<SetScalars<Real>>);             \
  MESHWAVE_PRECOMPILE(Reduce<Sum<double>, ReadPartials<Real>>); \
  MESHWAVE_PRECOMPILE(Reduce<Min<double>, ReadPartials<Real>>); \
  MESHWAVE_PRECOMPILE(Reduce<Max<double>, ReadPartials<Real>>)

MESHWAVE_PRECOMPILE_FORMULAS(float);
MESHWAVE_PRECOMPILE_FORMULAS(double);
