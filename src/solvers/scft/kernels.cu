// The kernels of polymer/ and scft/, in one list, since nvcc takes seconds to read the headers.

#include <meshwave/fields/spectral_field.hpp>
#include <meshwave/fields/transform/pass_kernels.hpp>
#include <meshwave/solvers/polymer/kernels.hpp>
#include <meshwave/solvers/polymer/waves.hpp>
#include <meshwave/solvers/scft/kernels.hpp>

using namespace meshwave;
using namespace meshwave::detail;

MESHWAVE_PRECOMPILE(EachPoint<Fill>);
MESHWAVE_PRECOMPILE(EachPoint<Scale>);
MESHWAVE_PRECOMPILE(EachPoint<AddScaled>);
MESHWAVE_PRECOMPILE(EachPoint<MultiplyBy>);
MESHWAVE_PRECOMPILE(EachPoint<AddProduct>);
MESHWAVE_PRECOMPILE(EachPoint<Exponential>);
MESHWAVE_PRECOMPILE(EachPoint<Gather>);
MESHWAVE_PRECOMPILE(Reduce<Sum<double>, WeightedProduct>);

MESHWAVE_PRECOMPILE(EachPoint<OnModes<double, FindShortestWaves, std::nullptr_t>>);
MESHWAVE_PRECOMPILE(EachPoint<OnModes<double, ListWaveKeys, std::nullptr_t>>);
MESHWAVE_PRECOMPILE(EachPoint<FindKSquared>);
MESHWAVE_PRECOMPILE(Reduce<Sum<IndexProducts>, WeighIndexProducts>);
MESHWAVE_PRECOMPILE(Reduce<Max<double>, OnModes<double, StarCoefficient, double>>);

MESHWAVE_PRECOMPILE(EachPoint<PointKernel<double, Spread, Role::source>>);
MESHWAVE_PRECOMPILE(EachPoint<PointKernel<double, BeginBlock, Role::source>>);
MESHWAVE_PRECOMPILE(EachPoint<PointKernel<double, BeginShortSteps, Role::map>>);
MESHWAVE_PRECOMPILE(EachPoint<PointKernel<double, BetweenShortSteps, Role::map>>);
MESHWAVE_PRECOMPILE(EachPoint<PointKernel<double, Extrapolate, Role::map>>);
MESHWAVE_PRECOMPILE(EachPoint<PointKernel<double, WeighBead, Role::map>>);
MESHWAVE_PRECOMPILE(EachPoint<ModeKernel<double, Diffuse<true>, Role::map>>);
MESHWAVE_PRECOMPILE(EachPoint<ModeKernel<double, Diffuse<false>, Role::map>>);
MESHWAVE_PRECOMPILE(EachPoint<ModeKernel<double, AddSpectralProduct, Role::sink>>);

MESHWAVE_PRECOMPILE(EachPoint<WallProfile>);
MESHWAVE_PRECOMPILE(Reduce<Sum<double>, WallForce>);

MESHWAVE_PRECOMPILE(EachPoint<FindResidual>);
MESHWAVE_PRECOMPILE(EachPoint<SplitResidual>);
MESHWAVE_PRECOMPILE(EachPoint<PressureUnderMask>);
MESHWAVE_PRECOMPILE(EachPoint<ModeKernel<double, MultiplyByTable, Role::map>>);
