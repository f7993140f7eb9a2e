// Vectors, operators, and linear coupling between fields.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "solvers/problems.hpp"
#include "support/devices.hpp"

namespace meshwave::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

using Systems = OnEachDevice;
MESHWAVE_TEST_ON_EACH_DEVICE(Systems);

PdeProblem pair_of(const std::array<std::string, 2>& starts, const std::array<std::string, 2>& rhs,
                   const std::string& error) {
  PdeProblem problem = problem_of(starts[0], rhs[0], {error});
  problem.equations.push_back({"v", FieldType::real, {starts[1]}, {rhs[1]}});
  return problem;
}

TEST_P(Systems, VectorOperatorsMeetTheIdentitiesOfCalculus) {
  const auto size = [&](const std::vector<std::int64_t>& points, const std::string& start,
                        const std::string& formula) {
    return measure(torus(executor(), points), start, fmt::format("max(abs({}))", formula),
                   FieldType::vector);
  };
  const std::string flow = "[sin(z) + cos(y), sin(x) + cos(z), sin(y) + cos(x)]";
  EXPECT_LT(size({6, 5, 7}, flow, "curl(u) - u"), 1e-14);
  EXPECT_LT(size({6, 5, 7}, flow, "cross(u, [0, 0, 2]) - 2*[u.y, -u.x, 0]"), 1e-14);
  EXPECT_LT(size({7, 5, 3}, "normal()", "curl(curl(u)) - grad(div(u)) + laplacian(u)"), 1e-13);
  EXPECT_LT(
      size({8, 6}, "[sin(x + y), cos(y)]", "advect(u, u) - grad(abs(u)^2/2) - cross(curl(u), u)"),
      1e-14);
  EXPECT_LT(size({8, 6}, "curl(sin(x)*cos(2*y))", "u - [-2*sin(x)*sin(2*y), -cos(x)*cos(2*y)]"),
            1e-14);
  EXPECT_LT(size({8, 6}, "[3, 4*sin(x)]", "mean(u) - [3, 0]"), 1e-14);
  EXPECT_LT(size({32, 32}, "normal()", "mean(u.x*u.y)"), 0.15);
}

TEST(Vectors, ThatDoNotFitAreRefusedWithTheCause) {
  const auto refusal = [](const std::string& rhs, FieldType type = FieldType::vector) {
    return [=] {
      explain<double>(torus(MeshExecutor("cpu"), {4, 4}), problem_of("0", rhs, {}, type));
    };
  };
  const auto says = [](const char* text) { return ThrowsMessage<InputError>(HasSubstr(text)); };
  EXPECT_THAT(refusal("u*u"), says("Use dot"));
  EXPECT_THAT(refusal("u + 1"), says("mix of vectors and scalars"));
  EXPECT_THAT(refusal("sin(u)"), says("sin cannot take a vector"));
  EXPECT_THAT(refusal("u + [1, 2, 3]"), says("2 and 3 components"));
  EXPECT_THAT(refusal("div(u)"), says("is a scalar"));
  EXPECT_THAT(refusal("[u.x, u.z]"), says("only 2 components"));
  EXPECT_THAT(refusal("[u.x, u.q]"), says("only x, y or z"));
  EXPECT_THAT(refusal("[u.x, u.y"), says("never closed"));
  EXPECT_THAT(refusal("grad(u)"), says("this is a tensor"));
  EXPECT_THAT(refusal("grad(u)", FieldType::real), says("type = \"vector\""));
  EXPECT_THAT(refusal("div(u)", FieldType::real), says("div needs a vector"));
}

TEST_P(Systems, TheProjectionOfNoiseLeavesNoDivergenceAndIsItsOwnSquare) {
  for (const Boundary boundary : {Boundary::periodic, Boundary::neumann}) {
    const Mesh mesh(executor(),
                    {{6, 5, 4}, {1, 2, 3}, {}, {boundary, Boundary::periodic, boundary}});
    PdeProblem problem =
        problem_of("normal()", "0", {"max(abs(div(u)))", "mean(dot(u, u))"}, FieldType::vector);
    problem.equations[0].is_solenoidal = true;
    PdeSolver<double> solver(mesh, problem);
    EXPECT_LT(solver.diagnostics()[0], 1e-13);
    // Of the three components, the Nyquist modes take 1/6 + 1/4, and the divergence nearly 1.
    EXPECT_NEAR(solver.diagnostics()[1], 1.6, 0.5);

    const std::vector<double> once = values_of<double>(solver, mesh, "u.x");
    Field<double> component(mesh);
    component.assign(once);
    solver.set("u.x", component);
    EXPECT_THAT(values_of<double>(solver, mesh, "u.x"),
                testing::Pointwise(testing::DoubleNear(1e-14), once));
  }
}

