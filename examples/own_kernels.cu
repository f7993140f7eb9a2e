// For code that has its own arrays, __global__ kernels and streams, such as code written for PSCF's
// ThreadMesh. docs/how-to/own-kernels.md goes with it. Without a GPU it stops after planning, with
// status 77.

#include <cstdio>
#include <cstdlib>

#include <meshwave/fields/arithmetic.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/launch/planner.hpp>

using namespace meshwave;

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw DeviceError(cudaGetErrorString(status));
}

/// A kernel as ThreadMesh launches them: a thread for each point, found along three axes.
__global__ void add_indices(double* u, Extents n) {
  const std::int64_t x = blockIdx.x * blockDim.x + threadIdx.x;
  const std::int64_t y = blockIdx.y * blockDim.y + threadIdx.y;
  const std::int64_t z = blockIdx.z * blockDim.z + threadIdx.z;
  if (x < n.x && y < n.y && z < n.z) u[x + n.x * (y + n.y * z)] = x + y + z;
}

/// The flat form, which leaves fewer threads idle.
__global__ void scale(double* u, std::int64_t count, double factor) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) u[i] *= factor;
}

/// What the compiler made of a kernel, so that the plan fits it.
template <class Kernel>
KernelResources resources_of(Kernel* kernel) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel));
  return {.registers = attributes.numRegs,
          .static_shared_bytes = static_cast<std::int64_t>(attributes.sharedSizeBytes),
          .max_threads = attributes.maxThreadsPerBlock};
}

void print(const char* title, const LaunchPlan& plan) {
  const dim3 grid = plan.grid();
  const dim3 block = plan.block();
  std::printf("%s: grid %u x %u x %u, block %u x %u x %u, %.1f%% idle\n", title, grid.x, grid.y,
              grid.z, block.x, block.y, block.z, 100 * plan.idle_share());
}

double mean_on_gpu(double* array, cudaStream_t stream, Extents n, const LaunchOptions& shaped) {
  // Your kernels, with meshwave's plans.
  const DeviceDescription& gpu = describe_device_of(stream);
  const LaunchPlan tiles = plan_launch(gpu, resources_of(add_indices), n, shaped);
  add_indices<<<tiles.grid(), tiles.block(), 0, stream>>>(array, n);
  check(cudaGetLastError());

  const LaunchPlan flat = plan_launch(gpu, resources_of(scale), n);
  scale<<<flat.grid(), flat.block(), 0, stream>>>(array, n.count(), 2.0);
  check(cudaGetLastError());

  // meshwave's work on your array. It is on the same stream, so it follows yours without a wait.
  const MeshExecutor executor = MeshExecutor::on_stream(stream);
  auto u = Field<double>::wrap(Mesh(executor, {.points = {n.x, n.y, n.z}}), array, "u");
  u = u + 3;

  const View<double> view = u.view();
  return executor.reduce(n, Sum<double>{}, [=] MESHWAVE_HOST_DEVICE(Index p) { return view(p); }) /
         n.count();
}

}  // namespace

int main() {
  const Extents n{51, 100, 100};
  const LaunchOptions shaped{.block = BlockSize(32, 4, 2)};
  print("shaped, on sm_90", plan_launch(describe_architecture("sm_90"), {}, n, shaped));
  print("flat, on sm_90", plan_launch(describe_architecture("sm_90"), {}, n));
  if (MeshExecutor().device().kind != BackendKind::cuda) {
    std::puts("There is no GPU, so the kernels were not run.");
    return std::getenv("MESHWAVE_REQUIRE_GPU") != nullptr ? 1 : 77;
  }

  try {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreate(&stream));
    double* array = nullptr;
    check(cudaMalloc(&array, sizeof(double) * n.count()));
    const double mean = mean_on_gpu(array, stream, n, shaped);
    check(cudaFree(array));
    check(cudaStreamDestroy(stream));
    const double expected = n.x + n.y + n.z;
    std::printf("mean %g, expected %g\n", mean, expected);
    return mean == expected ? 0 : 1;
  } catch (const Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
