// Formulas mean what they mean on paper, also where a series or rounding would say otherwise.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "solvers/problems.hpp"
#include "support/devices.hpp"

namespace meshwave::test {
namespace {

using enum Boundary;
using std::numbers::pi;
using Pairs = std::vector<std::pair<const char*, const char*>>;

class Meaning : public OnEachDevice {
 protected:
  Mesh line(std::int64_t points, Boundary boundary, double length = 1, double origin = 0) const {
    return {executor(), {{points}, {length}, {origin}, {boundary}}};
  }
};
MESHWAVE_TEST_ON_EACH_DEVICE(Meaning);

/// Each formula equals its partner at all points, for this field at t = 0.7.
template <class Real = double>
void expect_equal(const Mesh& mesh, PdeProblem problem, const Pairs& pairs, double tolerance) {
  problem.start_time = 0.7;
  for (const auto& [formula, expected] : pairs)
    problem.diagnostics.push_back({"", {fmt::format("max(abs({} - ({})))", formula, expected)}});
  const std::vector<double> errors = PdeSolver<Real>(mesh, problem).diagnostics();
  for (std::size_t i = 0; i < pairs.size(); ++i)
    EXPECT_LE(errors[i], tolerance) << pairs[i].first << " with " << to_string(mesh.boundary(0));
}

PdeProblem still(const std::string& start, FieldType type = FieldType::real) {
  return problem_of(start, "0", {}, type);
}

TEST_P(Meaning, ProfilesFollowTheProductAndChainRules) {
  for (const Boundary boundary : {periodic, neumann, dirichlet}) {
    // Rounding grows by the square of the highest wavenumber, 100.
    expect_equal(
        line(32, boundary), still(boundary == dirichlet ? "sin(2*pi*x)" : "cos(2*pi*x)"),
        {{"dx(u + x)", "dx(u) + 1"},
         {"dx(x*u)", "u + x*dx(u)"},
         {"dx(exp(x)*u)", "exp(x)*(u + dx(u))"},
         {"div((1 + x)*grad(u))", "dx(u) + (1 + x)*laplacian(u)"},
         {"laplacian((u + x)^2)", "2*(dx(u) + 1)^2 + 2*(u + x)*laplacian(u)"},
         {"laplacian(laplacian(x^5))", "120*x"},
         {"dx(u/(2 + x))", "dx(u)/(2 + x) - u/(2 + x)^2"},
         {"laplacian(sin(x - t)*mean(u^2))", "-sin(x - t)/2"},
         {"dx(exp(-9*(x - t)^2))", "-18*(x - t)*exp(-9*(x - t)^2)"},
         {"dx((t > 0.5)*x^2)", "2*x"},
         {"dx(log(1 + x) + sqrt(1 + x) + 2^x)", "1/(1 + x) + 0.5/sqrt(1 + x) + log(2)*2^x"},
         {"dx(tan(x) + tanh(x) + erf(x))", "cos(x)^-2 + cosh(x)^-2 + 2*exp(-x^2)/sqrt(pi)"},
         {"dx(asin(x/2) - acos(x/2) + atan(x))", "2/sqrt(4 - x^2) + 1/(1 + x^2)"},
         {"dx(x + 1/cosh(900*x + 100))", "1"},
         {"dx(exp(I*x)*u)", "exp(I*x)*(I*u + dx(u))"}},
        1e-10);
  }
  expect_equal(line(32, dirichlet), still("sin(pi*x)"),
               {{"dx(exp(u))", "exp(u)*dx(u)"},
                {"laplacian(u*(1 - u))", "(1 - 2*u)*laplacian(u) - 2*dx(u)^2"},
                {"laplacian(abs(u))", "laplacian(u)"}},
               1e-10);
  const Mesh box(executor(), {{12, 10}, {2 * pi, pi}, {}, {periodic, neumann}});
  expect_equal(box, still("sin(x)*cos(y)"),
               {{"laplacian(u + x^2*y^2)", "2*(x^2 + y^2 - u)"},
                {"dx(dy(x*y*u))", "u + x*dx(u) + y*dy(u) + x*y*dx(dy(u))"},
                {"curl(x*y).y", "-y"}},
               1e-11);
}

TEST_P(Meaning, JumpsKinksAndPolesOfProfilesHaveDerivatives) {
  for (const Boundary boundary : {periodic, neumann}) {
    const Mesh mesh = line(40, boundary, 2, -1);
    expect_equal(mesh, still("0"),
                 {{"dx(abs(x))", "sign(x)"},
                  {"integral(laplacian(abs(x - 0.3) + x^2))", "6"},
                  {"integral(dx(x + 3*(x > 0.3)))", "5"},
                  {"integral(dx(x*(x > 0.31))*(abs(x - 0.3) > 0.11)*(x < 0.61))", "0.2"}},
                 1e-12);
  }
  EXPECT_NEAR(measure(line(40, periodic, 2, -1), "0", "integral(dx(sign(x)))"), 2, 1e-13);
  // The centre is a point of the mesh, up to rounding.
  const Mesh plane(executor(), {{20, 20}, {2, 2}, {-1, -1}});
  PdeProblem problem = still("0");
  problem.definitions = {{"r", {"sqrt((x - 0.3)^2 + y^2)"}}};
  expect_equal(plane, problem, {{"laplacian((r/2)^2)", "1"}, {"dx(r)*r", "x - 0.3"}}, 1e-12);
  EXPECT_GT(measure(line(16, periodic), "dx(normal())", "mean(u^2)"), 100);
}

TEST_P(Meaning, AStartIsDifferentiatedAsItWasTyped) {
  for (const Boundary boundary : {periodic, neumann, dirichlet}) {
    PdeProblem problem = still("x^3 + t*x");
    problem.equations.push_back({"v", FieldType::real, {"laplacian(u) - dx(u)"}, {"0"}});
    expect_equal(line(16, boundary), problem, {{"v", "6*x - 3*x^2 - t"}}, 1e-13);
  }
}

TEST_P(Meaning, BackgroundsDriveFieldsInAnyForm) {
  const Mesh mesh = torus(executor(), {8, 8});
  for (const char* rhs : {"laplacian(u) - advect([0, sin(x)], u + y)",
                          "laplacian(u + y) - div([0, sin(x)]*(u + y))"}) {
    EXPECT_LT(
        after_steps(mesh, problem_of("0", rhs, {"max(abs(u + (1 - exp(-t))*sin(x)))"}), 4, 0.1),
        1e-13)
        << rhs;
  }
  PdeProblem stirred =
      problem_of("0", "laplacian(u) - div(v*u) - div(v*y)", {"max(abs(u + (1 - exp(-t))*sin(x)))"});
  stirred.equations.push_back({.name = "v",
                               .type = FieldType::vector,
                               .initial = {"[0, sin(x)]"},
                               .rhs = {"[0, 0]"},
                               .is_solenoidal = true});
  EXPECT_LT(after_steps(mesh, stirred, 4, 0.1), 1e-13);
  EXPECT_NEAR(
      after_steps(line(16, neumann), problem_of("1", "laplacian(u + t*x^2)", {"mean(u)"}), 1, 0.5),
      1.25, 1e-14);
}

TEST_P(Meaning, ABlochWaveTurnsAtItsOwnFrequency) {
  const PdeProblem problem = problem_of("exp(I*x)", "I*exp(-0.3*I*x)*laplacian(exp(0.3*I*x)*u)",
                                        {"max(abs(u - exp(I*(x - 1.3^2*t))))"}, FieldType::complex);
  EXPECT_LT(after_steps(torus(executor(), {8}), problem, 20, 0.005), 1e-10);
}

TEST_P(Meaning, FluxesConserveWhereNothingCanLeave) {
  const auto drift = [&](const Mesh& mesh, const std::string& start, const std::string& rhs,
                         double dt) {
    const PdeProblem problem = problem_of(start, rhs, {"mean(u)"});
    return std::abs(after_steps(mesh, problem, 20, dt) - after_steps(mesh, problem, 0, dt));
  };
  const Mesh ring = line(32, periodic, 8, -4);
  EXPECT_LT(drift(ring, "exp(-(x - 1)^2)", "div(u*grad(x^2/2)) + laplacian(u)", 0.02), 1e-15);
  EXPECT_LT(drift(ring, "exp(-x^2)", "(1 + t)*(dx(x*u) + laplacian(u))", 1e-3), 1e-15);
  EXPECT_LT(drift(ring, "1 + sin(pi*x/4)", "div((5 + x)*grad(u))", 1e-3), 1e-15);
  const Mesh box = line(16, neumann);
  EXPECT_LT(drift(box, "cos(pi*x)", "div((1 + x)*grad(u))", 1e-4), 1e-15);
  EXPECT_LT(drift(box, "cos(pi*x)", "x^2*u - mean(x^2*u)", 0.01), 1e-15);
  EXPECT_LT(drift(box, "cos(pi*x)", "laplacian(u^3 - x*u + x^2 - laplacian(u))", 1e-4), 1e-15);
  EXPECT_LT(drift(box, "cos(pi*x)", "div((2 + u)*grad(x - laplacian(u)))", 1e-8), 1e-15);
  EXPECT_NEAR(measure(box, "exp(x)/integral(exp(x))", "integral(u)"), 1, 1e-15);
}

TEST_P(Meaning, LayersConductByTheirHarmonicMean) {
  const auto flux = [&](Boundary boundary, const char* conductivity, const char* rhs) {
    PdeProblem problem = problem_of("0", rhs, {"mean(q)"});
    problem.definitions = {{"D", {conductivity}}, {"q", {"D*dx(u + x)"}}};
    problem.equations[0].stiff = {"4*laplacian(u)"};
    problem.method = Method::etd1;
    return after_steps(line(16, boundary), problem, 200, 0.01);
  };
  // The slope of the series has a kink or a jump, so the error is a power of the spacing.
  for (const char* rhs : {"dx(q)", "dx(q)/(1 + x)", "dx(D*dx(u)) + dx(D)"})
    EXPECT_NEAR(flux(periodic, "1 + 2*(x >= 0.5)", rhs), 1.5, 0.02) << rhs;
  EXPECT_NEAR(flux(dirichlet, "1 + x", "dx(q)"), 1 / std::log(2), 1e-3);
  EXPECT_NEAR(flux(dirichlet, "1 + x + 2*(x > 0.5)", "dx(q)"), 1 / std::log(1.5 * 4 / 3.5), 0.02);
}

TEST_P(Meaning, WallsHoldTheStatedConditionUnderAnyCoefficient) {
  const auto rate = [&](Boundary boundary, const char* start, const char* rhs) {
    const PdeProblem problem = problem_of(start, rhs, {"integral(u)"});
    const Mesh mesh = line(64, boundary);
    return (after_steps(mesh, problem, 1, 1e-9) - after_steps(mesh, problem, 0, 0)) / 1e-9;
  };
  // With no slope at the walls, the flux of (1 + x^2) u is 2 x u.
  EXPECT_NEAR(rate(neumann, "1", "laplacian((1 + x^2)*u)"), 2, 1e-5);
  // A porous medium drains, though its diffusivity vanishes at the walls.
  for (const char* rhs : {"div(u*grad(u))", "laplacian((cos(pi*x)^2 + sin(pi*x)^2)*u^2/2)"}) {
    const PdeProblem porous = problem_of("sqrt(sin(pi*x))", rhs, {"mean(u*sin(pi*x))"});
    // By second-order differences of u^2/2 on 800 points. Ours is of first order here.
    EXPECT_NEAR(after_steps(line(32, dirichlet), porous, 400, 2.5e-4), 0.38573, 0.005) << rhs;
  }
}

TEST_P(Meaning, OperatorsOfProfilesTakeTheConditionOfTheMesh) {
  // Where the profile lacks the symmetry, errors are of second order, and h^2 is 2.4e-4.
  expect_equal(line(64, dirichlet), still("sin(pi*x)"),
               {{"inv_laplacian(1)", "x*(x - 1)/2"},
                {"inv_laplacian(cos(pi*x))", "(1 - 2*x - cos(pi*x))/pi^2"},
                {"inv_laplacian(dx(x^2))", "(x^3 - x)/3"},
                {"inv_laplacian(t + mean(u^2))", "0.6*x*(x - 1)"},
                {"inv_laplacian(dx(u))", "(1 - 2*x - cos(pi*x))/pi"}},
               2.4e-4);
  expect_equal(line(64, neumann), still("1"),
               {{"inv_laplacian(sin(2*pi*x))", "(x - 0.5)/(2*pi) - sin(2*pi*x)/(2*pi)^2"},
                {"inv_laplacian(u*sin(2*pi*x))", "(x - 0.5)/(2*pi) - sin(2*pi*x)/(2*pi)^2"},
                {"inv_laplacian(dx(x^2))", "x^3/3 - x^2/2 + 1/12"}},
               2.4e-4);
  PdeProblem problem = still("0");
  problem.operators = {{"G", {"1/(1 + k2)"}}};
  const Mesh mixed(executor(), {{4, 64}, {pi, 1}, {}, {neumann, dirichlet}});
  expect_equal(mixed, problem,
               {{"G(1)", "1 - cosh(y - 0.5)/cosh(0.5)"},
                {"inv_laplacian(cos(x))", "cos(x)*(cosh(y - 0.5)/cosh(0.5) - 1)"}},
               2.4e-4);
  PdeProblem on_ring = problem_of("0", "G(dx(x))", {"mean(u)"});
  on_ring.operators = problem.operators;
  EXPECT_NEAR(after_steps(line(8, periodic), on_ring, 1, 1), 1, 1e-14);
}

TEST_P(Meaning, IntegralsBetweenWallsHaveTheAccuracyOfTheField) {
  expect_equal(line(16, dirichlet), still("sin(pi*x) + sin(3*pi*x)"),
               {{"integral(u)", "8/(3*pi)"},
                {"mean(x*u)", "4/(3*pi)"},
                {"mean(u + u^2 + 1)", "8/(3*pi) + 2"},
                {"mean(laplacian(u))", "-8*pi"},
                {"mean(x^4)", "1/5"}},
               1e-12);
  expect_equal(line(16, neumann), still("cos(pi*x)"),
               {{"mean(x*u)", "-2/pi^2"},
                {"mean(x^2*u)", "-2/pi^2"},
                {"mean((x - mean(x))^2*u^2)", "1/24 + 1/(4*pi^2)"},
                {"mean(dx(u))", "-2"},
                {"mean(x*(x < 0.25))", "1/32"}},
               1e-13);
  // Of ninth order.
  expect_equal(line(32, neumann), still("cos(pi*x)"),
               {{"mean(exp(x)*u)", "-(exp(1) + 1)/(1 + pi^2)"},
                {"mean(dx(sqrt(1 + x)))", "sqrt(2) - 1"},
                {"mean(1/(1 + x))", "log(2)"}},
               1e-10);
  const Mesh box(executor(), {{16, 4, 20}, {1, 1, 2}, {0, 0, -1}, {dirichlet, periodic, neumann}});
  expect_equal(box, still("sin(pi*x)*cos(pi*z)"), {{"integral(x*z^2*u)", "-4/pi^3"}}, 1e-13);

  for (const std::int64_t points : {1, 2, 7, 300})
    EXPECT_NEAR(measure(line(points, dirichlet), "1", "mean(u)"), 1, 1e-14) << points;
  for (int point = 0; point < 8; ++point) {
    // No point counts for less than nothing, or for much more than its share.
    const std::string spike = fmt::format("x == {}*hx", point + 0.5);
    EXPECT_NEAR(measure(line(16, dirichlet), spike, "16*mean(u)"), 1, 0.3);
    EXPECT_NEAR(measure(line(16, dirichlet), spike, "16*mean(abs(u))"), 1.1, 1.1);
  }

  PdeProblem problem = problem_of("sin(pi*x)", "-integral(u)*u", {"mean(u*sin(pi*x))"});
  EXPECT_NEAR(after_steps(line(16, dirichlet), problem, 100, 0.01), 0.5 / (1 + 2 / pi), 1e-10);
  problem.equations[0].after_step = {"u/integral(u)"};
  EXPECT_NEAR(after_steps(line(16, dirichlet), problem, 1, 0.01), pi / 4, 1e-13);
}

TEST_P(Meaning, APhaseIsDifferentiatedAcrossItsJumps) {
  expect_equal(torus(executor(), {48, 6}),
               still("(2 + cos(y))*exp(I*(3*x + sin(x) - y))", FieldType::complex),
               {{"abs(grad(arg(u)) - [3 + cos(x), -1])", "0"},
                {"laplacian(arg(u)/2)", "-sin(x)/2"},
                {"dx(atan2(imag(u), real(u)))", "3 + cos(x)"},
                {"dx(atan(imag(u)/real(u)))", "3 + cos(x)"},
                {"dx(imag(log(u)))", "3 + cos(x)"},
                {"div(abs(u)^2*grad(arg(u)))", "2*(2 + cos(y))*sin(y) - (2 + cos(y))^2*sin(x)"},
                {"dx(atan2(sin(x), cos(x)))", "1"}},
               1e-10);
}

TEST_P(Meaning, ADirectionAndALogarithmFollowTheChainRule) {
  const Mesh circle = torus(executor(), {64});
  // The phase of cos(x) + i a sin(x) turns at the rate a / |u|^2, which reaches 20 here. The mesh
  // holds |u| to under 1%, but not the direction.
  EXPECT_LT(measure(circle, "cos(x) + 0.05*I*sin(x)", "max(abs(abs(dx(sign(u))) - 0.05/abs(u)^2))",
                    FieldType::complex),
            0.2);
  EXPECT_NEAR(measure(circle, "0", "64*mean((x == 0)*dx(where(x > 1, log(x), x - 1)))"), 1, 1e-14);
}

TEST_P(Meaning, AnArcLengthIsSmoothAtWalls) {
  // 2 sqrt(2) E(1/2), with the complete elliptic integral of the second kind.
  EXPECT_NEAR(measure(line(16, dirichlet, math::pi<>), "sin(x)", "integral(hypot(u, 1))"),
              2 * std::sqrt(2) * std::comp_ellint_2(std::sqrt(0.5)), 1e-12);
}

TEST_P(Meaning, AGradientMovesNoSolenoidalFlow) {
  for (const Boundary boundary : {periodic, neumann}) {
    const Mesh mesh(executor(), {{8, 6}, {1, 1}, {}, {boundary, boundary}});
    PdeProblem problem =
        problem_of("[x < 0.4, y^2*(y < 0.5)]", "[cos(8*pi*x), cos(2*pi*y)] - [0, y < 0.5]",
                   {"max(abs(u - mean(u)))"}, FieldType::vector);
    problem.equations[0].is_solenoidal = true;
    EXPECT_LT(after_steps(mesh, problem, 2, 0.5), 1e-14);
    if (boundary == periodic) continue;
    problem.equations[0].rhs = {"grad(x^2*y + sin(pi*x))"};
    EXPECT_LT(after_steps(mesh, problem, 2, 0.5), 1e-14);
  }
}

TEST_P(Meaning, TheNyquistModeDiffusesUnderAnyCoefficient) {
  const Mesh ring = torus(executor(), {8});
  for (const char* rhs : {"dx((2 + cos(x))*dx(u))", "div((1 + u^2)*grad(u))",
                          "div((2 + sin(x))*grad(u))/(1.5 + 0.1*cos(x))",
                          "-div((0.2 + 0.1*u^2)*grad(laplacian(u) - u^3))"}) {
    EXPECT_LT(after_steps(ring, problem_of("x == pi", rhs, {"abs(mean(u*cos(4*x)))"}), 500, 0.01),
              1e-3)
        << rhs;
  }
  const auto error = [&](const Mesh& mesh, const std::string& mode, const char* rhs) {
    return after_steps(mesh, problem_of(mode, rhs, {"max(abs(u - exp(-8*t^2)*" + mode + "))"}), 50,
                       0.01);
  };
  EXPECT_LT(error(ring, "cos(4*x)", "dx(t*dx(u))"), 1e-6);
  EXPECT_LT(error(line(4, dirichlet, pi), "sin(4*x)", "dx(t*dx(u))"), 1e-6);
  EXPECT_EQ(after_steps(ring, problem_of("cos(4*x)", "0", {"max(u)"}), 1, 1), 1);

  const auto transforms = [&](const char* rhs) {
    return explain<double>(torus(executor(), {8, 8}), problem_of("0", rhs)).transforms_per_step;
  };
  // The field and its slopes, and then the fluxes.
  EXPECT_EQ(transforms("div((1 + u^2)*grad(u))"), 4 * 5);
  EXPECT_EQ(transforms("div((2 + cos(x))*grad(u))"), 4 * 4);
}

TEST_P(Meaning, AnEdgeOnAPointIsThereInEitherPrecision) {
  const Pairs counts{
      {"40*mean(x == 0.3)", "1"},           {"40*mean(x != 0.1*3)", "39"},
      {"40*mean(x < 0.3)", "26"},           {"40*mean(x <= 0.3)", "27"},
      {"40*mean(x > -0.7)", "33"},          {"40*mean(x >= -0.7)", "34"},
      {"40*mean(abs(x - 0.1) < 0.2)", "7"}, {"40*mean(x^2 <= 0.09)", "13"},
      {"40*mean(sign(x - 0.3))", "-13"},    {"40*mean(sign(sin(5*pi*x)) == 0)", "10"},
      {"40*mean(floor(x/0.1))", "-20"},     {"40*mean(where(x - 0.3, 0, 1))", "1"},
      {"40*mean(x - t == -0.4)", "1"},      {"40*mean(exp(-50*x^2) > 0)", "40"},
      {"40*mean(x == 0.3001)", "0"},        {"40*mean(asin(x) < 2)", "40"},
      {"40*mean(floor((x + 1)^0.3))", "20"}};
  expect_equal<double>(line(40, periodic, 2, -1), still("0"), counts, 1e-13);
  expect_equal<float>(line(40, periodic, 2, -1), still("0"), counts, 1e-5);
  EXPECT_EQ(measure(line(40, periodic, 2, -1), "0", "max(x == 0.3 + 1e-13)"), 0);
  EXPECT_NEAR(measure(line(10, dirichlet), "1", "integral((x == 0.15)*u/hx)"), 1, 1e-14);
  expect_equal<float>(line(30, neumann, 3e-9), still("x == 2.5e-10"), {{"30*mean(u)", "1"}}, 1e-5);
}

TEST_P(Meaning, EvenSymbolsGiveRealResultsAndHitTheirModes) {
  const auto check = [&](const char* symbol, const char* expected) {
    PdeProblem problem = still("1 + cos(2*pi*x/0.7) + cos(6*pi*x/0.7)*cos(y)");
    problem.operators = {{"G", {fmt::format(fmt::runtime(symbol), "(kx*0.7/(2*pi))")}}};
    const std::string value = fmt::format(fmt::runtime(expected), "cos(2*pi*x/0.7)");
    for (const Boundary boundary : {periodic, neumann}) {
      const Mesh mesh(executor(), {{12, 4}, {0.7, 2 * pi}, {}, {boundary, periodic}});
      // max() of two values refuses a complex one.
      expect_equal(mesh, problem, {{"max(G(u), -9)", value.c_str()}}, 1e-13);
    }
  };
  check("kx == 0", "1");
  check("kx != 0", "u - 1");
  check("kx*ky == 0", "1 + {0}");
  check("abs({0}) < 3", "1 + {0}");
  check("abs({0}) == 3", "u - 1 - {0}");
  check("({0} <= 1)*({0} >= -1)", "1 + {0}");
  check("({0} == 1) + ({0} == -1)", "{0}");
  check("max({0}, -{0})", "3*u - 3 - 2*{0}");

  PdeProblem problem = problem_of("0", "G(u)");
  problem.operators = {{"G", {"(kx < 2)*(kx > -3)"}}};
  EXPECT_THROW(explain<double>(torus(executor(), {8}), problem), InputError);
}

TEST_P(Meaning, ALatePhaseKeepsItsDigitsInSinglePrecision) {
  for (const auto& [late, early] :
       Pairs{{"cos(2*pi*(x - t))", "cos(2*pi*(x - 0.3))"},
             {"exp(I*(4*pi*x - 2*pi*t + 1))", "exp(I*(4*pi*x - 0.6*pi + 1))"},
             {"sin(u + pi*t)", "sin(u + 0.3*pi)"},
             {"tanh(x - 2*t + 2e6)", "tanh(x - 0.6)"},
             {"x - t - floor(x - t)", "x - 0.3 - floor(x - 0.3)"}}) {
    PdeProblem problem =
        problem_of("cos(2*pi*x)", "0", {fmt::format("max(abs({} - ({})))", late, early)});
    problem.start_time = 1e6 + 0.3;
    EXPECT_LT(PdeSolver<float>(line(16, periodic), problem).diagnostics()[0], 3e-6) << late;
  }
}

}  // namespace
}  // namespace meshwave::test
