// The ranks that share a mesh, with or without MPI.

#pragma once

#include <memory>

namespace meshwave {

class Communicator;

namespace detail {
class Transport;
Communicator communicator_over(std::shared_ptr<const Transport> transport);
/// Null for a process alone.
const Transport* transport_of(const Communicator& ranks);
}  // namespace detail

/// The processes, or *ranks*, that share a mesh. A cheap handle.
///
/// make_communicator, in <meshwave/mesh/mpi.hpp>, makes one from an MPI communicator.
class Communicator {
 public:
  /// This process alone. It needs no MPI.
  Communicator() = default;

  int rank() const { return rank_; }  ///< This process's number, from 0
  int size() const { return size_; }  ///< How many processes there are

  /// Whether both are copies of one communicator.
  friend bool operator==(const Communicator&, const Communicator&) = default;

 private:
  friend Communicator detail::communicator_over(std::shared_ptr<const detail::Transport>);
  friend const detail::Transport* detail::transport_of(const Communicator&);

  std::shared_ptr<const detail::Transport> transport_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace meshwave
