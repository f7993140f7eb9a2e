// Ordinary inputs on which a solver easily gives a plausible wrong number. Each expected.json under
// tests/data/faults gives the right one and its source.

#include <cmath>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <meshwave/io/read_input.hpp>
#include <meshwave/run/verify.hpp>

#include "support/devices.hpp"
#include "support/runner.hpp"

namespace meshwave::detail {
namespace {

using testing::Contains;
using testing::HasSubstr;

nlohmann::json cases_in(const std::string& folder) {
  return nlohmann::json::parse(read_file(data_file("faults/" + folder + "/expected.json")));
}

Input case_input(const std::string& folder, const std::string& name, const std::string& device) {
  Input input = read_input(data_file("faults/" + folder + '/' + name + ".toml"));
  input.execution.device = device;
  input.draws_images = false;
  return input;
}

double error_of(double value, const nlohmann::json& expected) {
  return std::abs(value / expected.at("final").front().get<double>() - 1);
}

using Pitfalls = OnEachDevice;
MESHWAVE_TEST_ON_EACH_DEVICE(Pitfalls);

TEST_P(Pitfalls, GiveTheRightAnswerOrNameAShapeThatDoes) {
  const nlohmann::json cases = cases_in("equations");
  for (const auto& each : cases.items()) {
    SCOPED_TRACE(each.key());
    PdeRunner runner;
    runner.earlier = EarlierRun::overwrite;
    Input input = case_input("equations", each.key(), GetParam());
    RunReport report = runner.run(input);
    if (each.value().value("or_refused", "") == "mesh") {
      ASSERT_EQ(report.status, RunStatus::unresolved);
      EXPECT_TRUE(std::filesystem::exists(runner.out / "final.h5"));
      input.geometry.points = report.shape_needed;
      if (GetParam() == "check") input.execution.device = "cpu";
      report = runner.run(input);
    }
    EXPECT_EQ(report.status, RunStatus::done) << report.failure;
    EXPECT_LE(error_of(report.diagnostics.at(0), each.value()), each.value().at("rtol"));
  }
}

TEST(Pitfall, GetsNoWrongDigitFromVerify) {
  for (const std::string folder : {"equations", "verify"}) {
    const nlohmann::json cases = cases_in(folder);
    for (const auto& each : cases.items()) {
      if (each.key() == "noise_replayed") continue;
      Observer nobody;
      const ErrorEstimate estimate =
          verify_pde(case_input(folder, each.key(), "cpu"), nobody).estimates.at(0);
      // Some answers are known only this well: that of an iteration, and what a run nears by its
      // end.
      const double known_to = each.key() == "checkerboard" ? 1e-8 : 1e-11;
      if (estimate.digits == 0) continue;
      EXPECT_LE(error_of(estimate.evidence.value, each.value()),
                std::max(std::pow(10, -estimate.digits), known_to))
          << each.key();
    }
  }
}

TEST(Pitfall, HasItsCauseNamedByVerify) {
  const auto expect_cause = [](const char* name, ErrorEstimate::Limit limit, const char* words) {
    Observer nobody;
    const VerifyReport report = verify_pde(case_input("verify", name, "cpu"), nobody);
    EXPECT_EQ(report.estimates.at(0).limit, limit) << name;
    EXPECT_THAT(report.notes, Contains(HasSubstr(words))) << name;
  };
  expect_cause("sharp_region", ErrorEstimate::Limit::mesh, "sharp edge");
  expect_cause("not_periodic", ErrorEstimate::Limit::mesh, "not periodic");
  expect_cause("rounding_seeds", ErrorEstimate::Limit::rounding, "unstable state");
  expect_cause("single_offset", ErrorEstimate::Limit::rounding, "single precision");
}

}  // namespace
}  // namespace meshwave::detail
