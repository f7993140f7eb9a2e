// The program's commands, and the parsing of their arguments.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace meshwave::cli {

enum class ExitStatus { done = 0, failed = 1, bad_input = 2, stopped = 3 };

/// An argument of a command, and the variable that receives it.
struct Argument {
  /// A bool makes a flag, and a vector an option that may be repeated.
  using Target = std::variant<bool*, std::optional<std::string>*, std::optional<std::int64_t>*,
                              std::vector<std::string>*>;

  /// "--out" for an option, "FILE" for a positional argument.
  std::string name;
  /// What the help calls an option's value, as in "DIR".
  std::string value_name;
  std::string help;
  Target target;
  bool required = false;
};

enum class Format { text, json };

/// One command of the program. Every command takes --json besides its own arguments.
///
/// To add one, write its class and its factory, declare the factory below, and list
/// it in main.cpp. Arguments are plain data so that only one file has to compile CLI11.
class Command {
 public:
  virtual ~Command() = default;

  virtual std::string name() const = 0;
  virtual std::string summary() const = 0;
  virtual std::vector<Argument> arguments() = 0;
  /// Called once the arguments have their values. What it throws is reported by main.
  virtual ExitStatus execute(Format format) = 0;
};

using Commands = std::vector<std::unique_ptr<Command>>;

std::unique_ptr<Command> make_run_command();
std::unique_ptr<Command> make_explain_command();
std::unique_ptr<Command> make_verify_command();
std::unique_ptr<Command> make_example_command();
std::unique_ptr<Command> make_pscf_command();
std::unique_ptr<Command> make_devices_command();
std::unique_ptr<Command> make_plan_command();
std::unique_ptr<Command> make_occupancy_command();

/// Finds the command that `words` name, and gives its arguments their values.
/// Returns null once it has printed the help or the version, if they ask for that.
/// @throws InputError
Command* parse_command_line(const Commands& commands, const std::vector<std::string>& words);

}  // namespace meshwave::cli
