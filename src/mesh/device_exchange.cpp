// Sends a device's memory directly, or by way of the host.

#include <algorithm>
#include <functional>
#include <utility>

#include <meshwave/mesh/backends/check_backend.hpp>
#include <meshwave/mesh/backends/cuda_devices.hpp>
#include <meshwave/mesh/device_exchange.hpp>

namespace meshwave::detail {
namespace {

void exchange_directly(const MeshExecutor& executor, std::span<const Message> sends,
                       std::span<const Message> receives) {
  executor.wait();  // MPI knows nothing of streams
  const auto send = [&] { exchange(executor.communicator(), sends, receives); };
  const Backend& backend = backend_of(executor);
  if (backend.info().kind == BackendKind::cpu) return send();
  // MPI copies a GPU's memory in the calling thread's context.
  if (backend.info().kind == BackendKind::cuda) return with_gpu_current(backend, std::cref(send));

  const auto& check = dynamic_cast<const CheckBackend&>(backend);
  const auto opening = CheckBackend::open_memory();
  for (const Message& out : sends) check.use("a message", out.data, out.bytes, false);
  for (const Message& in : receives) check.use("a message", in.data, in.bytes, true);
  send();
}

}  // namespace

DeviceExchange::DeviceExchange(MeshExecutor executor)
    : executor_(std::move(executor)),
      is_direct_(runs_on_cpu(executor_) || executor_.communicator().size() == 1 ||
                 detail::transport_of(executor_.communicator())->takes_gpu_memory()) {}

void DeviceExchange::run(std::span<const Message> sends, std::span<const Message> receives) {
  copy_to_self(sends, receives);
  const auto keep_others = [&](std::span<const Message> all, Side& side) {
    side.on_device.clear();
    for (const Message& message : all) {
      if (message.peer != executor_.communicator().rank() && message.bytes > 0)
        side.on_device.push_back(message);
    }
  };
  keep_others(sends, out_);
  keep_others(receives, in_);
  if (out_.on_device.empty() && in_.on_device.empty()) return;
  if (!is_direct_) return run_through_host();
  exchange_directly(executor_, out_.on_device, in_.on_device);
}

void DeviceExchange::copy_to_self(std::span<const Message> sends,
                                  std::span<const Message> receives) {
  const int self = executor_.communicator().rank();
  auto in = receives.begin();
  for (const Message& out : sends) {
    if (out.peer != self) continue;
    in = std::ranges::find(in, receives.end(), self, &Message::peer);
    if (out.bytes > 0)
      backend_of(executor_).copy(in->data, out.data, out.bytes, CopyDirection::within_device);
    ++in;
  }
}

void DeviceExchange::Side::lay_out_on_host() {
  std::size_t bytes = 0;
  for (const Message& message : on_device) bytes += message.bytes;
  buffer.resize(std::max(bytes, buffer.size()));
  on_host = on_device;
  std::byte* next = buffer.data();
  for (Message& message : on_host) message.data = std::exchange(next, next + message.bytes);
}

void DeviceExchange::run_through_host() {
  Backend& backend = backend_of(executor_);
  out_.lay_out_on_host();
  in_.lay_out_on_host();
  for (std::size_t i = 0; i < out_.on_host.size(); ++i)
    backend.copy(out_.on_host[i].data, out_.on_device[i].data, out_.on_host[i].bytes,
                 CopyDirection::to_host);
  executor_.wait();
  exchange(executor_.communicator(), out_.on_host, in_.on_host);
  for (std::size_t i = 0; i < in_.on_host.size(); ++i)
    backend.copy(in_.on_device[i].data, in_.on_host[i].data, in_.on_host[i].bytes,
                 CopyDirection::to_device);
  executor_.wait();
}

}  // namespace meshwave::detail
