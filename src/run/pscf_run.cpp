#include <algorithm>
#include <filesystem>
#include <set>

#include <fmt/format.h>
#include <unistd.h>

#include <meshwave/io/pending_file.hpp>
#include <meshwave/io/text.hpp>
#include <meshwave/run/pscf_interpreter.hpp>
#include <meshwave/solvers/scft/scft_solver.hpp>

namespace meshwave::detail {
namespace {

namespace fs = std::filesystem;

bool writes_many_files(const PscfCommand& command) {
  return command.action == PscfAction::sweep || command.action == PscfAction::write_all_propagators;
}

/// The same for all spellings of a path, whether or not it exists.
std::string full_name(const std::string& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path), error);
  return error ? path : resolved.string();
}

/// So that a misspelt name late in a script is not found only after a long solve.
void require_inputs(const std::vector<PscfCommand>& commands) {
  std::set<std::string> written;
  std::vector<std::string> families;
  for (const PscfCommand& command : commands) {
    for (const std::string& input : command.inputs) {
      if (access(input.c_str(), R_OK) == 0) continue;
      const std::string cause = last_system_error();
      const std::string name = full_name(input);
      const auto begins_it = [&](const std::string& start) { return name.starts_with(start); };
      if (written.contains(name) || std::ranges::any_of(families, begins_it)) continue;
      throw InputError(fmt::format("{}: {} cannot read {}: {}. Check the path.", command.where,
                                   command.name, input, cause));
    }
    if (writes_many_files(command)) {
      families.push_back(full_name(command.output + "_"));
      families.back().pop_back();
    } else if (!command.output.empty()) {
      written.insert(full_name(command.output));
    }
  }
}

/// So that the fields of a solve that cannot fit are not read first.
void require_room_to_solve(const PscfJob& job, const MeshExecutor& executor, ChainMemory memory) {
  const auto has = [&](PscfAction action) {
    return std::ranges::count(job.commands, action, &PscfCommand::action) > 0;
  };
  const bool iterates = has(PscfAction::iterate) || has(PscfAction::sweep);
  if (!iterates && !has(PscfAction::compute)) return;
  const PscfParameters& given = job.parameters;
  SolveSize{given.mixture, given.mesh, given.group.value_or(SpaceGroup()),
            iterates ? given.iterator->options : IterationOptions{.history = 0}}
      .require_fit(executor, memory);
}

void prepare_output(const fs::path& file) {
  std::error_code error;
  if (fs::is_directory(file, error)) throw_cannot_write(file, "it is a folder");
  if (is_stream(file)) return;
  const fs::path folder = file.has_parent_path() ? file.parent_path() : ".";
  fs::create_directories(folder, error);
  if (error) throw_cannot_write(file, error.message());
  if (access(folder.c_str(), W_OK) != 0) throw_cannot_write(file, last_system_error());
  require_unprotected(file);
}

}  // namespace

PscfJob read_pscf_job(const std::string& parameter_file, const std::string& command_file,
                      int dimension, const FilePrefixes& prefixes) {
  PscfJob job{parse_parameters(read_text(parameter_file), parameter_file, dimension), {}, prefixes};
  job.commands = parse_commands(read_text(command_file), command_file, job.parameters, prefixes);
  require_inputs(job.commands);
  return job;
}

PscfReport run_pscf(const PscfJob& job, const MeshExecutor& executor, ChainMemory memory,
                    PscfObserver& observer) {
  if (executor.communicator().size() > 1) {
    throw InputError(
        "PSCF's files hold whole fields, so they cannot be run on several ranks. Run them in one "
        "process, or give the problem to meshwave run as a TOML input.");
  }
  require_room_to_solve(job, executor, memory);
  for (const PscfCommand& command : job.commands) {
    if (writes_many_files(command)) {
      prepare_output(command.output + "_");
    } else if (!command.output.empty()) {
      prepare_output(command.output);
    }
  }
  return PscfInterpreter(job, executor, memory, observer).run();
}

}  // namespace meshwave::detail