TEST_P(Systems, InertialWavesTurnAtTheirExactFrequency) {
  // The Coriolis force is exact only with the projection: the frequency is 2 kz / |k|.
  PdeProblem problem = problem_of("[0, cos(x + z), 0]", "cross(u, [0, 0, 2])",
                                  {"max(abs(u.y - cos(sqrt(2)*t)*cos(x + z)))"}, FieldType::vector);
  problem.equations[0].is_solenoidal = true;
  EXPECT_LT(after_steps(torus(executor(), {4, 1, 3}), problem, 1, 7), 1e-13);
}

TEST_P(Systems, AWaveTakesAStepOfManyPeriods) {
  const PdeProblem wave = pair_of({"1 + cos(7*x)", "2"}, {"v", "9*laplacian(u)"},
                                  "max(abs(u - 1 - 2*t - cos(21*t)*cos(7*x)))");
  // At k = 0 the matrix is defective.
  EXPECT_LT(after_steps(torus(executor(), {16}), wave, 1, 5), 1e-12);
  EXPECT_LT(after_steps<float>(torus(executor(), {16}), wave, 1, 0.5), 1e-4);
  const PdeProblem first_order =
      pair_of({"sin(x - 2*y)", "0"}, {"dx(v)", "dx(u)"}, "max(abs(v - sin(t)*cos(x - 2*y)))");
  EXPECT_LT(after_steps(torus(executor(), {4, 6}), first_order, 2, 10), 1e-13);
}

TEST_P(Systems, ADefectiveStiffMatrixIsExactWithQuadraticForcing) {
  // v = exp(-a t) + t^2 and u = t exp(-a t) + t, at each mode's own a.
  const PdeProblem problem =
      pair_of({"0", "cos(x) + cos(30*x)"},
              {"laplacian(u) + v + (1 + 900*t - t^2)*cos(30*x)",
               "laplacian(v) + (2*t + 900*t^2)*cos(30*x)"},
              "max(abs(u - t*exp(-t)*cos(x) - t*(1 + exp(-900*t))*cos(30*x)))");
  for (const double step : {1e-9, 1e-3, 2.0}) {
    // The phase of cos(30 x) is rounded by 1e-14, and that share of the forcing reaches slow modes.
    EXPECT_LT(after_steps(torus(executor(), {64}), problem, 1, step),
              1e-14 * (1 + 900 * step * step) * step + 1e-15)
        << step;
  }
}

TEST_P(Systems, ComplexFieldsExchangeTheirAmplitudes) {
  PdeProblem problem =
      pair_of({"exp(2*I*x)", "0"}, {"I*laplacian(u) + 3*I*v", "I*laplacian(v) + 3*I*u"},
              "max(abs(v - I*sin(3*t)*exp(I*(2*x - 4*t))))");
  problem.equations[0].type = problem.equations[1].type = FieldType::complex;
  EXPECT_LT(after_steps(torus(executor(), {8}), problem, 1, 4), 1e-13);
}

TEST(Coupling, KeepsEachMethodsOrder) {
  // u = cos(t) cos(x) and v = sin(t) cos(x), by the forcing.
  PdeProblem problem =
      pair_of({"cos(x)", "0"},
              {"laplacian(v) + u*v - cos(t)*sin(t)*cos(x)^2", "u - v^2 + sin(t)^2*cos(x)^2"},
              "max(abs(u - cos(t)*cos(x)))");
  for (const auto& [method, order] :
       {std::pair(Method::etdrk4, 4), {Method::etdrk2, 2}, {Method::etd1, 1}}) {
    problem.method = method;
    problem.equations[0].stiff = {"laplacian(v) - u"};
    const Mesh mesh = torus(MeshExecutor("cpu"), {16});
    EXPECT_NEAR(std::log2(after_steps(mesh, problem, 32, 1.0 / 32) /
                          after_steps(mesh, problem, 64, 1.0 / 64)),
                order, 0.15);
  }
}

TEST(ChosenStiffPart, ReplacesTheAutomaticOneAndMustBeLinear) {
  const Mesh mesh = torus(MeshExecutor("cpu"), {8});
  PdeProblem problem = problem_of("0", "u + dx((2 + cos(x))*dx(u))");
  problem.equations[0].stiff = {"3*laplacian(u)"};
  const PdeExplanation::Split split = explain<double>(mesh, problem).splits[0];
  EXPECT_EQ(split.stiff_part, "3*laplacian(u)");
  EXPECT_THAT(split.explicit_part, HasSubstr("u - 3*laplacian(u)"));
  problem.equations[0].stiff = {"u + x*u"};
  EXPECT_THAT([&] { explain<double>(mesh, problem); },
              ThrowsMessage<InputError>(HasSubstr("the term x*u is not linear")));
}

