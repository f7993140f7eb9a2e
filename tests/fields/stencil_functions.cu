#include "fields/stencil_functions.hpp"

using namespace meshwave::detail;
using Value = meshwave::Complex<double>;

MESHWAVE_PRECOMPILE(TiledStencil<Value, FunctionWork<Value, meshwave::test::Lopsided<Value>>>);
