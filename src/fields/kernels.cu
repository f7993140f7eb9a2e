#include <meshwave/fields/bandwidth.hpp>
#include <meshwave/fields/copy_kernel.hpp>
#include <meshwave/mesh/executor.hpp>

MESHWAVE_PRECOMPILE(meshwave::detail::EachPoint<meshwave::detail::Triad>);
MESHWAVE_PRECOMPILE(meshwave::detail::EachPoint<meshwave::detail::CopyValues<float>>);
MESHWAVE_PRECOMPILE(meshwave::detail::EachPoint<meshwave::detail::CopyValues<double>>);
MESHWAVE_PRECOMPILE(
    meshwave::detail::EachPoint<meshwave::detail::CopyValues<meshwave::Complex<float>>>);
MESHWAVE_PRECOMPILE(
    meshwave::detail::EachPoint<meshwave::detail::CopyValues<meshwave::Complex<double>>>);
