#include <gmock/gmock.h>

#include "solvers/problems.hpp"
#include "support/devices.hpp"

namespace meshwave::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

using Noises = OnEachDevice;
MESHWAVE_TEST_ON_EACH_DEVICE(Noises);

/// Of oblong cells with this volume.
Mesh cells_of(std::int64_t columns, double volume, Boundary boundary = Boundary::periodic) {
  return {MeshExecutor("cpu"),
          {{columns, 100},
           {static_cast<double>(columns) * 0.5, 200 * volume},
           {},
           {boundary, boundary}}};
}

/// The means of the diagnostics over 25 times that are `gap` apart, each reached in `steps`.
std::vector<double> stationary(const Mesh& mesh, const PdeProblem& problem, double gap, int steps) {
  PdeSolver<double> solver(mesh, problem);
  std::vector<double> means(problem.diagnostics.size());
  for (int sample = -1; sample < 25; ++sample) {
    for (int i = 0; i < steps; ++i) solver.step(gap / steps);
    const std::vector<double> values = solver.diagnostics();
    for (std::size_t i = 0; i < means.size() && sample >= 0; ++i) means[i] += values[i] / 25;
  }
  return means;
}

PdeProblem with_noise(PdeProblem problem, const std::string& variance, bool is_conserved = false) {
  problem.equations.back().noise = {{variance}, is_conserved};
  return problem;
}

// With at least 40 x 100 x 25 samples, a variance has a standard error below 0.45%.
constexpr double four_sigma = 0.018;

TEST(WhiteNoise, GivesTheStationaryVarianceAtAnyStepAndCell) {
  const PdeProblem problem = with_noise(problem_of("0", "-u", {"mean(u^2)"}), "1");
  for (const Mesh& mesh :
       {cells_of(40, 0.1), cells_of(45, 2), cells_of(41, 2, Boundary::dirichlet)}) {
    const double expected = static_cast<double>(mesh.points().count()) / (2 * mesh.volume());
    for (const int steps : {1, 7})
      EXPECT_NEAR(stationary(mesh, problem, 3, steps)[0] / expected, 1, four_sigma);
  }
}

TEST(WhiteNoise, OfAComplexFieldHasItsVarianceInTheModulus) {
  const PdeProblem problem =
      with_noise(problem_of("0", "-u + I*laplacian(u) + dx(u)",
                            {"mean(abs(u)^2)", "real(mean(u^2))"}, FieldType::complex),
                 "3");
  const std::vector<double> means = stationary(cells_of(40, 0.5), problem, 3, 2);
  EXPECT_NEAR(means[0] / 3, 1, four_sigma);
  EXPECT_NEAR(means[1] / 3, 0, four_sigma);
}

TEST(ConservedNoise, KeepsTheMeanAndGivesEquipartition) {
  // The energy is (u^2 + |grad u|^2) / 2, and each mode holds T / 2 of it.
  const PdeProblem problem =
      with_noise(problem_of("0", "laplacian(u - laplacian(u))",
                            {"integral(u*(u - laplacian(u)))", "abs(mean(u))"}),
                 "2*0.7", true);
  const std::vector<double> means =
      stationary(cells_of(40, 0.05, Boundary::neumann), problem, 300, 2);
  EXPECT_NEAR(means[0] / (0.7 * 3999), 1, four_sigma);
  EXPECT_LT(means[1], 1e-15);
}

TEST(CoupledNoise, GivesEquipartitionInADampedWaveAtAnyStep) {
  PdeProblem problem =
      problem_of("0", "v", {"integral(u*(u - laplacian(u)))", "integral(v^2)", "integral(u*v)"});
  problem.equations.push_back({"v", FieldType::real, {"0"}, {"laplacian(u) - u - 2*v"}});
  for (const int steps : {1, 20}) {
    const std::vector<double> means =
        stationary(cells_of(40, 0.5), with_noise(problem, "2*2*0.7"), 5, steps);
    EXPECT_NEAR(means[0] / (0.7 * 4000), 1, four_sigma);
    EXPECT_NEAR(means[1] / (0.7 * 4000), 1, four_sigma);
    EXPECT_NEAR(means[2] / (0.7 * 4000), 0, four_sigma);
  }
}

TEST(SolenoidalNoise, FeedsOnlyTheModesWithoutDivergence) {
  PdeProblem problem = with_noise(
      problem_of("0", "-u", {"integral(dot(u, u))", "max(abs(div(u)))"}, FieldType::vector), "2");
  problem.equations[0].is_solenoidal = true;
  const std::vector<double> means = stationary(cells_of(40, 0.5), problem, 3, 1);
  // One for each mode below Nyquist's, another for the mean, and the shortest shear along each
  // axis.
  EXPECT_NEAR(means[0] / (39 * 99 + 3), 1, four_sigma);
  EXPECT_LT(means[1], 1e-12);
}

