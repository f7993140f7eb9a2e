#include <atomic>
#include <cstdlib>
#include <limits>
#include <new>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "fields/kernels.hpp"
#include "solvers/problems.hpp"
#include "support/devices.hpp"
#include "support/host.hpp"

namespace {
std::atomic<long> heap_allocations;
}

// Counts what the whole program takes from the heap. Out of line, or g++ sees a mismatch; and
// hidden from the static analyser, which would then see leaks all over GoogleMock.
#ifndef __clang_analyzer__
[[gnu::noinline]] void* operator new(std::size_t size) {
  ++heap_allocations;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept {
  std::free(memory);
}
#endif

namespace meshwave::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const std::string cahn_hilliard = "laplacian(u^3 - u - laplacian(u))";

using Solver = OnEachDevice;
MESHWAVE_TEST_ON_EACH_DEVICE(Solver);

/// mean(u^2), from the spectrum as the solver stores it.
double energy_in_modes(PdeSolver<double>& solver, const Mesh& mesh, const char* name) {
  SpectralField<double> spectrum(mesh);
  solver.get(name, spectrum);
  return spectrum.reduce_modes(Sum<double>{}, Power<double>{spectrum.view()});
}

/// A mesh with `n` points along one axis and a few along the others.
Mesh long_along(const MeshExecutor& executor, int axis, std::int64_t n) {
  std::vector<std::int64_t> points{4, 3, 6};
  points[axis] = n;
  return torus(executor, points);
}

TEST_P(Solver, OddDerivativesOfTheNyquistModeVanishAndEvenOnesDoNot) {
  for (int axis = 0; axis < 4; ++axis) {
    const Mesh mesh = axis < 3 ? long_along(executor(), axis, 16) : torus(executor(), {16});
    for (const FieldType type : {FieldType::real, FieldType::complex}) {
      const auto size_of = [&](const char* pattern) {
        const char name = "xyzx"[axis];
        const char* amplitude = type == FieldType::real ? "1" : "(1 + 2*I)";
        return measure(mesh, fmt::format("{}*cos(8*{})", amplitude, name),
                       "max(abs(" + fmt::format(fmt::runtime(pattern), name) + "))", type);
      };
      EXPECT_LT(size_of("d{}(u)"), 1e-12);
      EXPECT_LT(size_of("d{}(laplacian(u))"), 1e-11);
      EXPECT_LT(size_of("laplacian(u) + 64*u"), 1e-12);
      EXPECT_LT(size_of("d{0}(d{0}(u)) + 64*u"), 1e-12);
    }
  }
}

TEST_P(Solver, AnOddMeshHasNoNyquistMode) {
  for (int axis = 0; axis < 4; ++axis) {
    const Mesh mesh = axis < 3 ? long_along(executor(), axis, 15) : torus(executor(), {15});
    const char x = "xyzx"[axis];
    EXPECT_LT(measure(mesh, fmt::format("sin(7*{})", x),
                      fmt::format("max(abs(d{0}(u) - 7*cos(7*{0})))", x)),
              1e-13);
    for (const int k : {7, -7}) {
      EXPECT_LT(measure(mesh, fmt::format("exp({}*I*{})", k, x),
                        fmt::format("max(abs(d{}(u) - {}*I*u))", x, k), FieldType::complex),
                1e-13);
    }
  }
}

TEST_P(Solver, AnUnderResolvedVortexHasOneEnergyOnPointsAndInModes) {
  const PdeProblem problem{.definitions = {{"ox", {"dy(w) - dz(v)"}},
                                           {"oy", {"dz(u) - dx(w)"}},
                                           {"oz", {"dx(v) - dy(u)"}},
                                           {"fx", {"v*oz - w*oy"}},
                                           {"fy", {"w*ox - u*oz"}},
                                           {"fz", {"u*oy - v*ox"}},
                                           {"p", {"inv_laplacian(dx(fx) + dy(fy) + dz(fz))"}}},
                           .equations = {{.name = "u",
                                          .initial = {"sin(x)*cos(y)*cos(z) + 0.1*normal()"},
                                          .rhs = {"fx - dx(p) + laplacian(u)/1000"}},
                                         {.name = "v",
                                          .initial = {"-cos(x)*sin(y)*cos(z)"},
                                          .rhs = {"fy - dy(p) + laplacian(v)/1000"}},
                                         {.name = "w", .rhs = {"fz - dz(p) + laplacian(w)/1000"}}},
                           .diagnostics = {{"energy", {"mean(u^2 + v^2 + w^2)"}}}};
  const Mesh mesh = torus(executor(), {16, 16, 16});
  PdeSolver<double> solver(mesh, problem);
  const auto energy = [&](const char* name) { return energy_in_modes(solver, mesh, name); };
  for (int step = 0; step < 20; ++step) {
    solver.step(0.05);
    ASSERT_NEAR(energy("u") + energy("v") + energy("w"), solver.diagnostics()[0], 1e-13)
        << "step " << step;
  }
}

/// u(h) for  u' = a u + 1 + t + t^2,  u(0) = 1,  in closed form or by its series.
std::complex<long double> forced_solution(std::complex<long double> a, long double h) {
  if (std::abs(a * h) > 0.5L) {
    const auto particular = [&](long double t) {
      return -(1 + t + t * t) / a - (1 + 2 * t) / (a * a) - 2.0L / (a * a * a);
    };
    return particular(h) + (1.0L - particular(0)) * std::exp(a * h);
  }
  std::complex<long double> coefficient = 1;
  std::complex<long double> sum = 0;
  for (int n = 0; n < 30; ++n) {
    sum += coefficient * std::pow(h, n);
    coefficient = (a * coefficient + (n < 3 ? 1.0L : 0.0L)) / (n + 1.0L);
  }
  return sum;
}

template <class Real>
void expect_exact_for_quadratic_forcing(const MeshExecutor& executor) {
  constexpr double eps = std::numeric_limits<Real>::epsilon();
  constexpr double h = 0.5;
  const Mesh mesh = torus(executor, {4});
  for (const double size :
       {0.0, 1e-14, 1e-10, 1e-7, 1e-4, 1e-2, 0.3, 1.0, 1.99, 2.0, 2.01, 3.99, 4.01, 30.0, 1e3}) {
    for (const std::complex<double> direction :
         {std::complex(-1.0, 0.0), {0.0, 1.0}, {0.0, -1.0}, {-0.6, 0.8}}) {
      const std::complex<double> a = direction * size / h;
      const std::string coefficient = fmt::format("({} + {}*I)", a.real(), a.imag());
      // As a number on the host; as a table, from an even symbol; and from an odd one.
      for (const char* linear : {"u", "-laplacian(u)", "-I*dx(u)"}) {
        const bool is_uniform = linear == std::string("u");
        // An odd symbol grows in the opposite mode, unless it only turns the phase.
        if (linear[1] == 'I' && direction.real() != 0 && size > 2) continue;
        const std::string wave = is_uniform ? "1" : "exp(I*x)";
        PdeSolver<Real> solver(
            mesh,
            problem_of(wave, fmt::format("{}*({}) + (1 + t + t^2)*{}", coefficient, linear, wave),
                       {}, FieldType::complex));
        solver.step(h);
        const Complex<Real> u = values_of<Complex<Real>>(solver, mesh)[0];
        // A phase is itself known only to eps times its size.
        const double rounding = eps * (12 + std::abs(a.imag()) * h * std::exp(a.real() * h));
        EXPECT_LT(std::abs(std::complex<long double>(u.re, u.im) - forced_solution(a, h)), rounding)
            << coefficient << " " << linear;
      }
    }
  }
}

TEST_P(Solver, Etdrk4IsExactForQuadraticForcingAtEveryEigenvalue) {
  expect_exact_for_quadratic_forcing<double>(executor());
  expect_exact_for_quadratic_forcing<float>(executor());
}

TEST_P(Solver, EachStepperHasItsOrderWithNonlinearityAndForcingInTime) {
  // The forcing makes s the solution.
  PdeProblem problem =
      problem_of("s", "0.3*laplacian(u) - u*dx(u) + u^2 + s_t - 0.3*laplacian(s) + s*dx(s) - s^2",
                 {"max(abs(u - s))"});
  problem.definitions = {{"s", {"cos(2*t)*sin(x + t)"}},
                         {"s_t", {"cos(2*t)*cos(x + t) - 2*sin(2*t)*sin(x + t)"}}};
  problem.start_time = 0.25;
  const Mesh mesh = torus(executor(), {16});
  for (const auto& [method, order] :
       {std::pair(Method::etd1, 1), {Method::etdrk2, 2}, {Method::etdrk4, 4}}) {
    problem.method = method;
    const auto error = [&](int steps) { return after_steps(mesh, problem, steps, 1.0 / steps); };
    EXPECT_NEAR(std::log2(error(32) / error(64)), order, 0.1);
    EXPECT_NEAR(std::log2(error(64) / error(128)), order, 0.1);
  }
}

TEST_P(Solver, ChangingTheStepKeepsALinearProblemExact) {
  PdeSolver<double> solver(
      torus(executor(), {12, 9}),
      problem_of("sin(x + 2*y)", "laplacian(u) + 3*dx(u) + cos(y)",
                 {"max(abs(u - exp(-5*t)*sin(x + 3*t + 2*y) - (1 - exp(-t))*cos(y)))"}));
  for (const double dt : {0.1, 0.1, 0.03, 0.1, 0.4}) {
    solver.step(dt);
    EXPECT_LT(solver.diagnostics()[0], 1e-14);
  }
  EXPECT_EQ(solver.steps(), 5);
  EXPECT_THROW(solver.step(0), InputError);
}

TEST_P(Solver, RealAndComplexFieldsCouple) {
  // n = 1 - exp(-t) turns the phase of a wave of modulus 1 by its integral.
  const PdeProblem problem{
      .equations =
          {{.name = "n", .rhs = {"abs(psi)^2 - n"}},
           {"psi", FieldType::complex, {"exp(2*I*x)"}, {"I*laplacian(psi) + I*n*psi + dx(psi)"}}},
      .diagnostics = {{"error", {"max(abs(psi - exp(I*(2*x - 2*t + t - 1 + exp(-t)))))"}}}};
  EXPECT_LT(after_steps(torus(executor(), {10, 3}), problem, 200, 0.005), 1e-9);
}

TEST_P(Solver, AReductionInARightHandSideIsTakenAtEachStage) {
  // u = a sin(x) with a' = -a^3 / 2. With no stiff part, ETDRK4 is the classical Runge-Kutta
  // method.
  constexpr double h = 0.05;
  const auto slope = [](double a) { return -a * a * a / 2; };
  double a = 2;
  for (int step = 0; step < 10; ++step) {
    const double k1 = slope(a);
    const double k2 = slope(a + h / 2 * k1);
    const double k3 = slope(a + h / 2 * k2);
    a += h / 6 * (k1 + 2 * k2 + 2 * k3 + slope(a + h * k3));
  }
  const PdeProblem problem = problem_of("2*sin(x)", "-mean(u^2)*u", {"2*mean(u*sin(x))"});
  EXPECT_NEAR(after_steps(torus(executor(), {12, 5}), problem, 10, h), a, 1e-14);
}

TEST_P(Solver, ManyFieldsFormAChain) {
  // Each decays into the next, which leaves a Poisson distribution.
  PdeProblem problem{.equations = {{.name = "n0", .initial = {"1"}, .rhs = {"-n0"}}},
                     .diagnostics = {{"n5", {"mean(n5)"}}}};
  for (int i = 1; i < 40; ++i) {
    problem.equations.push_back(
        {.name = fmt::format("n{}", i), .rhs = {fmt::format("abs(n{}) - n{}", i - 1, i)}});
  }
  EXPECT_NEAR(after_steps(torus(executor(), {4, 2}), problem, 100, 0.02), std::exp(-2.0) * 32 / 120,
              1e-8);
}

TEST_P(Solver, ASeedGivesOneFieldOnEveryDeviceThreadCountAndBlock) {
  const auto start = [](const MeshExecutor& on, std::uint64_t seed) {
    const Mesh mesh = torus(on, {37, 24, 20});
    PdeProblem problem = problem_of("uniform() + normal()", "0");
    problem.seed = seed;
    PdeSolver<double> solver(mesh, problem);
    return values_of<double>(solver, mesh);
  };
  const std::vector<double> reference = start(MeshExecutor("cpu", {.threads = 1}), 5);
  const auto on_device = start(executor(), 5);
  // Devices differ in the rounding of their transforms, and in nothing else.
  EXPECT_THAT(on_device, testing::Pointwise(testing::DoubleNear(2e-14), reference));
  for (const int threads : {1, 2, 3}) {
    EXPECT_TRUE(start(MeshExecutor(GetParam(), {.threads = threads}), 5) == on_device) << threads;
  }
  EXPECT_TRUE(start(MeshExecutor(GetParam(), {.launch = {.block = BlockSize(8, 4, 3)}}), 5) ==
              on_device);
  EXPECT_GT(std::abs(start(executor(), (std::uint64_t{1} << 32) + 5)[0] - on_device[0]), 1e-6);
}

TEST_P(Solver, RandomFieldsHaveTheirMomentsAndAreUncorrelated) {
  const PdeProblem problem{
      .equations = {{.name = "u", .initial = {"normal()"}, .rhs = {"0"}},
                    {.name = "v", .initial = {"normal()"}, .rhs = {"0"}},
                    {.name = "w", .initial = {"uniform() - uniform()"}, .rhs = {"0"}},
                    {.name = "r", .initial = {"uniform()"}, .rhs = {"0"}}},
      // Each has mean 0 and variance 1.
      .diagnostics = {{"", {"mean(u)"}},
                      {"", {"mean(u^2 - 1)/sqrt(2)"}},
                      {"", {"mean(u^4 - 3)/sqrt(96)"}},
                      {"", {"mean(u*v)"}},
                      {"", {"mean(w^2 - 1/6)/sqrt(7/180)"}},
                      {"", {"mean(r - 1/2)*sqrt(12)"}}}};
  const Mesh mesh = torus(executor(), {128, 128});
  PdeSolver<double> solver(mesh, problem);
  const double four_sigma = 4.0 / 128;
  EXPECT_THAT(solver.diagnostics(), testing::Each(testing::DoubleNear(0, four_sigma)));

  const std::vector<double> u = values_of<double>(solver, mesh);
  for (const std::size_t lag : {1, 8, 128, 8192}) {
    double product = 0;
    for (std::size_t i = 0; i < 8192; ++i) product += u[i] * u[i + lag] / 8192;
    EXPECT_NEAR(product, 0, four_sigma * std::sqrt(2)) << "lag " << lag;
  }
}

TEST_P(Solver, MixedDerivativesOfNoiseAgreeWithTheCpu) {
  for (const std::vector<std::int64_t>& points :
       {std::vector<std::int64_t>{16, 12}, {10, 9}, {8, 6, 4}}) {
    const auto derivative = [&](const MeshExecutor& on) {
      const Mesh mesh = torus(on, points);
      PdeSolver<double> solver(mesh, problem_of("dx(dy(normal())) + dx(normal())^2", "0"));
      return values_of<double>(solver, mesh);
    };
    EXPECT_THAT(derivative(executor()),
                testing::Pointwise(testing::DoubleNear(1e-12), derivative(MeshExecutor("cpu"))));
  }
}

TEST_P(Solver, AnUnstableLinearTermGrowsNoPartThatIsNotHermitian) {
  // Left alone, that part would grow from rounding as exp(0.3 t), to 1e50 even in the short run.
  const int steps = GetParam() == "check" ? 1000 : 100000;
  const Mesh mesh(executor(),
                  {.points = {12, 12}, .length = {4 * std::numbers::pi, 4 * std::numbers::pi}});
  PdeProblem problem = problem_of(
      "0.1*normal()", "-0.7*u - 2*laplacian(u) - laplacian(laplacian(u)) - u^3", {"mean(u^2)"});
  problem.method = Method::etd1;
  PdeSolver<double> solver(mesh, problem);
  for (int i = 0; i < steps; ++i) solver.step(0.5);
  EXPECT_NEAR(energy_in_modes(solver, mesh, "u"), solver.diagnostics()[0], 1e-14);
  // Stripes of amplitude sqrt(4 * 0.3 / 3), to the first order.
  EXPECT_NEAR(solver.diagnostics()[0], 0.2, 0.04);
}

TEST_P(Solver, AStepAllocatesNothingAndNeverWaits) {
  for (const std::string& rhs : {cahn_hilliard, cahn_hilliard + " + cos(t)*u^2 + sin(x)*u"}) {
    PdeSolver<double> solver(torus(executor(), {24, 20, 18}), problem_of("0.1*normal()", rhs));
    const ExecutorCounts before = executor().counts();
    solver.step(0.01);
    // The first step has planned its launches.
    const long heap_before = heap_allocations;
    for (const double dt : {0.01, 0.003}) solver.step(dt);
    const long heap_after = heap_allocations;
    const ExecutorCounts after = executor().counts();

    EXPECT_EQ(after.allocations, before.allocations);
    EXPECT_EQ(after.waits, before.waits);
    EXPECT_EQ(after.copies, before.copies);
    EXPECT_EQ(heap_after, heap_before);
    if (rhs == cahn_hilliard) {
      EXPECT_EQ(after.transforms - before.transforms, 3 * 8);
    }
  }
}

TEST(SolverOnCheck, ACahnHilliardStageIsTwoTransformsAndTwoLaunches) {
  const MeshExecutor check("check");
  PdeSolver<double> solver(torus(check, {12, 10}), problem_of("0.1*normal()", cahn_hilliard));
  solver.step(0.01);
  const ExecutorCounts before = check.counts();
  solver.step(0.01);
  // One more launch begins a step, and one makes its result Hermitian.
  EXPECT_LE(check.counts().launches - before.launches, 4 * 2 + 2);
}

TEST(SolverOnCpu, GivesTheSameBitsOnAnyNumberOfThreadsAndAgreesAcrossInstructionSets) {
  for (const std::vector<std::int64_t>& points :
       {std::vector<std::int64_t>{20000}, {150, 130}, {30, 28, 26}}) {
    const auto run = [&](int threads) {
      const std::vector<double> length(points.begin(), points.end());
      const Mesh mesh(MeshExecutor("cpu", {.threads = threads}), {points, length});
      PdeSolver<double> solver(
          mesh, problem_of("0.3*normal()", cahn_hilliard + " - mean(u^3)", {"mean(dx(u)^2)"}));
      for (int i = 0; i < 5; ++i) solver.step(0.05);
      std::vector<double> all = values_of<double>(solver, mesh);
      all.push_back(solver.diagnostics()[0]);
      return all;
    };
    const std::vector<double> reference = run(1);
    EXPECT_TRUE(run(2) == reference && run(3) == reference);
    for (const detail::Simd simd : available_simd()) {
      const ScopedVariable variable("MESHWAVE_SIMD", to_string(simd));
      EXPECT_THAT(run(2), testing::Pointwise(testing::DoubleNear(1e-14), reference));
    }
  }
}

TEST_P(Solver, ABlowUpNamesItsFieldAndTime) {
  // u = 1 / (1 - t).
  const PdeProblem problem{.equations = {{.name = "calm", .initial = {"1"}, .rhs = {"-calm"}},
                                         {.name = "victim", .rhs = {"wild"}},
                                         {.name = "wild", .initial = {"1"}, .rhs = {"wild^2"}}}};
  PdeSolver<double> solver(torus(executor(), {8}), problem);
  for (int i = 0; i < 7; ++i) solver.step(0.125);
  solver.check_finite();
  for (int i = 0; i < 9; ++i) solver.step(0.125);
  EXPECT_THAT([&] { solver.check_finite(); },
              testing::ThrowsMessage<BlowUp>(AllOf(HasSubstr("fields \"victim\", \"wild\" blew"),
                                                   HasSubstr("t = 2 "), HasSubstr("t = 0.875"))));
}

TEST_P(Solver, TheSpectrumOfAComplexFieldTransformsBackToItsPoints) {
  using T = Complex<double>;
  const Mesh mesh = torus(executor(), {10, 6, 3});
  PdeSolver<double> solver(mesh, problem_of("normal() + I*uniform()", "0", {}, FieldType::complex));
  SpectralField<T> spectrum(mesh);
  solver.get("u", spectrum);
  Field<T> points(mesh);
  SpectralTransform<T>(mesh).inverse(spectrum, points);
  const std::vector<T> found = points.to_host();
  const std::vector<T> expected = values_of<T>(solver, mesh);
  for (std::size_t i = 0; i < found.size(); ++i)
    EXPECT_LT(math::abs(found[i] - expected[i]), 1e-14);
}

TEST_P(Solver, SinglePrecisionGivesOneAnswerInAnyUnitOfLength) {
  const auto result = [&](double unit) {
    PdeProblem problem = problem_of("0.3*cos(x/(2*a))", "a^2*laplacian(u^3 - u - a^2*laplacian(u))",
                                    {"max(u) + mean((a^4*laplacian(laplacian(u)))^2)"});
    problem.parameters = {{"a", {fmt::format("{}", unit)}}};
    return after_steps<float>(Mesh(executor(), {{16}, {4 * std::numbers::pi * unit}}), problem, 20,
                              0.1);
  };
  // The rounding of 20 steps.
  for (const double unit : {1e-12, 1e13}) EXPECT_NEAR(result(unit), result(1), 20 * 1.2e-7) << unit;
  EXPECT_THAT([&] { PdeSolver<float>(torus(executor(), {4}), problem_of("1", "1e-50*u^2")); },
              testing::ThrowsMessage<InputError>(HasSubstr("beyond single precision")));
}

TEST(SolverOnCheck, ABlockTooLargeForAllItsRegistersStillGivesTheSameBits) {
  const auto result = [](const LaunchOptions& launch) {
    const Mesh mesh = torus(MeshExecutor("check", {.launch = launch}), {64, 48});
    PdeSolver<double> solver(
        mesh, problem_of("exp(I*x)*cos(y)", "(1 + I)*laplacian(u) + dx(u) - abs(u)^2*u", {},
                         FieldType::complex));
    solver.step(0.1);
    return values_of<Complex<double>>(solver, mesh);
  };
  EXPECT_TRUE(result({.block = 1024}) == result({}));
}

/// The size of the difference between an explicit part and what it should be, after dealiasing.
double dealiasing_error(const Mesh& mesh, Dealias rule, const std::string& start,
                        const std::string& rhs, const std::string& expected) {
  // u stays as it starts, so after a step of 1, v is its right-hand side.
  return after_steps(
      mesh,
      {.equations = {{.name = "u", .initial = {start}, .rhs = {"0"}}, {.name = "v", .rhs = {rhs}}},
       .diagnostics = {{"", {"max(abs(v - (" + expected + ")))"}}},
       .dealias = rule},
      1, 1.0);
}

TEST_P(Solver, DealiasingDropsAModeThatIsTooHighOnAnyAxis) {
  for (const std::vector<std::int64_t>& points :
       {std::vector<std::int64_t>{24}, {24, 24}, {24, 24, 24}}) {
    for (const char x : std::string("xyz").substr(0, points.size())) {
      const auto error = [&](const char* start, const char* rhs, const char* expected) {
        const auto along = [&](const char* text) { return fmt::format(fmt::runtime(text), x); };
        return dealiasing_error(torus(executor(), points), Dealias::two_thirds, along(start),
                                along(rhs), along(expected));
      };
      EXPECT_LT(error("cos(7*{})", "u^2", "1/2"), 1e-14);
      // Mode 8 is the first to go, from the start and from a force alike.
      EXPECT_LT(error("sin(7*{0}) + sin(8*{0})", "real(u) + cos(8*{0})", "sin(7*{})"), 1e-13);
      // What is differentiated inside a product keeps its high modes until the end.
      EXPECT_LT(error("cos(5*{})", "u*laplacian(u^2)", "-25*cos(5*{})"), 1e-12);
    }
  }
}

TEST_P(Solver, DealiasingFollowsTheDegree) {
  const Mesh mesh = torus(executor(), {32});
  EXPECT_LT(
      dealiasing_error(mesh, Dealias::two_thirds, "cos(9*x)", "u^3", "3*cos(9*x)/4 + cos(5*x)/4"),
      1e-13);
  for (const Dealias rule : {Dealias::half, Dealias::automatic}) {
    EXPECT_LT(dealiasing_error(mesh, rule, "cos(9*x) + cos(7*x)", "u^3", "3*cos(7*x)/4"), 1e-13);
  }
  EXPECT_LT(dealiasing_error(mesh, Dealias::automatic, "cos(5*x)", "abs(u)^2", "(1 + cos(10*x))/2"),
            1e-13);
  EXPECT_LT(dealiasing_error(mesh, Dealias::automatic, "cos(6*x)", "u^5", "0"), 1e-13);
  EXPECT_LT(dealiasing_error(mesh, Dealias::automatic, "cos(16*x)", "u/2", "cos(16*x)/2"), 1e-13);
}

TEST(SolverOnCpu, SkippingDealiasedLinesAgreesWithWholeTransforms) {
  for (const std::vector<std::int64_t>& points :
       {std::vector<std::int64_t>{200}, {22, 50}, {9, 31}, {10, 14, 40}, {7, 6, 53}}) {
    const auto run = [&](const char* device) {
      const Mesh mesh(MeshExecutor(device), {points, {points.begin(), points.end()}});
      PdeProblem problem =
          problem_of("normal()", cahn_hilliard + " + sin(x)*dx(u)", {"mean(dx(u^3)^2)"});
      problem.dealias = Dealias::two_thirds;
      PdeSolver<double> solver(mesh, problem);
      for (int i = 0; i < 3; ++i) {
        // These leave all their modes in the buffers that the next step uses.
        solver.diagnostics();
        solver.step(0.01);
      }
      return values_of<double>(solver, mesh);
    };
    const std::vector<double> whole = run("check");
    for (const detail::Simd simd : available_simd()) {
      const ScopedVariable variable("MESHWAVE_SIMD", to_string(simd));
      EXPECT_THAT(run("cpu"), testing::Pointwise(testing::DoubleNear(1e-13), whole));
    }
  }
}

TEST_P(Solver, LookingAtASolutionChangesNoBitOfIt) {
  const Mesh mesh(executor(), {{20, 12, 6}, {20, 12, 6}});
  const auto run = [&](bool looks) {
    PdeSolver<double> solver(
        mesh, problem_of("normal()", cahn_hilliard + " + cos(t)*u*dy(u)", {"mean(dx(u)^2)"}));
    for (int i = 0; i < 6; ++i) {
      solver.step(i < 4 ? 0.01 : 0.02);
      if (looks && i % 3 == 0) solver.diagnostics();
      if (looks && i % 3 == 1) solver.check_finite();
    }
    return values_of<double>(solver, mesh);
  };
  EXPECT_TRUE(run(true) == run(false));
}

TEST_P(Solver, GetRefusesTheWrongNameTypeOrMesh) {
  const Mesh mesh = torus(executor(), {8});
  PdeSolver<double> solver(mesh, problem_of("1", "0"));
  EXPECT_THROW(values_of<double>(solver, mesh, "v"), InputError);
  EXPECT_THROW(values_of<Complex<double>>(solver, mesh), InputError);
  EXPECT_THROW(values_of<double>(solver, torus(executor(), {9})), MeshMismatch);
}

}  // namespace
}  // namespace meshwave::test
