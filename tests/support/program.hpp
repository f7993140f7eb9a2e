#pragma once

#include <cstdlib>
#include <string>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <sys/wait.h>

#include "support/files.hpp"

/// What a run of build/meshwave came to.
struct Outcome {
  /// As a shell reports it: the exit status, or 128 plus the number of a fatal signal.
  int status = 0;
  std::string out;
  std::string err;

  /// Throws unless standard output is one JSON value and nothing else.
  nlohmann::ordered_json json() const { return nlohmann::ordered_json::parse(out); }
};

/// Runs the program in `folder` through a shell, which first runs the commands in `before`.
inline Outcome run_program(const std::string& arguments, const ScratchFolder& folder = {},
                           const std::string& before = "") {
  const ScratchFolder streams;
  const std::string command =
      fmt::format("cd '{}' || exit 99; {}\n'{}' >'{}' 2>'{}' {}", folder.path().string(), before,
                  (build_folder() / "meshwave").string(), (streams / "out").string(),
                  (streams / "err").string(), arguments);
  const int result = std::system(command.c_str());
  return {WIFEXITED(result) ? WEXITSTATUS(result) : 128 + WTERMSIG(result),
          read_file(streams / "out"), read_file(streams / "err")};
}
