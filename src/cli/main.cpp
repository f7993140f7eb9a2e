// The program: runs a command, and turns what it throws into a message and an exit status.

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <exception>
#include <new>
#include <tuple>

#include <meshwave/cli/command.hpp>
#include <meshwave/cli/console.hpp>
#include <meshwave/cli/job.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::cli {
namespace {

Commands all_commands() {
  Commands commands;
  for (const auto make : {
           make_run_command,
           make_explain_command,
           make_verify_command,
           make_example_command,
           make_pscf_command,
           make_devices_command,
           make_plan_command,
           make_occupancy_command,
       }) {
    commands.push_back(make());
  }
  return commands;
}

ExitStatus report_failure(ExitStatus status, std::string_view message, Format format) {
  fail_job(status, [&] {
    print_error_of_this_rank(message);
    if (format != Format::json) return;
    print_json({{"status", status == ExitStatus::bad_input ? "bad_input" : "failed"},
                {"error", std::string(message)}});
  });
  return status;
}

ExitStatus dispatch(const std::vector<std::string>& words) {
  // Known before parsing, so that a script gets its object even for a mistake in the arguments.
  const Format format = std::ranges::count(words, "--json") > 0 ? Format::json : Format::text;
  try {
    if (!join_job()) return ExitStatus::done;
    const Commands commands = all_commands();
    Command* command = parse_command_line(commands, words);
    return command != nullptr ? command->execute(format) : ExitStatus::done;
  } catch (const InputError& error) {
    return report_failure(ExitStatus::bad_input, error.what(), format);
  } catch (const std::bad_alloc&) {
    return report_failure(ExitStatus::failed, "out of memory. Use a smaller mesh.", format);
  } catch (const std::exception& error) {
    return report_failure(ExitStatus::failed, error.what(), format);
  }
}

}  // namespace
}  // namespace meshwave::cli

int main(int argc, char** argv) {
  using meshwave::cli::ExitStatus;
  if (!meshwave::cli::fill_standard_descriptors()) {
    std::perror("error: cannot open /dev/null");
    return static_cast<int>(ExitStatus::failed);
  }
  // A write past a limit on the size of files then fails with a message, as on a full disk.
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  ExitStatus status = meshwave::cli::dispatch({argv + 1, argv + argc});
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    meshwave::cli::print_error_of_this_rank("cannot write to standard output.");
    if (status == ExitStatus::done) status = ExitStatus::failed;
  }
  if (!meshwave::cli::leave_job()) {
    meshwave::cli::print_error("MPI could not be ended.");
    status = ExitStatus::failed;
  }
  return static_cast<int>(status);
}
