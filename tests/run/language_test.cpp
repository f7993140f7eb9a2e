// Families, tensors, global and solved fields, noises and measures, against mathematics.

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <meshwave/mesh/error.hpp>

#include "support/devices.hpp"
#include "support/runner.hpp"

namespace meshwave::detail {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Language : public OnEachDevice {
 protected:
  /// Each diagnostic is a difference from the exact answer.
  static void expect_zeros(const std::string& text, double tolerance, Settings settings = {}) {
    PdeRunner runner;
    runner.device = GetParam();
    settings.emplace_back("output.images=false");
    const RunReport report = runner.run(text, settings);
    ASSERT_EQ(report.status, RunStatus::done) << report.failure;
    EXPECT_THAT(report.diagnostics, AllOf(testing::Not(testing::IsEmpty()),
                                          testing::Each(testing::DoubleNear(0, tolerance))));
  }
};
MESHWAVE_TEST_ON_EACH_DEVICE(Language);

TEST_P(Language, AFamilyIsCoupledExactlyByTheRowsOfItsMatrix) {
  // One step suffices only if the whole of it is in the stiff part.
  expect_zeros(R"toml(
    mesh = {shape = 8, length = "2*pi"}
    indices = {i = 2, j = 2}
    parameters = {"A[i,j]" = [[1, 3], [0, 1]], "A[0,1]" = 2}
    fields."c[i]" = {initial = "i*cos(x)", rhs = "sum(j, A[i,j]*laplacian(c[j]))"}
    time = {end = 1, step = 1, tolerance = false}
    diagnostics."error[i]" = "max(abs(c[mod(i + 1, 2)] - where(i, -2*t, 1)*exp(-t)*cos(x)))"
  )toml",
               1e-14);
}

TEST_P(Language, TensorsFollowTheOrderOfTheirIndices) {
  expect_zeros(R"toml(
    mesh = {shape = [8, 6], length = "2*pi"}
    parameters = {A = [[1, 2], [3, 4]], B = [[0, 1], [5, 0]]}
    fields.u = {type = "vector", initial = ["sin(y)", "2*cos(x)"], rhs = 0}
    fields.Q = {type = "tensor", constraint = "traceless", initial = "A*cos(x)", rhs = "laplacian(Q)"}
    time = {end = 1, step = 1}
    [diagnostics]
    gradient = "max(abs(grad(u) - [[0, -2*sin(x)], [cos(y), 0]]))"
    divergence = "max(abs(div(A*sin(x)) - [1, 2]*cos(x)))"
    products = "abs(dot(A, B) - [[10, 1], [20, 3]]) + abs(dot(A, [1, 0]) - [1, 3]) + abs(dot([1, 0], A) - [1, 2])"
    others = "abs(outer([1, 2], [0, 1]) - transpose([[0, 0], [1, 2]])) + abs(ddot(A, B) - 17) + abs(trace(A - identity) - 3)"
    projected = "max(abs(Q - [[-1.5, 2.5], [2.5, 1.5]]*exp(-t)*cos(x)))"
  )toml",
               1e-13);
}

TEST_P(Language, GlobalFieldsNeedNoOthers) {
  expect_zeros(R"toml(
    mesh = {shape = 4, length = 1}
    fields.q = {global = true, initial = 1, rhs = "p"}
    fields.p = {global = true, initial = 0, rhs = "force"}
    fields.force = {global = true, solve = "2*force + 2*q"}
    time = {end = 3, tolerance = 1e-10}
    diagnostics = {place = "q - cos(t)", late = "time_mean(p, 1) - (cos(t) - cos(1))/2"}
  )toml",
               1e-8);
}

TEST_P(Language, SolvedFieldsMeetTheirEquations) {
  expect_zeros(R"toml(
    mesh = {shape = [16, 12], length = "2*pi"}
    fields.without_mean = {solve = "laplacian(without_mean) + 3 + cos(x)"}
    fields.uneven = {solve = "div((2 + sin(y))*grad(uneven - exact))", tolerance = 1e-13}
    fields.elastic = {type = "vector", solve = "laplacian(elastic) + 2*grad(div(elastic)) + [sin(x), sin(x)]"}
    fields.stokes = {type = "vector", constraint = "solenoidal", solve = "laplacian(stokes) + [sin(x), sin(x)]"}
    fields.wave = {type = "complex", solve = "laplacian(wave) + I*wave - without_mean"}
    fields.resonant = {solve = "laplacian(resonant) + (1 + 0.5*cos(x))*resonant - 0.5*cos(x)^2", tolerance = 1e-13}
    fields.gauged = {type = "vector", solve = "curl(curl(gauged)) - [sin(x + y), 0]"}
    fields.at_rest = {type = "vector", constraint = "solenoidal", solve = "div((2 + sin(y))*sym(grad(at_rest))) + grad(exact^2)"}
    define.exact = "sin(x)*cos(2*y)"
    time.end = 0
    [diagnostics]
    a = "max(abs(without_mean - cos(x)))"
    b = "max(abs(uneven - exact))"
    c = "max(abs(elastic - [1/3, 1]*sin(x)))"
    d = "max(abs(stokes - [0, sin(x)]))"
    e = "max(abs(wave - cos(x)/(I - 1)))"
    f = "max(abs(resonant - cos(x)))"
    g = "max(abs(gauged - [1, -1]*sin(x + y)/4))"
    h = "max(abs(at_rest))"
  )toml",
               1e-11);
}

