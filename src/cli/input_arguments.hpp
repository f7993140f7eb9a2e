#pragma once

#include <optional>
#include <string>
#include <vector>

#include <meshwave/cli/command.hpp>
#include <meshwave/io/document.hpp>

namespace meshwave::cli {

/// The arguments of every command that reads an input file.
class InputArguments {
 public:
  std::vector<Argument> declare();

  /// The file, with --set applied, and then --device, --threads and --block.
  /// @throws InputError
  detail::Document read() const;

 private:
  std::optional<std::string> file_;
  std::vector<std::string> assignments_;
  std::optional<std::string> device_;
  std::optional<std::string> threads_;
  std::optional<std::string> block_;
};

}  // namespace meshwave::cli
