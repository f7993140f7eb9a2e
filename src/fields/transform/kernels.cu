// The kernels of transforms and copies, for nvcc.

#include <meshwave/fields/bandwidth.hpp>
#include <meshwave/fields/box_exchange.hpp>
#include <meshwave/fields/transform/array_kernels.hpp>
#include <meshwave/fields/transform/pass_kernels.hpp>
#include <meshwave/fields/transform/slab_transform.hpp>
#include <meshwave/mesh/executor.hpp>

using namespace meshwave;
using namespace meshwave::detail;

#define MESHWAVE_PRECOMPILE_PASSES(T)                                                \
  MESHWAVE_PRECOMPILE(EachPoint<PointKernel<T, ReadPoints<T>, Role::source>>);       \
  MESHWAVE_PRECOMPILE(EachPoint<PointKernel<T, WritePoints<T>, Role::sink>>);        \
  MESHWAVE_PRECOMPILE(EachPoint<ModeKernel<T, ReadModes<RealOf<T>>, Role::source>>); \
  MESHWAVE_PRECOMPILE(EachPoint<ModeKernel<T, WriteModes<RealOf<T>>, Role::sink>>)

MESHWAVE_FOR_EACH_SCALAR(MESHWAVE_PRECOMPILE_PASSES);
MESHWAVE_PRECOMPILE(EachPoint<GatherSpectrum<float>>);
MESHWAVE_PRECOMPILE(EachPoint<GatherSpectrum<double>>);
MESHWAVE_PRECOMPILE(EachPoint<MirrorHalf<float>>);
MESHWAVE_PRECOMPILE(EachPoint<MirrorHalf<double>>);
MESHWAVE_PRECOMPILE(EachPoint<PackPlanes<float>>);
MESHWAVE_PRECOMPILE(EachPoint<PackPlanes<double>>);
MESHWAVE_PRECOMPILE(EachPoint<TurnPairs<float>>);
MESHWAVE_PRECOMPILE(EachPoint<TurnPairs<double>>);
MESHWAVE_PRECOMPILE(EachPoint<TurnHalves<float>>);
MESHWAVE_PRECOMPILE(EachPoint<TurnHalves<double>>);
MESHWAVE_PRECOMPILE(EachPoint<Symmetrise<float>>);
MESHWAVE_PRECOMPILE(EachPoint<Symmetrise<double>>);

MESHWAVE_PRECOMPILE(EachPoint<Triad>);
MESHWAVE_PRECOMPILE(EachPoint<CopyValues<float>>);
MESHWAVE_PRECOMPILE(EachPoint<CopyValues<double>>);
MESHWAVE_PRECOMPILE(EachPoint<CopyValues<Complex<float>>>);
MESHWAVE_PRECOMPILE(EachPoint<CopyValues<Complex<double>>>);
