// The blocks that nvcc must accept. Nothing here is run.

#include <cstdint>

#include <meshwave/fields/field.hpp>
#include <meshwave/fields/stencil.hpp>

using namespace meshwave;
using namespace meshwave::detail;

#include "how-to/extending/a-kernel.declarations"
#include "how-to/own-kernels/your-own-cuda-kernels.declarations"

// library_test.cpp launches this.
#include "how-to/extending/a-kernel-1.declarations"

namespace with_nvcc {

#include "reference/kernels/block-kernels.declarations"
#include "reference/kernels/points-and-reductions.declarations"
#include "reference/launch-planning/hand-written-kernels.declarations"
#include "reference/launch-planning/kernel-configuration.declarations"
#include "reference/operations/your-own-stencils-1.declarations"

static_assert(kernel_config<Smooth>(compiled_architecture).items_per_thread == 2);

double launch_kernels(const Mesh& mesh, Field<double>& u, Field<double>& out) {
  const MeshExecutor& executor = mesh.executor();
#include "reference/kernels/block-kernels.statements"
#include "reference/kernels/points-and-reductions.statements"
#include "reference/operations/your-own-stencils-1.statements"
  return peak;
}

void launch_by_map(const LaunchPlan& plan, cudaStream_t stream, double* values) {
#include "reference/launch-planning/hand-written-kernels.statements"
}

__global__ void scale(double* u, std::int64_t count, double factor) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) u[i] *= factor;
}

void launch_flat(cudaStream_t stream, double* u, int nx, int ny, int nz) {
#include "how-to/own-kernels/your-own-cuda-kernels.statements"
}

}  // namespace with_nvcc
