// What only nvcc can show: that a plan launches a hand-written kernel, and that a configuration
// follows the architecture for which device code is compiled.
#include <meshwave/mesh/launch/planner.hpp>

using namespace meshwave;

struct Fill {
  MESHWAVE_HOST_DEVICE static constexpr KernelConfig config(Architecture architecture) {
    return {.block_size = architecture.version >= 90 ? 512 : 128};
  }
};

__global__ void fill(LaunchPlan::Map map, LaunchPart part, double* values) {
#ifdef __CUDA_ARCH__
  constexpr KernelConfig config = kernel_config<Fill>(compiled_architecture);
  static_assert(config.block_size == (__CUDA_ARCH__ >= 900 ? 512 : 128));
  static_assert(largest_block_within(4096, {.per_thread = 16}) == 256);
#endif
  const std::int64_t rank =
      (std::int64_t{blockIdx.z} * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  if (rank >= part.block_count) return;
  map.for_points(part.first_block + rank, thread, [&](Index p) { values[p.x] = 1; });
}

void launch_fill(const DeviceDescription& device, double* values, std::int64_t count) {
  const auto plan = plan_launch(device, {.config = preferred_config<Fill>(device)}, Extents{count});
  const dim3 block = plan.block();
  for (std::int64_t i = 0; i < plan.part_count(); ++i) {
    fill<<<plan.part(i).grid, block>>>(plan.map(), plan.part(i), values);
  }
}
