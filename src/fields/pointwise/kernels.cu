#include <meshwave/fields/pointwise/interpreter.hpp>

using namespace meshwave;
using namespace meshwave::detail;

MESHWAVE_PRECOMPILE(fused::InterpretAssignment<float>);
MESHWAVE_PRECOMPILE(fused::InterpretAssignment<double>);
MESHWAVE_PRECOMPILE(fused::InterpretReduction);
