// Method::automatic: its choice of scheme, its accuracy, and the stiff terms that it finds.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "solvers/problems.hpp"
#include "support/devices.hpp"

namespace meshwave::test {
namespace {

using std::numbers::pi;
using testing::HasSubstr;

using Automatic = OnEachDevice;
MESHWAVE_TEST_ON_EACH_DEVICE(Automatic);

template <class Real>
double error_at(double end, PdeSolver<Real>& solver) {
  while (solver.time() < end) solver.step_towards(end);
  return solver.diagnostics()[0];
}

PdeProblem to_tolerance(double tolerance, PdeProblem problem) {
  problem.error_control = {tolerance};
  return problem;
}

/// The equation du/dt = `rhs`, in which {0} is the field, with a source that makes
/// `shape`*(1 + sin(t)/2) its solution.
PdeProblem manufactured(const std::string& rhs, const std::string& shape, double tolerance,
                        FieldType type = FieldType::real) {
  const auto of = [&](const char* field) { return fmt::format(fmt::runtime(rhs), field); };
  PdeProblem problem = problem_of(shape, of("u") + " - (" + of("exact") + ") + shape*cos(t)/2",
                                  {"max(abs(u - exact))"}, type);
  problem.definitions = {{"shape", {shape}}, {"exact", {"shape*(1 + sin(t)/2)"}}};
  return to_tolerance(tolerance, problem);
}

TEST(AutomaticSteps, ErrInProportionToTheTolerance) {
  const Mesh mesh(MeshExecutor("cpu"), {{512}, {20 * pi}, {-10 * pi}});
  const PdeProblem soliton = problem_of(
      "exp(I*x)/cosh(x)", "0.5*I*laplacian(u) + I*abs(u)^2*u",
      {"sqrt(mean(abs(u - exp(I*x)/cosh(x - t))^2)/mean(abs(u)^2))"}, FieldType::complex);
  // The slope of a line through the logarithms, by least squares about 1e-6.
  double moment = 0;
  for (int decade = -3; decade <= 3; ++decade) {
    const double tolerance = std::pow(10, decade - 6);
    PdeSolver<double> solver(mesh, to_tolerance(tolerance, soliton));
    const double error = error_at(3, solver);
    EXPECT_LT(error, tolerance);
    moment += decade * std::log10(error);
  }
  EXPECT_NEAR(moment / 28, 1, 0.1);
}

TEST_P(Automatic, FindsTheStiffPartOfAVaryingDiffusivityOrMobility) {
  // An explicit step is stable below about 2/k^2 or 2/k^4, so these would take thousands.
  for (const auto& [rhs, points] :
       {std::pair("div((2 + sin(x))*grad({0}))", 128), std::pair("div((1 + {0}^2)*grad({0}))", 128),
        std::pair("div((1 - {0}^2/2)*grad({0}^3 - {0} - laplacian({0})))", 32)}) {
    PdeSolver<double> solver(torus(executor(), {points}), manufactured(rhs, "0.5*cos(x)", 1e-5));
    EXPECT_LT(error_at(2, solver), 2e-5) << rhs;
    EXPECT_LT(solver.steps(), 200) << rhs;
  }
}

TEST_P(Automatic, FindsItBetweenWallsInComplexFieldsAndInSinglePrecision) {
  const std::string diffusion = "div((1 + abs({0})^2)*grad({0}))";
  for (const Boundary wall : {Boundary::neumann, Boundary::dirichlet}) {
    const char* const shape = wall == Boundary::neumann ? "cos(x)*cos(y)" : "sin(x)*sin(y)";
    PdeSolver<double> solver(Mesh(executor(), {{32, 24}, {pi, pi}, {}, {wall, wall}}),
                             manufactured("div((1 + {0}^2)*grad({0}))", shape, 1e-5));
    EXPECT_LT(error_at(1, solver), 2e-5);
    EXPECT_LT(solver.steps(), 200);
  }
  const Mesh ring = torus(executor(), {128});
  PdeSolver<double> complex(ring, manufactured(diffusion, "exp(I*x)/2", 1e-5, FieldType::complex));
  EXPECT_LT(error_at(1, complex), 2e-5);
  EXPECT_LT(complex.steps(), 200);
  PdeSolver<float> single(ring, manufactured(diffusion, "cos(x)/2", 1e-4));
  EXPECT_LT(error_at(1, single), 2e-4);
  EXPECT_LT(single.steps(), 200);
}

TEST(AutomaticSteps, DoNotFreezeAFieldWhereItsDiffusivityIsFarBelowTheConstant) {
  PdeSolver<double> solver(
      torus(MeshExecutor("cpu"), {64}),
      manufactured("(1e-3 + 50*(1 + cos(x))^4)*laplacian({0})", "sin(x)", 1e-5));
  EXPECT_LT(error_at(0.05, solver), 2e-5);
}

TEST(AutomaticSteps, GrowOnceAStiffFieldIsAtRest) {
  const PdeProblem problem =
      problem_of("0.5 + 0.1*cos(x)", "laplacian(u) + 1000*(1 - u^3)", {"max(abs(u - 1))"});
  PdeSolver<double> solver(torus(MeshExecutor("cpu"), {64}), to_tolerance(1e-5, problem));
  EXPECT_LT(error_at(100, solver), 1e-13);
  EXPECT_LT(solver.steps(), 1000);
}

TEST(AutomaticSteps, KeepWhatTheEquationsConserveToRounding) {
  PdeProblem problem =
      problem_of("1 + cos(x)/2", "0.1*laplacian(u) - 30*u*u + 10*v", {"abs(mean(u + v) - 1.2)"});
  problem.equations.push_back(
      {.name = "v", .initial = {"0.2"}, .rhs = {"div((1 + u)*grad(v)) + 30*u*u - 10*v"}});
  PdeSolver<double> solver(torus(MeshExecutor("cpu"), {32}), to_tolerance(1e-3, problem));
  EXPECT_LT(error_at(3, solver), 1e-13);
}

TEST(AutomaticSteps, ForgetTheirHistoryWhenAFieldOrAParameterIsSet) {
  const Mesh mesh = torus(MeshExecutor("cpu"), {2});
  PdeProblem problem = to_tolerance(1e-8, problem_of("1", "-a*u^2", {"mean(u)"}));
  problem.parameters = {{"a", {"1"}}};
  problem.changing_parameters = {"a"};
  PdeSolver<double> solver(mesh, problem);
  // 1/u grows at the rate a.
  EXPECT_NEAR(error_at(1, solver), 1.0 / 2, 1e-7);
  solver.set_parameter("a", 3);
  EXPECT_NEAR(error_at(2, solver), 1.0 / 5, 1e-7);
  Field<double> two(mesh);
  two.assign(std::vector(2, 2.0));
  solver.set("u", two);
  solver.step(0.5);
  EXPECT_EQ(solver.time(), 2.5);
  EXPECT_NEAR(solver.diagnostics()[0], 1.0 / 2, 1e-7);
}

TEST_P(Automatic, TakesAtMostHalfAgainTheMemoryOfEtdrk4) {
  PdeProblem coupled = problem_of("cos(x)", "laplacian(v) - u^3");
  coupled.equations.push_back({.name = "v", .rhs = {"-laplacian(u) + u*v"}});
  for (PdeProblem problem :
       {problem_of("cos(x)", cahn_hilliard), problem_of("cos(x)", "-u^3"), coupled,
        problem_of("1", "I*laplacian(u) + I*abs(u)^2*u", {}, FieldType::complex)}) {
    for (const std::int64_t side : {256, 2048}) {
      const Mesh mesh = torus(executor(), {side, side});
      problem.error_control = {1e-9};
      problem.method = Method::automatic;
      const PdeExplanation automatic = explain(mesh, problem);
      problem.method = Method::etdrk4;
      EXPECT_EQ(automatic.scheme, "adams");
      EXPECT_LE(automatic.bytes, 3 * explain(mesh, problem).bytes / 2)
          << problem.equations[0].rhs.text;
    }
  }
}

TEST(AutomaticSteps, SayWhatWasChosenAndWhy) {
  const Mesh mesh = torus(MeshExecutor("cpu"), {16});
  const auto chosen = [&](const std::string& rhs) {
    return explain(mesh, to_tolerance(1e-5, problem_of("cos(x)", rhs)));
  };
  EXPECT_EQ(chosen(cahn_hilliard).scheme, "adams");
  EXPECT_EQ(chosen(cahn_hilliard).splits[0].found_part, "a1*laplacian(u)");
  PdeProblem stated = to_tolerance(1e-5, problem_of("cos(x)", cahn_hilliard));
  stated.equations[0].stiff = {"0"};
  EXPECT_EQ(explain(mesh, stated).splits[0].found_part, "0");
  EXPECT_EQ(chosen("-sign(u)").scheme, "etdrk4");
  EXPECT_THAT(chosen("-sign(u)").reason, HasSubstr("jumps"));
  EXPECT_THAT(chosen("laplacian(u) + sin(t)").reason, HasSubstr("holds no field"));
  EXPECT_THAT(explain(mesh, problem_of("0", cahn_hilliard)).reason, HasSubstr("step is given"));
}

}  // namespace
}  // namespace meshwave::test
