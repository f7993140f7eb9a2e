// Times a triad.

#include <algorithm>
#include <array>
#include <chrono>

#include <meshwave/fields/bandwidth.hpp>
#include <meshwave/mesh/device_array.hpp>

namespace meshwave::detail {

double measure_triad(const MeshExecutor& executor) {
  // The speed of check means nothing, so it is not kept waiting.
  const std::int64_t count = executor.device().kind == BackendKind::check ? 1 << 12 : 1 << 24;
  const auto make = [&] { return DeviceArray<double>(executor, count, "the arrays of a triad"); };
  const std::array arrays{make(), make(), make()};
  for (const DeviceArray<double>& array : arrays)
    executor.for_each(Extents{count}, Triad{array.span(), {}, {}, true});

  double best = 0;
  for (int trial = 0; trial < 5; ++trial) {
    executor.wait();
    const auto began = std::chrono::steady_clock::now();
    executor.for_each(Extents{count}, Triad{arrays[0].span(), arrays[1].span(), arrays[2].span()});
    executor.wait();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - began;
    best = std::max(best,
                    3 * static_cast<double>(arrays[0].size() * sizeof(double)) / elapsed.count());
  }
  return best;
}

}  // namespace meshwave::detail
