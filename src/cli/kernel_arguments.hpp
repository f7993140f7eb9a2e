#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <meshwave/cli/command.hpp>
#include <meshwave/mesh/launch/device_description.hpp>
#include <meshwave/mesh/launch/kernel_resources.hpp>

namespace meshwave::cli {

/// The options by which `plan` and `occupancy` describe a GPU and a kernel.
class KernelArguments {
 public:
  /// With `required`, the architecture and the registers have no defaults.
  std::vector<Argument> declare(bool required);

  DeviceDescription device() const;
  /// @throws InputError for a number out of range.
  KernelResources kernel() const;

 private:
  std::optional<std::string> architecture_;
  std::optional<std::int64_t> registers_;
  std::optional<std::int64_t> shared_;
  std::optional<std::int64_t> shared_per_thread_;
};

/// The value of `option`, as an int.
/// @throws InputError if it is below `least`, or too large for an int.
int int_at_least(int least, std::int64_t value, std::string_view option);

/// The sizes against which both commands tabulate occupancy: the usual ones and `own`, ascending.
std::vector<int> tabulated_block_sizes(const DeviceDescription& device, int own);

}  // namespace meshwave::cli
