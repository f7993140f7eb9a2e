#include <meshwave/fields/expression/interpreter.hpp>
#include <meshwave/fields/expression/slice_kernel.hpp>

using namespace meshwave;
using namespace meshwave::detail;

MESHWAVE_PRECOMPILE(fused::InterpretAssignment<float>);
MESHWAVE_PRECOMPILE(fused::InterpretAssignment<double>);
MESHWAVE_PRECOMPILE(fused::InterpretReduction);
MESHWAVE_PRECOMPILE(EachPoint<TakeSlice<float>>);
MESHWAVE_PRECOMPILE(EachPoint<TakeSlice<double>>);
MESHWAVE_PRECOMPILE(EachPoint<TakeSlice<Complex<float>>>);
MESHWAVE_PRECOMPILE(EachPoint<TakeSlice<Complex<double>>>);
