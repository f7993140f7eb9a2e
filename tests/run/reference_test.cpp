// Whole problems whose answers are exact, or come from two independent programs.
// tests/data/cases/expected.json gives the source of each, and its tolerance.

#include <cmath>
#include <string>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <meshwave/io/read_input.hpp>

#include "support/devices.hpp"
#include "support/runner.hpp"

namespace meshwave::detail {
namespace {

class ReferenceProblem : public OnEachDevice {
 protected:
  static void expect_right_answers(const std::string& name) {
    Input input = read_input(data_file("cases/" + name + ".toml"));
    input.execution.device = GetParam();
    const RunReport report = PdeRunner().run(input);

    ASSERT_EQ(report.status, RunStatus::done) << report.failure;
    const auto expected =
        nlohmann::json::parse(read_file(data_file("cases/expected.json"))).at(name);
    const double relative_tolerance = expected.at("rtol");
    ASSERT_EQ(report.diagnostics.size(), expected.at("final").size());
    for (std::size_t i = 0; i < report.diagnostics.size(); ++i) {
      const std::string& diagnostic = input.problem.diagnostics[i].name;
      const double answer = expected.at("final").at(diagnostic);
      EXPECT_NEAR(report.diagnostics[i], answer, relative_tolerance * std::abs(answer))
          << diagnostic;
    }
  }
};
MESHWAVE_TEST_ON_EACH_DEVICE(ReferenceProblem);

TEST_P(ReferenceProblem, AllenCahnBetweenWalls) { expect_right_answers("allen_cahn_neumann"); }
TEST_P(ReferenceProblem, Burgers) { expect_right_answers("burgers_cole_hopf"); }
TEST_P(ReferenceProblem, CahnHilliard) { expect_right_answers("cahn_hilliard_2d"); }
TEST_P(ReferenceProblem, GrayScott) { expect_right_answers("gray_scott_2d"); }
TEST_P(ReferenceProblem, AnisotropicHeat) { expect_right_answers("heat3d_anisotropic"); }
TEST_P(ReferenceProblem, KdvSoliton) { expect_right_answers("kdv_soliton"); }
TEST_P(ReferenceProblem, KuramotoSivashinsky) { expect_right_answers("kuramoto_sivashinsky"); }
TEST_P(ReferenceProblem, NavierStokes) { expect_right_answers("navier_stokes_2d"); }
TEST_P(ReferenceProblem, NlsSoliton) { expect_right_answers("nls_soliton"); }
TEST_P(ReferenceProblem, TaylorGreen) { expect_right_answers("taylor_green_3d"); }
TEST_P(ReferenceProblem, WaveSystem) { expect_right_answers("wave_system_2d"); }

}  // namespace
}  // namespace meshwave::detail
