#include <random>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "solvers/problems.hpp"
#include "support/devices.hpp"
#include "support/host.hpp"

namespace meshwave::test {
namespace {

using enum Boundary;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

using Walls = OnEachDevice;
MESHWAVE_TEST_ON_EACH_DEVICE(Walls);

/// Of length pi between walls and 2 pi elsewhere, so that wavenumbers are whole.
Mesh box_of(const MeshExecutor& executor, const std::vector<std::int64_t>& points,
            const std::vector<Boundary>& boundary) {
  MeshGeometry geometry{.points = points, .boundary = boundary};
  for (const Boundary each : boundary)
    geometry.length.push_back((each == periodic ? 2 : 1) * std::numbers::pi);
  return {executor, geometry};
}

/// A field with its mirror images, on the periodic mesh of twice the size along each wall axis.
std::vector<double> mirrored(const Mesh& mesh, const std::array<Boundary, 3>& boundary,
                             const std::vector<double>& values) {
  const Extents n = mesh.points();
  const auto doubled = [&](int axis) { return boundary[axis] == periodic ? n[axis] : 2 * n[axis]; };
  std::vector<double> all;
  for_points(Extents{doubled(0), doubled(1), doubled(2)}, [&](Index p) {
    double sign = 1;
    const auto inside = [&](int axis) {
      if (p[axis] < n[axis]) return p[axis];
      sign *= boundary[axis] == dirichlet ? -1 : 1;
      return 2 * n[axis] - 1 - p[axis];
    };
    const std::int64_t rank = inside(0) + n.x * (inside(1) + n.y * inside(2));
    all.push_back(sign * values[rank]);
  });
  return all;
}

/// The method of images: from seeded noise, two steps between walls are those of the mirrored
/// fields.
void expect_same_as_images(const Mesh& mesh, PdeProblem problem) {
  MeshGeometry doubled = mesh.geometry();
  for (int axis = 0; axis < mesh.dimension(); ++axis) {
    if (std::exchange(doubled.boundary[axis], periodic) == periodic) continue;
    doubled.points[axis] *= 2;
    doubled.length[axis] *= 2;
  }
  const Mesh images(MeshExecutor("cpu"), doubled);
  PdeProblem periodic_problem = problem;
  for (std::size_t i = 0; i < problem.equations.size(); ++i) {
    const auto noise = [&, i](int part) {
      std::mt19937 random(static_cast<unsigned>(3 * i) + part);
      std::vector<double> values(mesh.points().count());
      for (double& value : values) value = static_cast<double>(random() % 2001) / 1000 - 1;
      return values;
    };
    problem.equations[i].initial_values = noise;
    periodic_problem.equations[i].boundary = {};
    periodic_problem.equations[i].initial_values = [&, i, noise](int part) {
      return mirrored(mesh, boundaries_of(mesh, problem.equations[i], part), noise(part));
    };
  }

  PdeSolver<double> between_walls(mesh, problem);
  PdeSolver<double> with_images(images, periodic_problem);
  EXPECT_THAT(between_walls.warnings(), IsEmpty());
  const double step =
      0.1 * std::pow(std::min({mesh.spacing().x, mesh.spacing().y, mesh.spacing().z}), 2);
  for (PdeSolver<double>* const solver : {&between_walls, &with_images}) {
    for (int i = 0; i < 2; ++i)
      problem.error_control ? solver->step_towards(5 * step) : solver->step(step);
  }
  EXPECT_NEAR(between_walls.time(), with_images.time(), 1e-9 * step);
  for (const Equation& equation : problem.equations) {
    const bool is_vector = equation.type == FieldType::vector;
    for (int part = 0; part < (is_vector ? mesh.dimension() : 1); ++part) {
      const std::string name = is_vector ? equation.name + '.' + "xyz"[part] : equation.name;
      const auto found = mirrored(mesh, boundaries_of(mesh, equation, part),
                                  values_of<double>(between_walls, mesh, name.c_str()));
      const auto expected = values_of<double>(with_images, images, name.c_str());
      double error = 0;
      for (std::size_t i = 0; i < found.size(); ++i)
        error = math::max(error, std::abs(found[i] - expected[i]));
      EXPECT_LT(error, problem.error_control ? 1e-9 : 1e-13)
          << name << " on " << to_string(mesh.points()) << ": " << to_string(mesh.boundary(0))
          << ' ' << to_string(mesh.boundary(1)) << ' ' << to_string(mesh.boundary(2));
    }
  }
}

void expect_every_mix_of_walls_is_right(const MeshExecutor& executor,
                                        const std::vector<std::int64_t>& points,
                                        Dealias dealias = Dealias::none) {
  for (int mix = 1; mix < std::pow(3, points.size()); ++mix) {
    std::vector<Boundary> boundary;
    for (int rest = mix; boundary.size() < points.size(); rest /= 3)
      boundary.push_back(static_cast<Boundary>(rest % 3));
    PdeProblem problem =
        problem_of("0", "laplacian(u) + dx(dx(u)) - u*dot(grad(u), grad(u)) + laplacian(u^3)/9");
    problem.dealias = dealias;
    expect_same_as_images(box_of(executor, points, boundary), problem);
  }
}

TEST_P(Walls, OnAnyMixOfAxesActAsMirrors) {
  for (const std::vector<std::int64_t>& points : {std::vector<std::int64_t>{1},
                                                  {2},
                                                  {13},
                                                  {30},
                                                  {45},
                                                  {6, 5},
                                                  {1, 7},
                                                  {9, 1},
                                                  {5, 4, 3},
                                                  {3, 1, 4}}) {
    expect_every_mix_of_walls_is_right(executor(), points);
  }
  expect_every_mix_of_walls_is_right(executor(), {9, 8}, Dealias::half);
}

TEST(CpuWalls, ActAsMirrorsOnLongAndAwkwardMeshesWithEachInstructionSet) {
  for (const detail::Simd simd : available_simd()) {
    const ScopedVariable chosen("MESHWAVE_SIMD", to_string(simd));
    const MeshExecutor cpu("cpu");
    for (const std::vector<std::int64_t>& points :
         {std::vector<std::int64_t>{64}, {1001}, {40000}, {300, 21}, {22, 280}, {17, 10, 19}}) {
      expect_every_mix_of_walls_is_right(cpu, points);
    }
    expect_every_mix_of_walls_is_right(cpu, {100}, Dealias::two_thirds);
  }
}

TEST_P(Walls, HoldConvectionWithAConstraintCouplingAndErrorControl) {
  PdeProblem problem{
      .equations = {
          {"u", FieldType::vector, {"0"}, {"cross(u, curl(u)) + laplacian(u) + 30*[0, 0, T]"}},
          {"T", FieldType::real, {"0"}, {"-advect(u, T) + 2*laplacian(T) + u.z"}}}};
  problem.equations[0].is_solenoidal = true;
  problem.equations[1].boundary[2] = {dirichlet};
  expect_same_as_images(box_of(executor(), {4, 5, 3}, {neumann, neumann, neumann}), problem);
  problem.error_control = {1e-4, 1};
  expect_same_as_images(box_of(executor(), {4, 3, 5}, {neumann, periodic, neumann}), problem);
}

TEST_P(Walls, MeasureErrorsAsTheirImagesDo) {
  PdeProblem problem = problem_of("0", "laplacian(u) - 9*u^3");
  problem.error_control = {1e-5, 1};
  expect_same_as_images(box_of(executor(), {40}, {dirichlet}), problem);
  expect_same_as_images(box_of(executor(), {7, 6}, {neumann, dirichlet}), problem);
}

TEST_P(Walls, LetEachModeDecayAtItsOwnRate) {
  const Mesh mesh = box_of(executor(), {7, 5, 9}, {dirichlet, periodic, neumann});
  // The highest sine, which has no slope at any point.
  const std::string mode = "sin(7*x)*cos(2*y + 1)*cos(8*z)";
  const PdeProblem real =
      problem_of(mode, "laplacian(u)", {fmt::format("max(abs(u - exp(-117*t)*{}))", mode)});
  EXPECT_LT(after_steps(mesh, real, 1, 0.01), 1e-14);
  EXPECT_LT(after_steps<float>(mesh, real, 1, 0.01), 1e-5);
  EXPECT_LT(
      after_steps(box_of(executor(), {7, 6}, {dirichlet, neumann}),
                  problem_of("sin(3*x)*cos(y)", "I*laplacian(u)",
                             {"max(abs(u - exp(-10*I*t)*sin(3*x)*cos(y)))"}, FieldType::complex),
                  1, 0.3),
      1e-14);
}

TEST_P(Walls, DrawTheSameRandomNumbersAsAPeriodicMesh) {
  const PdeProblem problem = problem_of("normal()", "0");
  const Mesh walled = box_of(executor(), {5, 4, 3}, {dirichlet, neumann, periodic});
  const Mesh plain = torus(MeshExecutor("cpu"), {5, 4, 3});
  PdeSolver<double> first(walled, problem);
  PdeSolver<double> second(plain, problem);
  EXPECT_THAT(values_of<double>(first, walled),
              testing::Pointwise(testing::DoubleNear(1e-14), values_of<double>(second, plain)));
}

TEST(WallSymmetry, ThatATermLacksIsNamedAndStillConverges) {
  const auto warnings = [](Boundary boundary, const std::string& rhs) {
    return explain<double>(box_of(MeshExecutor("cpu"), {32}, {boundary}), problem_of("0", rhs))
        .warnings;
  };
  EXPECT_THAT(warnings(neumann, "1 + cos(3*x)*u^2 + dx(sin(x)*exp(u)) + sin(x)*dx(u)"), IsEmpty());
  EXPECT_THAT(
      warnings(dirichlet, "sin(x)*cos(t) + tanh(u) + u*dx(u) + u*abs(u)^2 + exp(-30*(x - 1.5)^2)"),
      IsEmpty());
  EXPECT_THAT(warnings(neumann, "laplacian(u) - 2*dx(u)"),
              ElementsAre(HasSubstr("the term dx(u) lacks")));
  EXPECT_THAT(warnings(neumann, "u + x*u"), ElementsAre(HasSubstr("the term x*u lacks")));
  EXPECT_THAT(warnings(dirichlet, "u - u^2"), ElementsAre(HasSubstr("the term u^2 lacks")));

  // u'' = -1 between cold walls has u = x (pi - x) / 2.
  const auto error = [](std::int64_t points) {
    return after_steps(box_of(MeshExecutor("cpu"), {points}, {dirichlet}),
                       problem_of("0", "laplacian(u) + 1", {"max(abs(u - x*(pi - x)/2))"}), 1, 40);
  };
  EXPECT_LT(error(32), 1e-3);
  EXPECT_NEAR(error(32) / error(64), 4, 0.2);
}

TEST(WallConditions, ThatTheMethodCannotHoldAreRefused) {
  PdeProblem problem = problem_of("0", "laplacian(u)", {}, FieldType::vector);
  problem.equations[0].is_solenoidal = true;
  const auto explained = [&](Boundary boundary) {
    return [&, boundary] {
      explain<double>(box_of(MeshExecutor("cpu"), {8, 8}, {periodic, boundary}), problem);
    };
  };
  EXPECT_THAT(explained(dirichlet), ThrowsMessage<InputError>(HasSubstr("no-slip")));
  problem.equations[0].boundary[0] = {neumann};
  EXPECT_THAT(explained(neumann), ThrowsMessage<InputError>(HasSubstr("periodic along x")));
}

TEST(WallSymmetry, HoldsForACoefficientThatSwitchesOn) {
  PdeProblem problem = problem_of("cos(x)", "0", {"max(abs(dx((t > 1)*sin(x)*u) - cos(2*x)))"});
  problem.start_time = 2;
  EXPECT_LT(
      PdeSolver<double>(box_of(MeshExecutor("cpu"), {16}, {neumann}), problem).diagnostics()[0],
      1e-14);
}

TEST(WallSymmetry, OfAFieldHoldsInTheStartsOfOthers) {
  PdeProblem problem = problem_of("1", "0", {"max(abs(v - x*(x - pi)/2))"});
  problem.equations.push_back({"v", FieldType::real, {"inv_laplacian(u)"}, {"0"}});
  // The sine series of a constant is of second order: h^2 / 8 here.
  EXPECT_LT(
      PdeSolver<double>(box_of(MeshExecutor("cpu"), {64}, {dirichlet}), problem).diagnostics()[0],
      4e-4);
}

TEST(DirichletWalls, HoldForAnyFunctionOfTheFieldUnderAnOperator) {
  const Mesh mesh = box_of(MeshExecutor("cpu"), {64}, {dirichlet});
  // Both errors are of second order, and h^2 is 0.0024.
  EXPECT_LT(measure(mesh, "sin(x)", "max(abs(inv_laplacian(u + 1) + sin(x) - x*(x - pi)/2))"),
            0.0024);
  EXPECT_LT(measure(mesh, "sin(x)", "max(abs(inv_laplacian(u^2) - x*(x - pi)/4 + sin(x)^2/4))"),
            0.0024);

  // What leaves through the walls is the slope of exp(u) there, which starts at 1 on each.
  constexpr double step = 1e-6;
  const PdeProblem problem = problem_of("sin(x)", "laplacian(exp(u))", {"integral(u - sin(x))"});
  EXPECT_NEAR(after_steps(mesh, problem, 1, step) / step, -2, 0.1);
}

}  // namespace
}  // namespace meshwave::test
