#pragma once

#include <optional>
#include <string>
#include <vector>

#include <meshwave/cli/command.hpp>
#include <meshwave/cli/job.hpp>
#include <meshwave/io/input/document.hpp>

namespace meshwave::cli {

/// The arguments of every command that reads an input file.
class InputArguments {
 public:
  std::vector<Argument> declare();

  /// The file, with --set applied, and then --device, --threads and --block. Collective: only the
  /// first rank reads it.
  /// @throws InputError
  detail::Document read() const;

 private:
  std::optional<std::string> file_;
  std::vector<std::string> assignments_;
  std::optional<std::string> device_;
  std::optional<std::string> threads_;
  std::optional<std::string> block_;
};

/// An input of either kind, to be run by all ranks of the job.
template <class Input>
Input on_job_ranks(Input input) {
  input.execution.options.communicator = job_ranks();
  return input;
}

}  // namespace meshwave::cli
