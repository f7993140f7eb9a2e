#include "mesh/kernels.hpp"

using namespace meshwave;
using namespace meshwave::test;
using detail::EachPoint, detail::Reduce;

MESHWAVE_PRECOMPILE(EachPoint<AddCode>);
MESHWAVE_PRECOMPILE(Reduce<Sum<double>, Code>);
MESHWAVE_PRECOMPILE(Reduce<Min<double>, Read<double>>);
MESHWAVE_PRECOMPILE(Reduce<Max<double>, Read<double>>);
MESHWAVE_PRECOMPILE(Reduce<Sum<float>, Read<float>>);
MESHWAVE_PRECOMPILE(TiledLaplacian);
MESHWAVE_PRECOMPILE(ReverseRanks);
