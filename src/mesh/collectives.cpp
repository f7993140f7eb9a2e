// Gathers, sums and shared failures among ranks.

#include <algorithm>
#include <cstring>
#include <exception>
#include <new>
#include <utility>

#include <meshwave/mesh/collectives.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave {

Communicator detail::communicator_over(std::shared_ptr<const Transport> transport) {
  Communicator ranks;
  ranks.rank_ = transport->place().rank;
  ranks.size_ = transport->place().size;
  ranks.transport_ = std::move(transport);
  return ranks;
}

const detail::Transport* detail::transport_of(const Communicator& ranks) {
  return ranks.transport_.get();
}

namespace detail {
namespace {

/// Numbers the kinds of error from 1, so that one can be thrown again on another rank.
template <class... Kinds>
struct ErrorKinds {
  /// The first that fits, or else the last.
  static int number_of(const std::exception& error) {
    int number = 0;
    (void)((++number, dynamic_cast<const Kinds*>(&error) != nullptr) || ...);
    return number;
  }
  static void throw_as(int number, const std::string& message) {
    ((--number == 0 ? throw Kinds(message) : void()), ...);
  }
};

using AllErrorKinds = ErrorKinds<LaunchError, MeshMismatch, InputError, KernelFault, OutOfMemory,
                                 DeviceError, BlowUp, IoError, Error>;

}  // namespace

void exchange(const Communicator& ranks, std::span<const Message> sends,
              std::span<const Message> receives) {
  if (ranks.size() > 1) return detail::transport_of(ranks)->exchange(sends, receives);
  for (std::size_t i = 0; i < sends.size(); ++i) {
    if (sends[i].bytes > 0) std::memcpy(receives[i].data, sends[i].data, sends[i].bytes);
  }
}

void sum_over_ranks(const Communicator& ranks, std::span<double> values) {
  if (ranks.size() == 1) return;
  std::vector<double> all(values.size() * ranks.size());
  detail::transport_of(ranks)->all_gather(values.data(), all.data(), values.size_bytes());
  std::ranges::fill(values, 0);
  for (std::size_t i = 0; i < all.size(); ++i) values[i % values.size()] += all[i];
}

bool on_any_rank(const Communicator& ranks, bool holds) {
  return ranks.size() == 1 ? holds : std::ranges::max(all_gather<char>(ranks, holds ? 1 : 0)) != 0;
}

void together(const Communicator& ranks, const std::function<void()>& work) {
  if (ranks.size() == 1) return work();
  int kind = 0;
  std::string message;
  try {
    work();
  } catch (const std::bad_alloc&) {
    message = "out of memory. Use a smaller mesh, or more nodes.";
    kind = AllErrorKinds::number_of(OutOfMemory(message));
  } catch (const std::exception& error) {
    message = error.what();
    kind = AllErrorKinds::number_of(error);
  }
  const std::vector<int> kinds = all_gather(ranks, kind);
  const auto first = std::ranges::find_if(kinds, [](int each) { return each != 0; });
  if (first == kinds.end()) return;
  broadcast(ranks, message, static_cast<int>(first - kinds.begin()));
  AllErrorKinds::throw_as(*first, message);
}

void on_first_rank(const Communicator& ranks, const std::function<void()>& work) {
  together(ranks, [&] {
    if (ranks.rank() == 0) work();
  });
}

}  // namespace detail
}  // namespace meshwave
