#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <string>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "support/program.hpp"

// PSCF's own examples, which are not ours to ship. MESHWAVE_PSCF_CASES names a folder that has one
// folder for each, and PSCF's results in expected.json.

namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

void copy_writable(const fs::path& from, const fs::path& to) {
  for (const std::string& name : files_in(from)) write_file(to / name, read_file(from / name));
}

/// PSCF's stress is slightly off, so the truth lies between its tightest result and that with the
/// stress corrected.
void expect_between(double found, const Json& expected, const std::string& key, double absolute,
                    double relative) {
  const auto bound = [&](const char* variant) -> double {
    return expected.value(variant, expected).at(Json::json_pointer(key));
  };
  const auto [low, high] = std::minmax({bound("tight"), bound("exact_stress")});
  const double margin = absolute + relative * std::abs(low);
  EXPECT_GE(found, low - margin) << key;
  EXPECT_LE(found, high + margin) << key;
}

void expect_state(const Json& found, const Json& expected, double tolerance) {
  expect_between(found.at("free_energy"), expected, "/fHelmholtz", tolerance, 0);
  ASSERT_EQ(found.at("cell").size(), expected.at("cell").size());
  for (std::size_t i = 0; i < expected.at("cell").size(); ++i) {
    expect_between(found.at("cell").at(i), expected, fmt::format("/cell/{}", i), 0, 5e-5);
  }
}

void expect_case(const fs::path& source, const Json& expected) {
  const ScratchFolder folder;
  copy_writable(source, folder.path());
  const Outcome outcome = run_program(
      fmt::format("pscf -d {} -p param -c command --json", expected.at("dim").get<int>()), folder);
  ASSERT_EQ(outcome.status, 0) << outcome.err;

  const bool is_film = source.filename().string().starts_with("films");
  const double tolerance =
      std::max(10 * expected.at("epsilon").get<double>(), is_film ? 1e-6 : 1e-7);
  const Json found = outcome.json();
  expect_state(found, expected, tolerance);
  for (const Json& state : expected.value("states", Json::array())) {
    SCOPED_TRACE("s = " + state.at("s").dump());
    const Json& states = found.at("states");
    const auto same = std::ranges::find_if(states, [&](const Json& each) {
      return std::abs(each.at("s").get<double>() - state.at("s").get<double>()) < 1e-9;
    });
    ASSERT_NE(same, states.end());
    expect_state(*same, state, tolerance);
  }
}

TEST(PscfCases, RunUnchangedAndAgreeWithPscf) {
  const char* const folder = std::getenv("MESHWAVE_PSCF_CASES");
  if (folder == nullptr) GTEST_SKIP() << "MESHWAVE_PSCF_CASES names no folder of PSCF's examples.";
  const Json cases = Json::parse(read_file(fs::path(folder) / "expected.json"));
  ASSERT_FALSE(cases.empty());
  for (const auto& entry : cases.items()) {
    SCOPED_TRACE(entry.key());
    expect_case(fs::path(folder) / entry.key(), entry.value());
  }
}

}  // namespace
