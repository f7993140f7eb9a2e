// The command example, which prints the inputs that the program carries.

#include <algorithm>
#include <string_view>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <meshwave/cli/command.hpp>
#include <meshwave/cli/console.hpp>
#include <meshwave/io/text.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/support/text.hpp>

namespace meshwave::cli {
namespace {

struct Example {
  std::string_view name;
  std::string_view text;

  /// The comment on the first line.
  std::string_view title() const { return detail::trimmed(text.substr(1, text.find('\n'))); }
  Record record() const { return {{"name", std::string(name)}, {"title", std::string(title())}}; }
};

constexpr Example examples[] = {
#include "examples.inc"  // made from examples/*.toml by CMakeLists.txt
};

const Example& find_example(const std::string& typed) {
  std::string name = detail::lower_case(typed);
  std::ranges::replace(name, '-', '_');
  std::vector<std::string> names;
  for (const Example& example : examples) {
    if (example.name == name) return example;
    names.emplace_back(example.name);
  }
  throw InputError(fmt::format("there is no example \"{}\".{} The examples are {}.", typed,
                               detail::did_you_mean(name, names), fmt::join(names, ", ")));
}

void list_examples(Format format) {
  std::vector<Record> list;
  for (const Example& example : examples) {
    list.push_back(example.record());
    if (format == Format::text) fmt::print("{:<23}{}\n", example.name, example.title());
  }
  if (format == Format::json) print_json({{"examples", list}});
}

class ExampleCommand : public Command {
 public:
  std::string name() const override { return "example"; }
  std::string summary() const override { return "List the built-in examples, or print one"; }
  std::vector<Argument> arguments() override {
    return {{"NAME", "", "The example to print", &example_}};
  }

  ExitStatus execute(Format format) override {
    if (!example_) {
      list_examples(format);
    } else if (const Example& example = find_example(*example_); format == Format::json) {
      Record record = example.record();
      record.set("input", std::string(example.text));
      print_json(record);
    } else {
      fmt::print("{}", example.text);
    }
    return ExitStatus::done;
  }

 private:
  std::optional<std::string> example_;
};

}  // namespace

std::unique_ptr<Command> make_example_command() { return std::make_unique<ExampleCommand>(); }

}  // namespace meshwave::cli
