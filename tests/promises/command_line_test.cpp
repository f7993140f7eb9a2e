// Holds the program to tests/data/promised: released commands work, and give their JSON keys.

#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#include <gtest/gtest.h>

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
  }
}

}  // namespace
}  // namespace meshwave::detail
