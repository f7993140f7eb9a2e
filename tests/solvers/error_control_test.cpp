#include <gmock/gmock.h>
#include <malloc.h>

#include "solvers/problems.hpp"
#include "support/devices.hpp"

namespace meshwave::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

using ErrorControls = OnEachDevice;
MESHWAVE_TEST_ON_EACH_DEVICE(ErrorControls);

PdeSolver<double> solved(const Mesh& mesh, PdeProblem problem, double tolerance, double end,
                         double first_step = 1) {
  problem.error_control = {tolerance, first_step};
  PdeSolver<double> solver(mesh, problem);
  while (solver.time() < end) solver.step_towards(end);
  EXPECT_EQ(solver.time(), end);
  return solver;
}

/// Burgers' equation, with the solution of Cole and Hopf.
const PdeProblem burgers = problem_of("2*sin(x)/(1.5 + cos(x))", "laplacian(u) - u*dx(u)",
                                      {"max(abs(u - 2*sin(x)/(1.5*exp(t) + cos(x))))"});

TEST(ErrorControl, KeepsTheErrorBelowTheToleranceAndFallingWithIt) {
  const Mesh mesh = torus(MeshExecutor("cpu"), {64});
  for (const Method method : {Method::etdrk4, Method::etdrk2}) {
    PdeProblem problem = burgers;
    problem.method = method;
    double last = HUGE_VAL;
    for (const double tolerance : {1e-3, 1e-5, 1e-7}) {
      const double error = solved(mesh, problem, tolerance, 2).diagnostics()[0];
      EXPECT_LT(error, std::min(tolerance, last / 20));
      last = error;
    }
  }
}

TEST(ErrorControl, HasStagesOfFourthOrder) {
  PdeProblem problem = burgers;
  problem.method = Method::etdrk4;
  problem.error_control = {1e-6, 1};
  const Mesh mesh = torus(MeshExecutor("cpu"), {64});
  EXPECT_NEAR(std::log2(after_steps(mesh, problem, 128, 1.0 / 128) /
                        after_steps(mesh, problem, 256, 1.0 / 256)),
              4, 0.15);
}

TEST(ErrorControl, SeldomFillsItsTables) {
  PdeProblem problem = burgers;
  problem.method = Method::etdrk4;
  const PdeSolver<double> solver = solved(torus(MeshExecutor("cpu"), {64}), problem, 1e-9, 10);
  EXPECT_GT(solver.steps(), 20 * solver.tabulations());
}

TEST_P(ErrorControls, TakeBackAStepThatOverflowsAndLeaveNoTrace) {
  const Mesh mesh(executor(), {{3, 3}, {}, {}, {Boundary::neumann, Boundary::neumann}});
  PdeProblem problem = problem_of("10", "-u^7", {"abs(mean(u) - (6*t + 1e-6)^(-1/6))"});
  for (const Method method : {Method::automatic, Method::etdrk4}) {
    problem.method = method;
    PdeSolver<double> solver = solved(mesh, problem, 1e-3, 1e-4, 1e-4);
    EXPECT_GT(solver.rejected_steps(), method == Method::etdrk4 ? 2 : 0);
    EXPECT_LT(solver.diagnostics()[0], 1e-3);
  }
}

TEST(ErrorControl, SeesAForcingThatStartsFromNothing) {
  const PdeProblem problem = problem_of(
      "0", "t^2*cos(9*t)", {"abs(mean(u) - (t^2/9 - 2/729)*sin(9*t) - 2*t*cos(9*t)/81)"});
  EXPECT_LT(solved(torus(MeshExecutor("cpu"), {2}), problem, 1e-6, 3).diagnostics()[0], 1e-6);
}

TEST(ErrorControl, ReportsASingularityAndRefusesWhatItCannotDo) {
  const Mesh mesh = torus(MeshExecutor("cpu"), {2});
  EXPECT_THAT([&] { solved(mesh, problem_of("1", "u^2"), 1e-6, 2); },
              ThrowsMessage<BlowUp>(testing::ContainsRegex("t = (1|0.9999)")));
  EXPECT_THAT([&] { solved(mesh, burgers, 1e-18, 2); },
              ThrowsMessage<InputError>(HasSubstr("in this precision")));
  EXPECT_THROW(PdeSolver<double>(mesh, burgers).step_towards(1), InputError);
}

TEST(ErrorControl, SeesStagesThatOvershootInTurn) {
  // sinh(50 u) decays as exp(-50 t), so u falls at the rate 1 until it is nearly 0.
  const PdeProblem problem = problem_of("1", "-tanh(50*u)", {"abs(mean(u))"});
  for (const double first_step : {0.1, 0.3, 1.0}) {
    EXPECT_LT(
        solved(torus(MeshExecutor("cpu"), {2}), problem, 1e-6, 2, first_step).diagnostics()[0],
        1e-6);
  }
}

TEST(ErrorControl, ReadsNothingFromTheLinesThatDealiasingSkips) {
  mallopt(M_PERTURB, 190);  // new memory then holds large numbers
  for (const std::vector<std::int64_t>& points :
       {std::vector<std::int64_t>{64, 48}, {64, 12, 24}}) {
    PdeProblem problem = burgers;
    problem.equations[0].rhs = {"laplacian(u) - dx(u^2)/2"};
    problem.dealias = Dealias::two_thirds;
    PdeSolver<double> solver = solved(torus(MeshExecutor("cpu"), points), problem, 1e-6, 1);
    EXPECT_GT(solver.rejected_steps(), 0);
    EXPECT_LT(solver.diagnostics()[0], 1e-6);
  }
}

TEST(ErrorControl, DoesNotDependOnTheUnitOfAField) {
  const Mesh mesh = torus(MeshExecutor("cpu"), {2});
  PdeProblem problem = problem_of("0", "1e-9*cos(20*t)", {"abs(1e9*mean(u) - sin(20*t)/20)"});
  EXPECT_LT(solved(mesh, problem, 1e-6, 1, 0.5).diagnostics()[0], 1e-7);

  problem.equations[0].initial = {"1"};
  PdeSolver<double> solver = solved(mesh, problem, 1e-6, 0, 0.5);
  Field<double> zero(mesh);
  zero.assign(std::vector(2, 0.0));
  solver.set("u", zero);
  while (solver.time() < 1) solver.step_towards(1);
  EXPECT_LT(solver.diagnostics()[0], 1e-7);

  problem.equations[0].initial = {"1e20"};
  problem.error_control = {1e-4, 1};
  problem.equations[0].rhs = {"-1e-20*u*u"};
  problem.diagnostics[0].formula = {"mean(u)"};
  PdeSolver<float> single(mesh, problem);
  while (single.time() < 1) single.step_towards(1);
  EXPECT_NEAR(single.diagnostics()[0], 0.5e20, 1e16);
}

}  // namespace
}  // namespace meshwave::test
