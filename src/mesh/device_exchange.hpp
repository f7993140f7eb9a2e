// Messages between ranks whose data is on a device.

#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <meshwave/mesh/collectives.hpp>
#include <meshwave/mesh/executor.hpp>

namespace meshwave::detail {

/// Exchanges messages that lie in a device's memory: directly if MPI can reach that, and otherwise
/// through the host. Keep it, as its buffers grow only once.
class DeviceExchange {
 public:
  explicit DeviceExchange(MeshExecutor executor);

  /// As Transport::exchange, in order with the executor's other work. A rank may send to itself.
  void run(std::span<const Message> sends, std::span<const Message> receives);

 private:
  /// Messages to or from other ranks, as MPI is to see them.
  struct Side {
    std::vector<Message> on_device;
    std::vector<Message> on_host;
    std::vector<std::byte> buffer;
    void lay_out_on_host();
  };

  void copy_to_self(std::span<const Message> sends, std::span<const Message> receives);
  void run_through_host();

  MeshExecutor executor_;
  bool is_direct_;
  Side out_;
  Side in_;
};

}  // namespace meshwave::detail
