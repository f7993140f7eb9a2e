// Parameters that change while a solver runs.

#include <gmock/gmock.h>

#include <meshwave/solvers/pde/compiled_problem.hpp>
#include <meshwave/solvers/pde/solver_state.hpp>

#include "solvers/problems.hpp"
#include "support/devices.hpp"

namespace meshwave::test {
namespace {

using Parameters = OnEachDevice;
MESHWAVE_TEST_ON_EACH_DEVICE(Parameters);

/// With a changing parameter a, and b that follows it.
PdeProblem with_changing_a(PdeProblem problem, const std::string& value) {
  problem.parameters = {{"b", {"1 + a^2", "b"}}, {"a", {value, "a"}}};
  problem.changing_parameters = {"a"};
  return problem;
}

/// Changes a to 0.7 after two steps. The next two must be those of a solver that has that value
/// folded in. The problem's diagnostics are compared too.
void expect_steps_of_a_new_solver(const Mesh& mesh, PdeProblem problem, const char* first = "0.3") {
  SCOPED_TRACE(problem.equations[0].rhs.text);
  problem.diagnostics.push_back({"", {"mean(abs(u + x)^2)"}});
  PdeSolver<double> changed(mesh, with_changing_a(problem, first));
  // Nothing looks at `changed`, whose next step may then have begun with the old value.
  PdeSolver<double> twin(mesh, with_changing_a(problem, first));
  problem = with_changing_a(problem, "0.7");
  problem.changing_parameters = {};
  PdeSolver<double> built(mesh, problem);
  const auto step_all = [&] {
    for (PdeSolver<double>* const solver : {&changed, &twin, &built}) {
      for (int i = 0; i < 2; ++i) solver->step(0.02);
    }
  };
  step_all();
  for (const Equation& equation : problem.equations) {
    const auto copy = [&](auto field) {
      twin.get(equation.name, field);
      built.set(equation.name, field);
    };
    equation.type == FieldType::complex ? copy(Field<Complex<double>>(mesh))
                                        : copy(Field<double>(mesh));
  }

  const detail::Graph& graph = detail::PdeSolverState<double>::compiled(changed).graph;
  const int nodes = graph.size();
  const auto allocations = mesh.executor().counts().allocations;
  changed.set_parameter("a", 0.7);
  step_all();
  EXPECT_EQ(graph.size(), nodes);
  EXPECT_EQ(mesh.executor().counts().allocations, allocations);

  // The rounding of two steps, and of the transforms that copied the state.
  const auto near = testing::DoubleNear(1e-13);
  EXPECT_THAT(changed.diagnostics(), testing::Pointwise(near, built.diagnostics()));
  EXPECT_THAT(twin.diagnostics(), testing::Not(testing::Pointwise(near, built.diagnostics())));
  if (problem.equations[0].type == FieldType::complex) return;
  EXPECT_THAT(values_of<double>(changed, mesh),
              testing::Pointwise(near, values_of<double>(built, mesh)));
}

TEST_P(Parameters, AChangeGivesTheStepsOfANewSolverAndBuildsNoGraph) {
  // Random starts fill the Nyquist modes too.
  const Mesh mesh = torus(executor(), {8, 6});
  for (const char* rhs :
       {"a*laplacian(u) - u^3", "laplacian(u) - a*u^3 + u^2/b",
        "a*laplacian(u^3 - u - b*laplacian(u))", "laplacian(u) + u*cos(x + a) + exp(a*sin(y))",
        "u*dx(a*dx(u) + u^2)/4 - (a > 0.5)*u", "a*div((1 + u^2)*grad(u - laplacian(u)/(20*b)))",
        "sin(b*t)*u + a*mean(u)*laplacian(u)", "advect([a, b], u) + where(a > 0.5, 1, 2)*u^2"})
    expect_steps_of_a_new_solver(mesh, problem_of("0.3*normal()", rhs));
  expect_steps_of_a_new_solver(mesh, problem_of("normal()", "a*(laplacian(u) + dx(u^2) + cos(x))"),
                               "0");
  expect_steps_of_a_new_solver(
      mesh, problem_of("normal()", "0", {"a*mean(u^2) + mean(dx(b*dx(u))*u)/9"}));
  expect_steps_of_a_new_solver(
      mesh, problem_of("exp(I*x) + cos(y)", "(a + I*b)*laplacian(u) + I*a*abs(u)^2*u", {},
                       FieldType::complex));
}

TEST_P(Parameters, ChangeInSymbolsNoiseCouplingAndConstraints) {
  const Mesh mesh = torus(executor(), {8, 6});
  PdeProblem problem = problem_of("0.3*normal()", "G(u + 1) + H(u^2) + u*G(t + u^2)");
  problem.operators = {{"G", {"1/(a + k2) + I*b*kx"}}, {"H", {"b/k2"}, Formula{"a"}}};
  expect_steps_of_a_new_solver(mesh, problem);

  problem = problem_of("cos(x)", "laplacian(u) - u^3");
  problem.equations[0].noise = Noise{{"a"}};
  expect_steps_of_a_new_solver(mesh, problem, "0");
  // The new coupling takes several more doublings.
  problem.equations[0].rhs.text = "laplacian(u) + 200*a*v";
  problem.equations.push_back({.name = "v", .rhs = {"b*laplacian(v) - 100*a*u"}});
  expect_steps_of_a_new_solver(mesh, problem, "0");

  problem = problem_of("cos(x)", "laplacian(u^3)/4");
  problem.equations[0].stiff = {"a*laplacian(u) - b*u"};
  expect_steps_of_a_new_solver(mesh, problem);

  problem = problem_of("cos(x)", "laplacian(u) + sin(y)");
  problem.equations[0].after_step = {"u*sqrt(a/mean(u^2))"};
  expect_steps_of_a_new_solver(mesh, problem);

  const Mesh box(executor(), {.points = {12}, .length = {3}, .boundary = {Boundary::neumann}});
  expect_steps_of_a_new_solver(box, problem_of("cos(pi*x/3)", "a*dx((1 + u^2)*dx(u)) + b*x*u"));
}

TEST_P(Parameters, AStiffTermStaysExact) {
  PdeSolver<double> solver(torus(executor(), {32}),
                           with_changing_a(problem_of("sin(x) + cos(15*x)", "b*laplacian(u)",
                                                      {"max(abs(u - exp(-1 - b*(t - 1))*sin(x)))"}),
                                           "0"));
  solver.step(1);
  solver.set_parameter("a", 2);
  solver.step(1);
  EXPECT_LT(solver.diagnostics()[0], 1e-15);
}

TEST(ChangingParameters, TakeNoMoreTransformsAndShowTheirValues) {
  const PdeExplanation found = explain<double>(
      torus(MeshExecutor("cpu"), {8, 8}),
      with_changing_a(problem_of("0", "a*laplacian(u^3 + b*u^2 - b*laplacian(u))"), "2"));
  EXPECT_EQ(found.transforms_per_step, 8);
  EXPECT_EQ(found.splits[0].stiff_part, "-10*laplacian(laplacian(u))");
}

TEST(ChangingParameters, MoveASwitchInTimeAndTheMomentOfStopping) {
  // u = max(t - a, 0), up to the value b.
  PdeProblem problem = with_changing_a(problem_of("0", "t > a", {"mean(u)"}), "9");
  problem.stop_when = {"mean(u) > b"};
  problem.error_control.emplace();
  PdeSolver<double> solver(torus(MeshExecutor("cpu"), {4}), problem);
  while (solver.time() < 0.25) solver.step_towards(0.25);
  solver.set_parameter("a", 0.5);
  while (!solver.should_stop() && solver.time() < 5) solver.step_towards(5);
  // That moment is sought to 1e-9 of a step.
  EXPECT_NEAR(solver.time(), 1.75, 1e-8);
}

TEST(ChangingParameters, AreRefusedWhereTheStructureDependsOnThem) {
  const Mesh box(MeshExecutor("cpu"), {.points = {8}, .boundary = {Boundary::neumann}});
  const auto refuses = [&](const PdeProblem& problem, const char* words) {
    EXPECT_THAT([&] { explain<double>(box, problem); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(words)));
  };
  refuses(with_changing_a(problem_of("0", "u^b"), "1"), "exponent");
  refuses(with_changing_a(problem_of("0", "where(a, u, u^2)"), "1"), "choose between");
  refuses(with_changing_a(problem_of("0", "inv_laplacian(sin(a*x)*dx(u))"), "pi"), "symmetry");
  refuses(with_changing_a(problem_of("0", "u"), "I"), "one real number");
  PdeProblem problem = with_changing_a(problem_of("0", "u"), "1");
  problem.changing_parameters = {"a", "b"};
  refuses(problem, "b: a changing parameter");
  problem.changing_parameters = {"u"};
  refuses(problem, "no parameter \"u\"");
}

TEST(ChangingParameters, HaveTheNextGivenStepChecked) {
  PdeProblem problem = with_changing_a(problem_of("1", "-a*u^3", {"mean(u)"}), "0.01");
  problem.method = Method::etd1;
  problem.splits_steps = true;
  PdeSolver<double> solver(torus(MeshExecutor("cpu"), {16}), problem);
  for (int i = 0; i < 20; ++i) solver.step(0.05);
  solver.set_parameter("a", 30);
  solver.step(0.05);
  // 1/u^2 grows by 2 a t. One whole step would make u negative.
  EXPECT_NEAR(solver.diagnostics()[0], 1 / std::sqrt(1 + 0.02 + 3), 1e-3);
}

TEST(ChangingParameters, DecideNoRuleAtWallsAndNoSideOfACut) {
  const Mesh box(MeshExecutor("cpu"),
                 {.points = {16}, .length = {math::pi<>}, .boundary = {Boundary::neumann}});
  const auto value_of = [&](const char* formula) {
    return PdeSolver<double>(box, with_changing_a(problem_of("cos(4*x)", "0", {formula}), "0"))
        .diagnostics()[0];
  };
  for (const char* formula : {"integral(u*cos(a*x))", "max(inv_laplacian(u + a*dx(u)))"}) {
    EXPECT_THAT([&] { value_of(formula); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr("changing_parameters")));
  }
  EXPECT_NEAR(value_of("integral(b*u*cos(4*x))"), math::pi<> / 2, 1e-14);
  EXPECT_EQ(value_of("imag(sqrt(-1 - I*a))"), 1);
}

TEST(ChangingParameters, AValueThatIsRefusedChangesNothing) {
  PdeProblem problem =
      with_changing_a(problem_of("1", "u/(a - 2) + G(u) + a*u^2", {"a", "b"}), "1");
  problem.operators = {{"G", {"k2/(k2 + a - 3)"}}};
  problem.equations[0].noise = Noise{{"a"}};
  problem.equations[0].after_step = {"u + (a > 4)"};
  problem.splits_steps = true;
  PdeSolver<float> solver(torus(MeshExecutor("cpu"), {4}), problem);
  const auto refuses = [&](const char* name, double value, const char* words) {
    EXPECT_THAT([&] { solver.set_parameter(name, value); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(words)));
    EXPECT_THAT(solver.diagnostics(), testing::ElementsAre(1, 2));
  };
  refuses("b", 1, "changing_parameters");
  refuses("a", NAN, "finite number");
  refuses("a", 2, "rhs: a constant here is not finite");
  refuses("a", 3, "not finite at k = 0");
  refuses("a", -1, "not negative");
  refuses("a", 1e-50, "beyond single precision");
  refuses("a", 5, "after_step");
  solver.set_parameter("a", 0.5);
  EXPECT_THAT(solver.diagnostics(), testing::ElementsAre(0.5, 1.25));
}

}  // namespace
}  // namespace meshwave::test