PdeProblem with_operator(PdeProblem problem, const std::string& symbol,
                         const std::optional<Formula>& at_zero = {}) {
  problem.operators = {{"G", {symbol}, at_zero}};
  return problem;
}

TEST_P(Systems, AnOperatorMultipliesEachModeByItsSymbol) {
  const auto error = [&](const std::string& symbol, const std::string& start,
                         const std::string& formula, const std::optional<Formula>& at_zero = {}) {
    const PdeProblem problem = problem_of(start, "0", {fmt::format("max(abs({}))", formula)});
    return PdeSolver<double>(torus(executor(), {8, 6}), with_operator(problem, symbol, at_zero))
        .diagnostics()[0];
  };
  EXPECT_LT(error("2/(1 + k2)", "1 + cos(x + 2*y)", "G(u + 1) - 4 - cos(x + 2*y)/3"), 1e-14);
  EXPECT_LT(
      error("1/k2", "1 + cos(2*x)", "G(G(dx(u)) + u) - 7 - cos(2*x)/4 + sin(2*x)/8", Formula{"7"}),
      1e-14);
  EXPECT_LT(error("-I*sign(kx)", "cos(3*x + y)", "G(u) - sin(3*x + y)"), 1e-14);
  EXPECT_LT(error("kx + ky^2", "cos(3*x + y)", "G(u) - u - 3*I*sin(3*x + y)"), 1e-14);
  EXPECT_LT(error("exp(I*kx*hx)", "cos(4*x) + sin(x)", "G(u) + cos(4*x) - sin(x + hx)"), 1e-14);
  EXPECT_LT(error("-kx*ky", "normal()", "G(u) - dx(dy(u))"), 1e-13);
}

TEST_P(Systems, AnOperatorIsPartOfTheStiffPartAlsoBetweenWalls) {
  const Mesh mesh(executor(), {{9}, {std::numbers::pi}, {}, {Boundary::dirichlet}});
  const PdeProblem problem =
      problem_of("sin(9*x) + sin(2*x)", "-G(u)",
                 {"max(abs(u - exp(-27*t)*sin(9*x) - exp(-2^1.5*t)*sin(2*x)))"});
  EXPECT_LT(after_steps(mesh, with_operator(problem, "k2^0.75"), 1, 0.2), 1e-14);
  const auto refusal = [&](const char* symbol) {
    return [&, symbol] { explain<double>(mesh, with_operator(problem, symbol)); };
  };
  EXPECT_THAT(refusal("I*kx"), ThrowsMessage<InputError>(HasSubstr("even in kx")));
  EXPECT_THAT(refusal("sin(kx)/kx"), ThrowsMessage<InputError>(HasSubstr("at_zero")));
  EXPECT_THAT(refusal("k2*t"), ThrowsMessage<InputError>(HasSubstr("place or time")));
}

TEST_P(Systems, AfterStepReplacesFieldsAtOnceAndStopWhenSeesIt) {
  PdeProblem problem = pair_of({"cos(x)", "2"}, {"u", "0"}, "mean(u*cos(x)) + 10*mean(v)");
  problem.equations[0].after_step = {"u/sqrt(mean(u^2))"};
  problem.equations[1].after_step = {"v + max(u)"};
  problem.stop_when = {"max(v) > 4"};
  PdeSolver<double> solver(torus(executor(), {8}), problem);
  EXPECT_FALSE(solver.should_stop());
  solver.step(1);
  EXPECT_NEAR(solver.diagnostics()[0], std::sqrt(0.5) + 10 * (2 + std::exp(1)), 1e-13);
  EXPECT_TRUE(solver.should_stop());
}

TEST_P(Systems, AStartMayUseAFieldThatIsGivenAsValues) {
  PdeProblem problem = pair_of({"x", "dx(u)"}, {"0", "0"}, "max(abs(v - cos(x)))");
  problem.equations[0].initial_values = [](int) { return std::vector<double>{5, 6, 5, 4}; };
  EXPECT_LT(PdeSolver<double>(torus(executor(), {4}), problem).diagnostics()[0], 1e-15);
}

TEST_P(Systems, TheTailOfASpectrumIsItsHighestModesOverItsPeak) {
  const auto tail = [&](const std::string& start) {
    return PdeSolver<double>(torus(executor(), {16, 32}), problem_of(start, "0"))
        .spectral_tails()[0];
  };
  EXPECT_NEAR(tail("9 + cos(x) + 0.5*cos(5*x + 13*y) + 0.01*sin(x - 14*y)"), 0.01, 1e-14);
  EXPECT_EQ(tail("9 + 0*x"), 0);
}

}  // namespace
}  // namespace meshwave::test
