// The advection of a flow by itself, which is rewritten to take fewer transforms.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "solvers/problems.hpp"
#include "support/devices.hpp"

namespace meshwave::test {
namespace {

using Advection = OnEachDevice;
MESHWAVE_TEST_ON_EACH_DEVICE(Advection);

/// It begins with a mean, and with every mode that dealiasing keeps.
PdeProblem flow_of(const std::string& rhs) {
  PdeProblem problem = problem_of("0.3 + normal()", rhs);
  problem.parameters = {{"a", {"0.7"}}, {"b", {"1.3"}}};
  problem.changing_parameters = {"a", "b"};
  problem.definitions = {{"psi", {"-inv_laplacian(u)"}}};
  problem.operators = {{"screened", {"-1/(b + a*k2)"}}, {"surface", {"1/sqrt(1 + k2)"}}};
  problem.dealias = Dealias::two_thirds;
  return problem;
}

PdeProblem velocity_of(const std::string& rhs, int dimension) {
  PdeProblem problem = flow_of(rhs);
  problem.equations[0].type = FieldType::vector;
  problem.equations[0].is_solenoidal = true;
  problem.equations[0].initial.text =
      dimension == 2 ? "[0.3 + normal(), normal()]" : "[0.3 + normal(), normal(), normal()]";
  return problem;
}

template <class Real = double>
int transforms_of(const Mesh& mesh, const PdeProblem& problem) {
  return explain<Real>(mesh, problem).transforms_per_step / 4;
}

/// Compares some steps with those of the products as typed. A factor that is 1 at all times, but is
/// not constant, keeps them so.
template <class Real = double>
void expect_same_flow(const Mesh& mesh, PdeProblem problem, int transforms) {
  SCOPED_TRACE(problem.equations[0].rhs.text);
  EXPECT_EQ(transforms_of<Real>(mesh, problem), transforms);
  const auto evolved = [&] {
    PdeSolver<Real> solver(mesh, problem);
    solver.set_parameter("a", 0.4);
    for (int i = 0; i < 3; ++i) solver.step(0.01);
    const bool is_vector = problem.equations[0].type == FieldType::vector;
    return values_of<Real>(solver, mesh, is_vector ? "u.y" : "u");
  };
  const std::vector<Real> found = evolved();
  std::string& rhs = problem.equations[0].rhs.text;
  rhs = fmt::format("cos(min(t, 0))*({})", rhs);
  const std::vector<Real> expected = evolved();
  // Rounding alone, where the steps change the field by a few parts in a hundred.
  const double tolerance = 100 * std::numeric_limits<Real>::epsilon() * std::ranges::max(expected);
  for (std::size_t i = 0; i < found.size(); ++i) ASSERT_NEAR(found[i], expected[i], tolerance);
}

TEST_P(Advection, AVorticityTakesFourTransformsHoweverItIsTyped) {
  const Mesh mesh(executor(), {{12, 15}, {5, 7}});
  for (const char* rhs :
       {"-advect(curl(psi), u)", "dx(psi)*dy(u) - dy(psi)*dx(u)", "-div(curl(psi)*u)",
        "3*a*dx(psi/b)*dy(u) - dy(psi)*(a*dx(3*u))/b + a*sin(x)",
        "curl(advect(curl(psi), curl(psi)))", "(dx(psi) + a)*(dy(u) + b) - (dy(psi) - 2)*dx(u)",
        "surface(advect(curl(u), a*(dx(dx(u)) + dy(dy(u))) - b*u))",
        "advect(curl(screened(u)), u)"}) {
    // A steady force is transformed once, before the steps.
    expect_same_flow(mesh, flow_of(rhs), 4);
  }
  PdeProblem small = flow_of("advect(curl(screened(u)), u)");
  small.operators[0].symbol.text = "2/(1e18 + k2/a)";
  expect_same_flow(Mesh(executor(), {{12, 15}, {5e-9, 7e-9}}), small, 4);
}

TEST_P(Advection, MeetsTheJacobianOfTwoWaves) {
  // With psi = sin(x) + sin(2y), u = sin(x) + 4 sin(2y).
  PdeProblem problem = flow_of("dx(psi)*dy(u) - dy(psi)*dx(u) - 6*cos(x)*cos(2*y)");
  problem.equations[0].initial.text = "0.5 + sin(x) + 4*sin(2*y)";
  problem.diagnostics = {{"error", {"max(abs(u - 0.5 - sin(x) - 4*sin(2*y)))"}}};
  EXPECT_LT(after_steps(torus(executor(), {12, 15}), problem, 5, 0.02), 1e-14);
}

TEST_P(Advection, WhatOnlyResemblesItIsLeftAsTyped) {
  const Mesh mesh(executor(), {{12, 15}, {5, 7}});
  for (const char* rhs :
       {"dx(psi)*dy(u) + dy(psi)*dx(u)", "dx(psi)*dy(u) - 1.000000001*dy(psi)*dx(u)",
        "a*dx(psi)*dy(u) - 0.7*dy(psi)*dx(u)", "advect(curl(surface(u)), u)"})
    expect_same_flow(mesh, flow_of(rhs), 5);
  // The first factor of the second term is the mean, and so is zero for every wave.
  expect_same_flow(mesh, flow_of("advect(curl(psi), u) + (u + laplacian(psi))*dx(u)"), 6);
  PdeProblem problem = flow_of("advect(curl(psi), u)");
  EXPECT_EQ(transforms_of<float>(mesh, problem), 5);
  problem.dealias = Dealias::none;
  expect_same_flow(mesh, problem, 5);
  problem = velocity_of("advect(u, u)", 2);
  problem.equations[0].is_solenoidal = false;
  expect_same_flow(mesh, problem, 8);
}

TEST_P(Advection, TheWholeSystemDecidesWhetherItPays) {
  const Mesh mesh(executor(), {{12, 15}, {5, 7}});
  PdeProblem problem = flow_of("-advect(curl(psi), u) + cos(t)*dx(c)");
  problem.equations.push_back({"c", FieldType::real, {"normal()"}, {"-advect(curl(psi), c)"}});
  expect_same_flow(mesh, problem, 7);
  // Magnetohydrodynamics, which takes 10 as typed.
  problem.equations[0].rhs.text = "-advect(curl(psi), u) - advect(curl(c), laplacian(c))/20";
  expect_same_flow(mesh, problem, 7);
  // The slopes are needed anyway, so the other form would take 7.
  expect_same_flow(mesh, flow_of("advect(curl(psi), u) + sin(dx(u)*dy(u))"), 5);
}

TEST_P(Advection, ASolenoidalVelocityTakesFourTransformsInAPlaneAndEightInSpace) {
  for (const char* rhs : {"-a*advect(u, u)", "cross(u, curl(u)) + grad(dot(u, u))"}) {
    expect_same_flow(Mesh(executor(), {{12, 15}, {5, 7}}), velocity_of(rhs, 2), 4);
    expect_same_flow(Mesh(executor(), {{8, 7, 9}, {5, 7, 6}}), velocity_of(rhs, 3), 8);
  }
  // The square of this velocity is beyond single precision.
  PdeProblem tiny = velocity_of("-advect(u, u)", 2);
  tiny.equations[0].initial.text = "1e-24*[normal(), normal()]";
  expect_same_flow<float>(Mesh(executor(), {{12, 15}, {5e-24, 7e-24}}), tiny, 4);
}

TEST_P(Advection, WallsAllowItWhereTheyKeepItsSymmetry) {
  const auto box = [&](Boundary wall) {
    return Mesh(executor(), {.points = {12, 10}, .length = {5, 7}, .boundary = {wall, wall}});
  };
  expect_same_flow(box(Boundary::dirichlet), flow_of("-advect(curl(psi), u)"), 4);
  expect_same_flow(box(Boundary::neumann), flow_of("-advect(curl(psi), u)"), 5);
  expect_same_flow(box(Boundary::neumann), velocity_of("-advect(u, u)", 2), 4);
}

}  // namespace
}  // namespace meshwave::test