TEST_P(Language, MeasuresAreSpectralBetweenWalls) {
  expect_zeros(R"toml(
    mesh = {shape = [9, 8], length = ["2*pi", "pi"], boundary = {y = "dirichlet"}}
    fields.u = {initial = "(2 + cos(x))*sin(y)", rhs = "dy(dy(u))"}
    time = {end = 1, step = 0.01}
    [diagnostics]
    moving = "at(u, [7 + t, 0.3]) - (2 + cos(7 + t))*sin(0.3)*exp(-t)"
    along = "max(abs(mean(u, x) - 2*sin(y)*exp(-t)))"
    across = "max(abs(integral(u, y) - 2*(2 + cos(x))*exp(-t)))"
    since = "time_integral(at(u, [0, pi/2]), 0.255) - 3*(exp(-0.255) - exp(-t))"
    lengths = "Lx - 2*Ly"
    slope_at_wall = "at(dy(u + y), [0, 0]) - 3*exp(-t) - 1"
    mean_slope = "at(mean(dy(u + y), x), [0, 0]) - 2*exp(-t) - 1"
    value_at_wall = "at(u + 2 - y, [1, pi]) - 2 + pi"
  )toml",
               1e-10);
}

TEST_P(Language, IntegralsInTimeLimitTheStepsOfALinearProblem) {
  expect_zeros(R"toml(
    mesh = {shape = 8, length = "2*pi"}
    fields.u = {initial = "sin(3*x)", rhs = "laplacian(u)"}
    time = {end = 5, tolerance = 1e-6}
    [diagnostics]
    lost = "time_integral(2*mean(dx(u)^2)) - 0.5"
    wave = "time_integral(cos(5*t)) - sin(5*t)/5"
    rounding = "time_mean(mean(u^3))"
    not_a_number = "time_integral(sqrt(-t)) > 0"
  )toml",
               1e-6);
}

TEST_P(Language, NoiseHasItsVarianceBetweenWallsAndInStiffModes) {
  // Each scatters by about 0.02.
  expect_zeros(R"toml(
    mesh = {shape = 4096, length = 4096, boundary = "neumann"}
    noise = {smooth = {spectrum = "exp(-k2/16)", normalize = true}, a = {}, b = {}}
    fields.u = {initial = 0, rhs = "smooth"}
    fields.stiff = {initial = 0, rhs = "-200*stiff + 20*a"}
    fields.coupled = {initial = 0, rhs = "-200*coupled + kept + 20*a"}
    fields.kept = {initial = 0, rhs = "dx(b)"}
    time = {end = 1, step = 0.1, method = "etd1", tolerance = false}
    [diagnostics]
    normalized = "mean(u^2) - 1"
    average = "time_mean(mean(stiff^2), 0.1) - 1"
    coupled = "mean(coupled^2) - 1"
    mass = "1e10*mean(kept)"
  )toml",
               0.07);
}

TEST_P(Language, ALangevinOscillatorHasEquipartitionAtAnyStep) {
  // Each scatters by 0.011.
  expect_zeros(R"toml(
    mesh = {shape = 4096, length = 4096}
    noise.xi = {}
    fields.q = {initial = 0, rhs = "p"}
    fields.p = {initial = 0, rhs = "-q - 2*p + sqrt(2)*xi"}
    time = {end = 20, step = 2}
    diagnostics = {place = "mean(q^2) - 0.5", momentum = "mean(p^2) - 0.5"}
  )toml",
               0.04);
}

TEST_P(Language, AComplexNoiseMayRunOneWay) {
  // The mean of k over the half of the spectrum that is filled, which scatters by 0.02.
  expect_zeros(R"toml(
    mesh = {shape = 4096, length = 4096}
    noise.xi = {type = "complex", spectrum = "kx > 0"}
    fields.u = {type = "complex", initial = 0, rhs = "xi"}
    time = {end = 1, step = 1, method = "etd1", tolerance = false}
    diagnostics.current = "mean(imag(conj(u)*dx(u))) - pi/4"
  )toml",
               0.07);
}

TEST(SolvedFields, AreHeldToTheMesh) {
  const std::string text = R"toml(
    mesh = {shape = 16, length = "2*pi"}
    fields.p.solve = "dx((1.02 + cos(x))*dx(p)) + sin(x)"
    time.end = 0
    diagnostics.slope = "at(dx(p), pi)"
    output.images = false)toml";
  EXPECT_EQ(PdeRunner().run(text).status, RunStatus::unresolved);
  // The flux is cos(x) + c, where c gives the slope a mean of 0.
  const double c = 1.02 - std::sqrt(1.02 * 1.02 - 1);
  EXPECT_THAT(PdeRunner().run(text, {"mesh.shape=auto"}).diagnostics,
              testing::ElementsAre(testing::DoubleNear((c - 1) / 0.02, 0.02)));
}

