// From an MPI communicator to meshwave's.

#pragma once

// Opt-in: this header needs MPI, and a meshwave that was built with the same one.

#include <mpi.h>

#include <meshwave/mesh/communicator.hpp>

namespace meshwave {

/// The ranks of your communicator, for ExecutorOptions. Collective.
///
/// meshwave works on a duplicate, so its messages never meet yours, and it neither initialises nor
/// finalises MPI. It calls MPI only from the threads that call it.
/// @throws InputError unless MPI is running and `communicator` is an intracommunicator.
Communicator make_communicator(MPI_Comm communicator);

namespace detail {

/// The duplicate, or MPI_COMM_SELF for a process alone.
MPI_Comm mpi_handle(const Communicator& communicator);
/// @throws Error, naming the call, unless `code` is MPI_SUCCESS.
void check_mpi(int code, const char* call);

}  // namespace detail
}  // namespace meshwave
