// scft.phases and [scft.boundary], through the command line.

#include <cmath>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/files.hpp"
#include "support/program.hpp"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;

class Comparison : public testing::Test {
 protected:
  Comparison() {
    write_file(folder / "melt.toml", R"toml(parameters = {chiN = 20, f = 0.5}
      [scft]
      phases = ["lamellar", "hexagonal"]
      monomers = {A = 1, B = 1}
      chi = [["A", "B", "chiN"]]
      polymers = [{blocks = [["A", "f"], ["B", "1 - f"]]}])toml");
  }
  Outcome run(const std::string& arguments, const std::string& mode = "--overwrite") const {
    return run_program("run melt.toml --json --device cpu " + mode + " " + arguments, folder);
  }
  static std::string between(const std::string& phases, const std::string& parameter, double low,
                             double high) {
    return fmt::format(
        R"( --set 'scft.phases=[{}]' --set 'scft.boundary={{parameter="{}", range=[{}, {}]}}')",
        phases, parameter, low, high);
  }

  ScratchFolder folder;
};

TEST_F(Comparison, RanksPhasesAndListsThoseThatAreLost) {
  const auto report =
      run(R"(--set parameters.f=0.213 --set 'scft.phases=["lamellar", "bcc"]')").json();
  EXPECT_EQ(report.at("stable"), "bcc");
  const auto& phases = report.at("phases");
  EXPECT_EQ(phases.at(1).at("phase"), "disordered");
  EXPECT_NEAR(phases.at(1).at("free_energy"), 20 * 0.213 * 0.787 - 1, 1e-9);
  EXPECT_EQ(phases.at(2).at("status"), "collapsed");
  EXPECT_THAT(files_in(folder / "melt.out"),
              IsSupersetOf({"bcc.h5", "final.h5", "phases.csv", "images/phases.png"}));
}

TEST_F(Comparison, FindsTheBoundariesOfADiblockToTheirErrors) {
  // The references are good to 1e-4.
  const auto expect_at = [&](const std::string& arguments, double value) {
    const auto boundary = run(arguments).json().at("boundary");
    EXPECT_NEAR(boundary.at("value"), value, boundary.at("error").get<double>() + 1e-4);
    EXPECT_LT(boundary.at("error"), 4e-4);
  };
  expect_at(between(R"("hexagonal", "bcc")", "f", 0.22, 0.27), 0.2435);
  expect_at(between(R"("hexagonal", "bcc")", "f", 0.73, 0.78), 1 - 0.2435);
  const std::string quickly =
      " --set scft.accuracy=3e-4 --set scft.tolerance=1e-6 --set scft.ds=0.02";
  expect_at(between(R"("lamellar", "gyroid")", "f", 0.36, 0.39) + quickly, 0.3745);
  expect_at(between(R"("gyroid", "hexagonal")", "f", 0.32, 0.35) + quickly, 0.3378);
}

TEST_F(Comparison, FindsAContinuousTransition) {
  for (const auto& [low, high] : {std::pair{8, 14}, {10, 11}, {10, 12}}) {
    const auto boundary = run(between(R"("lamellar")", "chiN", low, high)).json().at("boundary");
    EXPECT_EQ(boundary.at("below"), "disordered");
    // The spinodal, by the random-phase approximation.
    EXPECT_NEAR(boundary.at("value"), 10.49487, boundary.at("error").get<double>());
    EXPECT_LT(boundary.at("error"), 0.02);
  }
}

TEST_F(Comparison, MissesNoPhaseBesideTheDisorderedState) {
  // Off symmetry, cylinders come before lamellae.
  const auto above = [&](const std::string& phases) {
    std::vector<std::string> names;
    const auto report = run("--set parameters.f=0.45" + between(phases, "chiN", 10, 20)).json();
    for (const auto& each : report.at("boundaries")) names.push_back(each.at("above"));
    return names;
  };
  EXPECT_THAT(above(R"("lamellar", "hexagonal", "disordered")"),
              ElementsAre("hexagonal", "lamellar"));
  EXPECT_THAT(above(R"("lamellar", "hexagonal")"), ElementsAre("lamellar"));
}

