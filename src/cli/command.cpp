// Parses the command line. No other file includes CLI11.

#include <algorithm>
#include <charconv>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <meshwave/cli/command.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/support/text.hpp>

namespace meshwave::cli {
namespace {

std::int64_t parse_whole_number(const std::string& option, const std::string& text) {
  std::int64_t number = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end) {
    throw InputError(fmt::format("{}: expected a whole number, but found \"{}\".", option, text));
  }
  return number;
}

/// Declares an argument to CLI11, according to the type of its target.
struct Declare {
  CLI::App& app;
  const Argument& argument;

  CLI::Option* operator()(bool* flag) const {
    return app.add_flag(argument.name, *flag, argument.help);
  }
  CLI::Option* operator()(std::optional<std::string>* text) const {
    return single([text](const std::string& value) { *text = value; });
  }
  CLI::Option* operator()(std::optional<std::int64_t>* number) const {
    return single([number, name = argument.name](const std::string& value) {
      *number = parse_whole_number(name, value);
    });
  }
  CLI::Option* operator()(std::vector<std::string>* list) const {
    return app.add_option(argument.name, *list, argument.help)->allow_extra_args(false);
  }

  /// The last value wins, so that a script's defaults can be overridden.
  CLI::Option* single(const std::function<void(const std::string&)>& store) const {
    CLI::Option* option = app.add_option(argument.name)->description(argument.help)->each(store);
    return option->get_positional() ? option : option->take_last();
  }
};

void print_overview(const Commands& commands) {
  fmt::print("meshwave solves partial differential equations on structured grids.\n\n");
  fmt::print("Usage: meshwave COMMAND [ARGUMENTS]\n\n");
  for (const auto& command : commands) {
    fmt::print("  {:<11}{}\n", command->name(), command->summary());
  }
  fmt::print(
      "\nmeshwave COMMAND --help lists a command's arguments, and meshwave --version gives the "
      "version.\nTo begin:\n\n"
      "  meshwave example cahn_hilliard > quench.toml\n"
      "  meshwave run quench.toml\n");
}

Command& find_command(const Commands& commands, const std::string& word) {
  std::vector<std::string> names;
  for (const auto& command : commands) {
    if (command->name() == word) return *command;
    names.push_back(command->name());
  }
  const std::string suggestion = word.ends_with(".toml")
                                     ? fmt::format(" Did you mean \"meshwave run {}\"?", word)
                                     : detail::did_you_mean(word, names);
  throw InputError(fmt::format("unknown command \"{}\".{} The commands are {}.", word, suggestion,
                               fmt::join(names, ", ")));
}

[[noreturn]] void refuse_extra(const CLI::App& app, const std::string& word) {
  std::vector<std::string> options;
  for (const CLI::Option* option : app.get_options()) {
    if (!option->get_positional()) options.push_back(option->get_name());
  }
  const std::string name = word.substr(0, word.find('='));
  const bool is_option = word.starts_with('-');
  throw InputError(fmt::format("{} \"{}\".{} See {} --help.",
                               is_option ? "unknown option" : "unexpected argument", word,
                               is_option      ? detail::did_you_mean(name, options)
                               : name != word ? " Each KEY=VALUE needs a --set of its own."
                                              : "",
                               app.get_name()));
}

/// False if the words ask for the help, which is then printed.
bool parse_arguments(Command& command, std::vector<std::string> words) {
  CLI::App app(command.summary(), "meshwave " + command.name());
  app.allow_extras();
  for (const Argument& argument : command.arguments()) {
    std::visit(Declare{app, argument}, argument.target)
        ->type_name(argument.value_name)
        ->required(argument.required);
  }
  app.add_flag("--json")->description("Print one JSON object on standard output");

  std::ranges::reverse(words);  // as CLI11 takes them
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", app.help());
    return false;
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}. See {} --help.", error.what(), app.get_name()));
  }
  for (const std::string& extra : app.remaining()) {
    if (extra != "--") refuse_extra(app, extra);
  }
  return true;
}

}  // namespace

Command* parse_command_line(const Commands& commands, const std::vector<std::string>& words) {
  if (words.empty()) throw InputError("a command is missing. See meshwave --help.");
  const std::string& first = words.front();
  if (first == "--help" || first == "-h" || first == "help") {
    print_overview(commands);
    return nullptr;
  }
  if (first == "--version") {
    fmt::print("meshwave {} ({} CUDA)\n", MESHWAVE_VERSION, MESHWAVE_HAS_CUDA ? "with" : "without");
    return nullptr;
  }
  Command& command = find_command(commands, first);
  return parse_arguments(command, {words.begin() + 1, words.end()}) ? &command : nullptr;
}

}  // namespace meshwave::cli
