#include <limits>
#include <set>

#include <fmt/format.h>

#include <meshwave/cli/kernel_arguments.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::cli {
namespace {

constexpr const char* default_architecture = "sm_90";

}  // namespace

std::vector<Argument> KernelArguments::declare(bool required) {
  const auto with_default = [&](const char* help, const auto& value) {
    return required ? std::string(help) : fmt::format("{}; default {}", help, value);
  };
  return {
      {"--arch", "NAME",
       with_default("GPU architecture, such as sm_86 or gfx90a", default_architecture),
       &architecture_, required},
      {"--registers", "R", with_default("Registers a thread", KernelResources{}.registers),
       &registers_, required},
      {"--shared", "BYTES", "Dynamic shared memory a block, opted in above 48 KiB", &shared_},
      {"--shared-per-thread", "BYTES", "More of it for each thread", &shared_per_thread_},
  };
}

DeviceDescription KernelArguments::device() const {
  return describe_architecture(architecture_.value_or(default_architecture));
}

KernelResources KernelArguments::kernel() const {
  KernelResources kernel;
  kernel.registers = int_at_least(0, registers_.value_or(kernel.registers), "--registers");
  kernel.dynamic_shared = {
      .per_block = int_at_least(0, shared_.value_or(0), "--shared"),
      .per_thread = int_at_least(0, shared_per_thread_.value_or(0), "--shared-per-thread")};
  return kernel;
}

int int_at_least(int least, std::int64_t value, std::string_view option) {
  constexpr int most = std::numeric_limits<int>::max();
  if (value < least || value > most) {
    throw InputError(fmt::format("{}: expected a number of {} {}, but found {}.", option,
                                 value < least ? "at least" : "at most",
                                 value < least ? least : most, value));
  }
  return static_cast<int>(value);
}

std::vector<int> tabulated_block_sizes(const DeviceDescription& device, int own) {
  std::set<int> sizes{own};
  for (const int threads : {32, 64, 96, 128, 192, 256, 384, 512, 768, 1024}) {
    if (threads % device.warp_size == 0) sizes.insert(threads);
  }
  return {sizes.begin(), sizes.end()};
}

}  // namespace meshwave::cli
