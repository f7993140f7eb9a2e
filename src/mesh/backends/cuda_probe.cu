// An empty kernel, which shows whether a card can run this build's code.

#include <meshwave/mesh/backends/cuda_runtime.hpp>

namespace meshwave::detail {

struct Probe {
  template <class Block>
  MESHWAVE_HOST_DEVICE void operator()(Block& /*block*/) const {}
};

const DeviceEntry& probe_entry() { return *device_entry<Probe>(); }

}  // namespace meshwave::detail
