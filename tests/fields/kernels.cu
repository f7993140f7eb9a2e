#include "fields/kernels.hpp"

using namespace meshwave;
using namespace meshwave::detail;
using namespace meshwave::test;

MESHWAVE_PRECOMPILE(Reduce<Max<double>, OnModes<float, Deviation<float>, double>>);
MESHWAVE_PRECOMPILE(Reduce<Max<double>, OnModes<double, Deviation<double>, double>>);
MESHWAVE_PRECOMPILE(Reduce<Sum<double>, OnModes<float, Power<float>, double>>);
MESHWAVE_PRECOMPILE(Reduce<Sum<double>, OnModes<double, Power<double>, double>>);
MESHWAVE_PRECOMPILE(EachPoint<OnModes<double, Halve, std::nullptr_t>>);
MESHWAVE_PRECOMPILE(EachPoint<ModeKernel<double, Differentiate, Role::map>>);
MESHWAVE_PRECOMPILE(EachPoint<ModeKernel<Complex<double>, Differentiate, Role::map>>);
MESHWAVE_PRECOMPILE(EachPoint<PointKernel<double, SquareAndMark<double>, Role::map>>);
MESHWAVE_PRECOMPILE(
    EachPoint<PointKernel<Complex<double>, SquareAndMark<Complex<double>>, Role::map>>);