TEST_F(Comparison, WithAMuTheHighestPressureWins) {
  const auto phases =
      run(R"(--set 'scft.polymers=[{blocks=[["A","f"],["B","1 - f"]], mu=4}, {blocks=[["A",1]], mu=0}]')")
          .json()
          .at("phases");
  EXPECT_EQ(phases.at(0).at("phase"), "lamellar");
  for (const int i : {0, 1})
    EXPECT_GT(phases.at(i).at("pressure"), phases.at(i + 1).at("pressure"));
}

TEST_F(Comparison, TracesBoundariesAlongASweepAndResumes) {
  const std::string study = between(R"("lamellar", "hexagonal")", "f", 0.3, 0.7) +
                            " --set 'scft.sweep={to={chiN=14}, steps=3}'";
  const auto whole = run(study).json().at("boundaries");
  ASSERT_EQ(whole.size(), 8U);
  // A diblock's diagram is symmetric.
  for (std::size_t i = 0; i < 8; i += 2) {
    EXPECT_EQ(whole[i].at("below"), "hexagonal");
    EXPECT_NEAR(whole[i].at("value").get<double>() + whole[i + 1].at("value").get<double>(), 1,
                2 * whole[i].at("error").get<double>() + 1e-5);
  }
  EXPECT_THAT(read_file(folder / "melt.out/boundaries.csv"),
              testing::StartsWith(
                  "state,chiN,hexagonal/lamellar,hexagonal/lamellar_error,lamellar/hexagonal,"));
  EXPECT_THAT(files_in(folder / "melt.out/images"), ElementsAre("boundaries.png", "phases.png"));

  const auto resumed = run(study, "--resume").json().at("boundaries");
  ASSERT_EQ(resumed.size(), 8U);
  EXPECT_EQ(resumed[5], whole[5]);
  EXPECT_NEAR(resumed[7].at("value"), whole[7].at("value"), 1e-4);
  EXPECT_EQ(run(study + " --set checkpoint.wall_limit=0.001s").status, 3);
}

TEST_F(Comparison, SaysWhyItHasNoAnswer) {
  const auto expect = [&](const std::string& arguments, int status, const std::string& words) {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, status) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(words));
  };
  expect(between(R"("lamellar", "hexagonal")", "f", 0.42, 0.5), 1, "lamellar is the lowest");
  expect(R"(--set scft.phases=lamellar --set parameters.chiN=8 --set 'scft.polymers=[)"
         R"({blocks=[["A",0.5],["B",0.5]], phi=0.1}, {blocks=[["A",1]], phi=0.45}, )"
         R"({blocks=[["B",1]], phi=0.45}]')",
         1, "separates in bulk");
  expect("--set scft.max_iterations=3", 1, "has not converged");
  expect(between(R"("lamellar", "hexagonal")", "F", 0.3, 0.4), 2, "Did you mean \"f\"");
  expect(between(R"("lamellar", "hexagonal")", "f", 0.3, 1.4), 2,
         "leads to an input that is wrong");
  expect(between(R"("lamellar", "lamellar")", "f", 0.3, 0.4), 2, "listed twice");
  expect("--set scft.cell=2", 2, "cannot go with scft.phases");
}

TEST_F(Comparison, TheExampleFindsEachWindowOfTheWeakDiblock) {
  run_program("example phase_diagram > melt.toml", folder);
  const auto report = run("--set 'scft.sweep={to={chiN=12.5}, steps=1}'").json();
  std::vector<std::string> order;
  for (const auto& each : report.at("boundaries")) {
    if (each.at("parameters").at("chiN") == 12.5) order.push_back(each.at("above"));
  }
  EXPECT_THAT(order, ElementsAre("bcc", "hexagonal", "gyroid", "fddd", "lamellar"));
}

}  // namespace
