// The kernels of spectral operators, for nvcc.

#include <meshwave/fields/operators/wave_table.hpp>
#include <meshwave/fields/spectral_transform.hpp>

using namespace meshwave;
using namespace meshwave::detail;

#define MESHWAVE_PRECOMPILE_SPECTRAL(Real)                                                   \
  MESHWAVE_PRECOMPILE(EachPoint<PointKernel<Real, ReadPart<Real>, Role::source>>);           \
  MESHWAVE_PRECOMPILE(EachPoint<PointKernel<Real, WritePart<Real>, Role::sink>>);            \
  MESHWAVE_PRECOMPILE(EachPoint<ModeKernel<Real, ReadSlope<Real>, Role::source>>);           \
  MESHWAVE_PRECOMPILE(EachPoint<ModeKernel<Real, AddSlope<Real>, Role::sink>>);              \
  MESHWAVE_PRECOMPILE(EachPoint<ModeKernel<Real, Differentiate<Real>, Role::map>>);          \
  MESHWAVE_PRECOMPILE(EachPoint<ModeKernel<Real, TimesLaplacian<Real>, Role::map>>);         \
  MESHWAVE_PRECOMPILE(EachPoint<ModeKernel<Real, InvertHelmholtz<Real>, Role::map>>);        \
  MESHWAVE_PRECOMPILE(EachPoint<ModeKernel<Real, TimesSpectrum<Real>, Role::map>>);          \
  MESHWAVE_PRECOMPILE(EachPoint<ModeKernel<Complex<Real>, TimesSpectrum<Real>, Role::map>>); \
  MESHWAVE_PRECOMPILE(EachPoint<ModeKernel<Real, StorePower<Real>, Role::sink>>);            \
  MESHWAVE_PRECOMPILE(EachPoint<ModeKernel<Real, StoreWaves<Real>, Role::sink>>);            \
  MESHWAVE_PRECOMPILE(EachPoint<ModeKernel<Real, GatherWaves<Real>, Role::source>>);         \
  MESHWAVE_PRECOMPILE(EachPoint<ClearWaves<Real>>);                                          \
  MESHWAVE_PRECOMPILE(EachPoint<WriteStructureFactor<Real>>)

MESHWAVE_PRECOMPILE_SPECTRAL(float);
MESHWAVE_PRECOMPILE_SPECTRAL(double);
MESHWAVE_PRECOMPILE(EachPoint<SumRuns>);
