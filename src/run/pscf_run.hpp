// Runs the commands of PSCF's input files.

#pragma once

#include <string>
#include <vector>

#include <meshwave/io/pscf/command_file.hpp>
#include <meshwave/mesh/support/record.hpp>
#include <meshwave/run/observer.hpp>

namespace meshwave::detail {

/// A parameter file and a command file, both checked.
struct PscfJob {
  PscfParameters parameters;
  std::vector<PscfCommand> commands;
  FilePrefixes prefixes;
};

/// Changes nothing on disk.
/// @throws InputError, also if a command would read a file that nothing has made.
PscfJob read_pscf_job(const std::string& parameter_file, const std::string& command_file,
                      int dimension, const FilePrefixes& prefixes);

/// Makes the output folders, runs the commands, and gives what `meshwave pscf --json` prints. It
/// asks whether to stop after each iteration, and before each command that does more than write.
/// Before it throws, it saves any w field that has been iterated and not written, and warns where.
/// @throws InputError for a bad field file; BlowUp; DeviceError; IoError.
Record run_pscf(const PscfJob& job, const MeshExecutor& executor, ChainMemory memory,
                Observer& observer);

}  // namespace meshwave::detail