TEST_P(Language, NamedNoisesHaveTheirMoments) {
  // Each is a mean over 4096 independent points, which scatters by at most 0.016.
  expect_zeros(R"toml(
    mesh = {shape = [64, 64], length = 64}
    noise = {a.calculus = "ito", b.calculus = "stratonovich", c.correlation_time = 0.5}
    fields.u = {initial = 1, rhs = "0.6*u*a"}
    fields.v = {initial = 1, rhs = "0.6*v*b"}
    time = {end = 1, step = 0.05, method = "etd1", tolerance = false}
    diagnostics = {ito = "mean(u) - 1", stratonovich = "mean(v) - exp(0.18)", coloured = "(mean(c^2) - 1)/2"}
  )toml",
               0.05);
}

TEST_P(Language, NoStepIsLongerThanItsLimit) {
  const std::string text = R"toml(
    mesh = {shape = 4, length = 1}
    fields.u = {initial = 1, rhs = "-u^2"}
    time = {end = 1, max_step = "0.05*max(u)"}
  )toml";
  for (const char* const kind : {"time.tolerance=1e-2", "time.step=0.5"}) {
    PdeRunner runner;
    runner.device = GetParam();
    // The integral of dt/max_step is 30, and error control begins with shorter steps anyway.
    const std::int64_t unlimited = PdeRunner().run(text, {kind, "time.max_step=false"}).steps;
    EXPECT_THAT(runner.run(text, {kind, "output.images=false"}).steps,
                AllOf(testing::Ge(29), testing::Le(unlimited + 45)))
        << kind;
  }
  for (const char* const none : {"time.max_step=inf", "time.max_step=hx/0"})
    EXPECT_EQ(PdeRunner().run(text, {none, "time.step=0.5", "time.tolerance=false"}).steps, 2);
  EXPECT_THAT(PdeRunner().run(text, {"time.max_step=0.5 - (t > 0.2)"}).failure,
              HasSubstr("allows no step"));
}

TEST(LanguageFaults, AnEquationWithoutASolutionEndsTheRun) {
  EXPECT_THAT(PdeRunner()
                  .run(R"toml(
    mesh = {shape = 32, length = "2*pi"}
    fields.u = {initial = 1, rhs = "phi"}
    fields.phi.solve = "(x > 1)*phi + u"
    time.end = 1)toml")
                  .failure,
              AllOf(HasSubstr("in.toml:4"), HasSubstr("residual")));
}

TEST(LanguageFaults, AreRefusedWithTheirPlaceAndCause) {
  const std::string text = R"toml(
    mesh = {shape = [8, 8], length = 1}
    indices = {i = 2, j = 2}
    parameters = {"k[i]" = [1, 2], T = [[1, 2], [3, 4]], N = 8}
    noise.xi = {}
    fields."c[i]" = {initial = 0, rhs = "k[i]*c[i]"}
    fields.u = {initial = 0, rhs = 0}
    fields.p.solve = "laplacian(p) + u"
    fields.q.solve = "laplacian(q) + p"
    time = {end = 1, step = 1})toml";
  const std::pair<const char*, const char*> faults[] = {
      {"fields.u.rhs=c[i]", "not bound"},
      {"fields.c[i].rhs=sum(i, c[i])", "bound twice"},
      {"fields.u.rhs=c", "lacks a subscript"},
      {"fields.c[i].rhs=c[i + 1]", "out of range"},
      {"fields.u.rhs=c[x]", "constant whole number"},
      {"parameters.k[i]=[1, 2, 3]", "each of the 2 values"},
      {"indices.i=200000", "100000"},
      {"fields.u.rhs=trace(T*T)", "Use dot"},
      {"fields.u.rhs=trace(T + 1)", "identity"},
      {"fields.u.rhs=abs(grad(T))", "rank 3"},
      {"fields.g={global = true, initial = 0, rhs = 'u'}", "one value for the whole box"},
      {"fields.p.solve=laplacian(p) + p^2", "linear"},
      {"fields.p.solve=laplacian(p) + q", "circle"},
      {"fields.u.rhs=xi^2", "linearly"},
      {"fields.u.rhs=u*xi", "calculus"},
      {"diagnostics.a=mean(xi)", "correlation_time"},
      {"noise.xi.spectrum=1 - k2", "not negative"},
      {"fields.u.rhs=time_integral(u)", "belong in diagnostics"},
      {"diagnostics.a=at(u, 1)", "each axis"},
      {"diagnostics.a=mean(mean(u, 2))", "takes axes"}};
  for (const auto& [setting, cause] : faults) {
    const auto run = [&, own = setting] { PdeRunner().run(text, {own}); };
    EXPECT_THAT(run,
                ThrowsMessage<InputError>(AllOf(
                    HasSubstr(cause), testing::AnyOf(HasSubstr("in.toml:"), HasSubstr("--set")))))
        << setting;
  }
}

}  // namespace
}  // namespace meshwave::detail
