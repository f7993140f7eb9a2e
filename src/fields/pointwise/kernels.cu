#include <meshwave/fields/pointwise/interpreter.hpp>
#include <meshwave/fields/pointwise/slice_kernel.hpp>

using namespace meshwave;
using namespace meshwave::detail;

MESHWAVE_PRECOMPILE(fused::InterpretAssignment<float>);
MESHWAVE_PRECOMPILE(fused::InterpretAssignment<double>);
MESHWAVE_PRECOMPILE(fused::InterpretReduction);
MESHWAVE_PRECOMPILE(EachPoint<TakeSlice<float>>);
MESHWAVE_PRECOMPILE(EachPoint<TakeSlice<double>>);
MESHWAVE_PRECOMPILE(EachPoint<TakeSlice<Complex<float>>>);
MESHWAVE_PRECOMPILE(EachPoint<TakeSlice<Complex<double>>>);
