// The processes that a launcher has started to work together, or else this one alone.

#pragma once

#include <functional>

#include <meshwave/cli/command.hpp>
#include <meshwave/mesh/communicator.hpp>

namespace meshwave::cli {

/// Starts MPI, if this process is one of several. All ranks but the first lose standard output.
/// False if the process is to end at once, and leave it to the first to say why.
/// @throws InputError if this build cannot join the others.
bool join_job();

const Communicator& job_ranks();
/// Only the first rank prints.
inline bool is_first_rank() { return job_ranks().rank() == 0; }

/// Called by each rank that has failed. One of them gets to `report`. If some have not failed,
/// they would wait for ever, so this ends the whole job with `status`, and does not return.
void fail_job(ExitStatus status, const std::function<void()>& report);

/// Ends MPI, if it was started. False if that fails.
bool leave_job();

}  // namespace meshwave::cli
