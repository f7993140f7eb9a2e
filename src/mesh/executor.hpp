#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <meshwave/mesh/box.hpp>
#include <meshwave/mesh/launch/launch_options.hpp>
#include <meshwave/mesh/launch/launch_plan.hpp>

namespace meshwave {

enum class BackendKind { cpu, cuda, check };

/// One device that this program could use, or the reason why it cannot.
struct DeviceInfo {
  BackendKind kind = BackendKind::cpu;
  /// What MeshExecutor takes: "cpu", "cuda:0" or "check".
  std::string name;
  /// The model, threads and instruction set, or why the device is not usable.
  std::string description;
  bool usable = true;
  std::size_t memory_bytes = 0;
};

/// The CPU, each GPU (or one unusable "cuda" entry that says why there is none), and `check`.
std::vector<DeviceInfo> list_devices();

struct ExecutorOptions {
  /// CPU threads; 0 for as many as OpenMP offers.
  int threads = 0;
  /// Applies to every launch that does not say otherwise.
  LaunchOptions launch{};
};

/// What an executor has been asked to do so far.
struct ExecutorCounts {
  std::int64_t launches = 0;
  std::int64_t transforms = 0;
  std::int64_t copies = 0;
  std::int64_t waits = 0;
  std::int64_t allocations = 0;
};

/// A kernel's name and its plan.
struct NamedPlan {
  std::string kernel;
  LaunchPlan plan;
};

class MeshExecutor {
 public:
  /// `device` is "auto", "cpu", "cuda", "cuda:N" or "check".
  /// @throws InputError for any other name; DeviceError if the device named is not usable;
  ///         LaunchError if the device can run no block of `options.launch.block`.
  explicit MeshExecutor(std::string_view device = "auto", const ExecutorOptions& options = {});

  const DeviceInfo& device() const;
  int threads() const;
  void wait() const;
  ExecutorCounts counts() const;
  /// Warnings about the launches planned so far, each once.
  std::vector<std::string> warnings() const;

  friend bool operator==(const MeshExecutor&, const MeshExecutor&) = default;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace meshwave
