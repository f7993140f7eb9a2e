#include <cmath>
#include <limits>
#include <vector>

#include <gmock/gmock.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/pde/integrate.hpp>
#include <meshwave/solvers/pde/pde_solver.hpp>

namespace meshwave {
namespace {

using testing::Each;
using testing::ElementsAre;

/// Stands for a solver, and notes the steps that it is given.
struct StepRecorder {
  double now = 0;
  std::vector<double> sizes{};

  double time() const { return now; }
  void check_finite() const {}
  void step(double dt, double end_time) {
    sizes.push_back(dt);
    now = end_time;
  }
};

PdeSolver<double> solver_of(const char* rhs) {
  return {Mesh(MeshExecutor("cpu"), {.points = {4}}),
          {.equations = {{.name = "u", .initial = {"1"}, .rhs = {rhs}}},
           .diagnostics = {{"mean", {"mean(u)"}}}}};
}

TEST(Integrate, ShortensOnlyTheLastStep) {
  StepRecorder solver{.now = 1};
  std::vector<double> seen;
  EXPECT_TRUE(integrate(solver, 1.625, 0.25, [&](auto& s) { seen.push_back(s.time()); }));
  EXPECT_THAT(solver.sizes, ElementsAre(0.25, 0.25, 0.125));
  EXPECT_THAT(seen, ElementsAre(1.25, 1.5, 1.625));
}

TEST(Integrate, TakesNoSliverOfAStepForRounding) {
  for (const double start : {0.0, -7.3, 1e6}) {
    for (const int count : {1, 3, 7, 49, 100000}) {
      StepRecorder solver{.now = start};
      const double end = start + count / 10.0;
      integrate(solver, end, 0.1);
      EXPECT_EQ(solver.time(), end);
      EXPECT_EQ(std::ssize(solver.sizes), count);
      EXPECT_THAT(solver.sizes, Each(0.1));
    }
  }
}

TEST(Integrate, RefusesThePastAndImpossibleSteps) {
  StepRecorder solver{.now = 1};
  const double infinity = std::numeric_limits<double>::infinity();
  for (const double end : {0.5, infinity, std::nan("")})
    EXPECT_THROW(integrate(solver, end, 0.1), InputError);
  for (const double dt : {0.0, -0.1, 1e-300, infinity, std::nan("")})
    EXPECT_THROW(integrate(solver, 2, dt), InputError);
  integrate(solver, 1, 0.1);
  EXPECT_TRUE(solver.sizes.empty());
}

TEST(Integrate, LetsTheObserverStopAPdeSolver) {
  PdeSolver<double> solver = solver_of("-u");
  EXPECT_FALSE(integrate(solver, 5, 0.1, [](auto& s) { return s.diagnostics()[0] > 0.5; }));
  EXPECT_EQ(solver.steps(), 7);  // The first step beyond log(2).

  integrate(solver, 1.03, 0.1);
  EXPECT_NEAR(solver.diagnostics()[0], std::exp(-1.03), 1e-15);
}

TEST(Integrate, ReportsABlowUp) {
  PdeSolver<double> solver = solver_of("u^2");
  EXPECT_THROW(integrate(solver, 3, 0.1), BlowUp);
}

}  // namespace
}  // namespace meshwave
