// Holds the program to tests/data/promised, and that folder to having all that the program takes.

#include <regex>
#include <sstream>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include <meshwave/fields/formula/builtins.hpp>
#include <meshwave/io/input/document.hpp>
#include <meshwave/io/input/input.hpp>
#include <meshwave/io/input/scft_input.hpp>

#include "support/program.hpp"

namespace meshwave::detail {
namespace {

struct Promise {
  std::string command;
  std::vector<std::string> json_keys{};
};

std::vector<Promise> read_promises() {
  std::vector<Promise> promises;
  std::istringstream lines(read_file(data_file("promised/commands.txt")));
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line.starts_with('#')) continue;
    if (!line.starts_with(' ')) {
      promises.push_back({line});
      continue;
    }
    std::istringstream words(line);
    for (std::string key; words >> key;) promises.back().json_keys.push_back(key);
  }
  return promises;
}

/// The first group of each match.
std::set<std::string> matches_in(const std::string& text, const std::string& pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), {}};
}

/// All the promised lines that start with `command`.
std::string uses_of(const std::string& command) {
  std::string uses;
  for (const Promise& promise : read_promises()) {
    if ((promise.command + ' ').starts_with(command + ' ')) uses += promise.command + '\n';
  }
  return uses;
}

/// Whether any line with the same first word as `command` promises this key, or one within it.
bool is_promised(const std::string& command, const std::string& key) {
  const auto first_word = [](const std::string& line) { return line.substr(0, line.find(' ')); };
  for (const Promise& promise : read_promises()) {
    if (first_word(promise.command) != first_word(command)) continue;
    for (const std::string& promised : promise.json_keys) {
      if ((promised + '/').starts_with(key + '/')) return true;
    }
  }
  return false;
}

std::vector<std::string> promised_inputs() {
  std::vector<std::string> texts;
  for (const std::string& name : files_in(data_file("promised"))) {
    if (name.ends_with(".toml")) texts.push_back(read_file(data_file("promised/" + name)));
  }
  return texts;
}

/// Adds the dotted keys within `value`, with "*" for the names of fields and the like.
void add_keys(const Value& value, const schema::Key& section, const std::string& prefix,
              std::set<std::string>& keys) {
  for (const Value& child : value.children) {
    if (value.kind == Value::Kind::list) add_keys(child, section, prefix, keys);
    for (const schema::Key& key : section.type.keys) {
      if (value.kind != Value::Kind::table || (key.name != child.name && key.name != "*")) continue;
      keys.insert(prefix + std::string(key.name));
      add_keys(child, key, prefix + std::string(key.name) + '.', keys);
    }
  }
}

void expect_all_among(const schema::Key& section, const std::string& prefix,
                      const std::set<std::string>& used) {
  for (const schema::Key& key : section.type.keys) {
    if (!key.refusal.empty()) continue;
    EXPECT_TRUE(used.contains(prefix + std::string(key.name)))
        << "nothing promises " << prefix << key.name;
    if (key.type.form == schema::Form::value) continue;
    expect_all_among(key, prefix + std::string(key.name) + '.', used);
  }
}

TEST(Promises, EveryReleasedCommandStillWorks) {
  const ScratchFolder folder;
  std::filesystem::copy(data_file("promised"), folder.path());
  const std::vector<Promise> promises = read_promises();
  ASSERT_FALSE(promises.empty());
  for (const auto& [command, json_keys] : promises) {
    const Outcome outcome = run_program(command + " --json", folder);
    ASSERT_EQ(outcome.status, 0) << command << '\n' << outcome.err;
    const auto json = outcome.json();
    for (const std::string& key : json_keys) {
      EXPECT_TRUE(json.contains(nlohmann::ordered_json::json_pointer(key)))
          << command << " no longer gives " << key;
    }
    if (json_keys.empty()) continue;
    for (const auto& entry : json.items()) {
      EXPECT_TRUE(is_promised(command, '/' + entry.key()))
          << "nothing promises the key " << entry.key() << " of " << command;
    }
  }
}

TEST(Promises, CoverEveryCommandAndFlag) {
  const auto commands = matches_in(run_program("--help").out, R"(\n  ([a-z]+) +[A-Z])");
  ASSERT_TRUE(commands.contains("run"));
  for (const std::string& command : commands) {
    const std::string uses = uses_of(command);
    EXPECT_FALSE(uses.empty()) << "nothing promises " << command;
    const auto used = matches_in(uses + " -h --json", " (--?[a-z][a-z-]*)");
    const auto flags = matches_in(run_program(command + " --help").out, R"(\n +(--?[a-z-]+))");
    EXPECT_TRUE(flags.contains("--json"));
    for (const std::string& flag : flags) {
      EXPECT_TRUE(used.contains(flag)) << "nothing promises " << command << ' ' << flag;
    }
  }
}

TEST(Promises, CoverEveryInputKey) {
  std::set<std::string> for_equations{"scft"};
  std::set<std::string> for_scft = matches_in(uses_of("run"), "--set '(scft[a-z._]+)=");
  for (const std::string& text : promised_inputs()) {
    const Value root = parse_toml(text, "input");
    const bool is_scft = root.find("scft") != nullptr;
    add_keys(root, (is_scft ? scft_format() : pde_format()).root, "",
             is_scft ? for_scft : for_equations);
  }
  expect_all_among(pde_format().root, "", for_equations);
  expect_all_among(scft_format().root, "", for_scft);
}

TEST(Promises, CoverEveryFunctionOfFormulas) {
  std::set<std::string> used;
  for (const std::string& text : promised_inputs()) used.merge(matches_in(text, R"((\w+)\()"));
  for (const std::string& name : function_names()) {
    EXPECT_TRUE(used.contains(name)) << "nothing promises " << name << "()";
  }
}

}  // namespace
}  // namespace meshwave::detail