TEST(VaryingNoise, AddsTheIntegralOfItsVariance) {
  const PdeProblem problem = with_noise(
      problem_of("0", "0", {"integral(u^2*(x < 200))", "max(abs(u)*(x >= 200))"}), "t*(x < 200)");
  PdeSolver<double> solver(cells_of(800, 1), problem);
  for (int i = 0; i < 3; ++i) solver.step(1);
  EXPECT_NEAR(solver.diagnostics()[0] / (4.5 * 40000), 1, 0.03);
  EXPECT_LT(solver.diagnostics()[1], 1e-13);
}

TEST_P(Noises, DependOnTheSeedAndTheFieldButNotOnTheDevice) {
  PdeProblem problem = with_noise(
      problem_of("0", "laplacian(u) - u^3", {"mean(u*x*y)", "mean(u*v)/mean(u^2)"}), "1");
  problem.equations.push_back(problem.equations[0]);
  problem.equations[1].name = "v";
  const auto after_two_steps = [&](const MeshExecutor& device, std::uint64_t seed) {
    problem.seed = seed;
    PdeSolver<double> solver(torus(device, {20, 21}), problem);
    for (int i = 0; i < 2; ++i) solver.step(1e-3);
    return solver.diagnostics();
  };
  const std::vector<double> here = after_two_steps(executor(), 1);
  EXPECT_NEAR(here[0], after_two_steps(MeshExecutor("cpu", {.threads = 1}), 1)[0], 1e-13);
  EXPECT_GT(std::abs(here[0] - after_two_steps(executor(), 2)[0]), 1e-4);
  EXPECT_NEAR(here[1], 0, 0.2);
}

/// One unit step of pure noise on unit cells, which leaves the normal numbers themselves.
template <class Real>
std::vector<Real> numbers_on(const MeshExecutor& device, const std::vector<std::int64_t>& points,
                             const std::vector<Boundary>& boundary = {}) {
  const Mesh mesh(device, {points, {points.begin(), points.end()}, {}, boundary});
  PdeSolver<Real> solver(mesh, with_noise(problem_of("0", "0"), "1"));
  solver.step(1);
  return values_of<Real>(solver, mesh);
}

TEST_P(Noises, GiveEachPointItsOwnNumberInAnyLayoutAndPrecision) {
  using enum Boundary;
  using testing::Pointwise;
  const std::vector<double> expected = numbers_on<double>(MeshExecutor("cpu"), {630});
  // Rows of odd length split pairs, and walls reorder points and axes.
  const std::vector<std::pair<std::vector<std::int64_t>, std::vector<Boundary>>> meshes{
      {{630}, {neumann}},
      {{35, 18}, {periodic, periodic}},
      {{18, 35}, {periodic, dirichlet}},
      {{21, 30}, {dirichlet, neumann}},
      {{1, 630}, {periodic, periodic}},
      {{9, 7, 10}, {periodic, periodic, periodic}},
      {{10, 9, 7}, {neumann, periodic, dirichlet}}};
  // Two transforms round numbers of up to 4 a few dozen times.
  for (const auto& [points, boundary] : meshes) {
    EXPECT_THAT(numbers_on<double>(executor(), points, boundary),
                Pointwise(testing::DoubleNear(1e-13), expected));
    const std::vector<float> singles = numbers_on<float>(executor(), points, boundary);
    EXPECT_THAT(std::vector<double>(singles.begin(), singles.end()),
                Pointwise(testing::DoubleNear(2e-5), expected));
  }
}

TEST(WhiteNoise, HasNoCorrelationBetweenNeighbours) {
  constexpr std::int64_t side = 300;
  const std::vector<double> u = numbers_on<double>(MeshExecutor("cpu"), {side, side});
  for (const std::int64_t lag : {0L, 1L, 2L, 3L, 8L, side, side + 1}) {
    double sum = 0;
    for (std::size_t i = 0; i < u.size(); ++i) sum += u[i] * u[(i + lag) % u.size()];
    // The standard error is 1 / side, and for the variance sqrt(2) times that.
    EXPECT_NEAR(sum / (side * side), lag == 0 ? 1 : 0, (lag == 0 ? 5.7 : 4.0) / side);
  }
}

TEST(Noise, ThatTheMethodCannotIntegrateIsRefusedWithTheReason) {
  const auto refusal = [](const PdeProblem& problem) {
    return [=] { explain<double>(cells_of(4, 1), problem); };
  };
  const auto says = [](const char* text) { return ThrowsMessage<InputError>(HasSubstr(text)); };
  PdeProblem problem = problem_of("0", "-u");
  EXPECT_THAT(refusal(with_noise(problem, "u^2")), says("additive"));
  EXPECT_THAT(refusal(with_noise(problem, "-1")), says("not negative"));
  EXPECT_THAT(refusal(with_noise(problem, "x", true)), says("cannot depend on place"));
  problem.error_control = {1e-6, 0.1};
  EXPECT_THAT(refusal(with_noise(problem, "1")), says("bias"));
}

}  // namespace
}  // namespace meshwave::test
