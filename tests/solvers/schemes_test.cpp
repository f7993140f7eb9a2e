// One definition of a scheme serves both solvers, whatever its phi functions.

#include <cmath>
#include <vector>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <meshwave/fields/spectral_transform.hpp>
#include <meshwave/solvers/pde/linear_stages.hpp>
#include <meshwave/solvers/pde/loaded_problem.hpp>

#include "support/devices.hpp"

namespace meshwave::detail {
namespace {

/// From the fraction `start` of the step over `length`, by Newton's polynomial through five values
/// of N. That is exact if N is a quartic in time alone.
Spectra quadrature(const Scheme::Step& step, const Spectra& v, double start, double length) {
  std::vector<Spectra> differences(5);
  for (int i = 0; i < 5; ++i) differences[i] = step.n(step.u, start + length * i / 4);
  Spectra next = step.decay(length) * v;
  // In powers of s, which goes from 0 to 1.
  std::vector<double> polynomial{1, 0, 0, 0, 0, 0};
  for (int i = 0; i < 5; ++i) {
    PhiSum integral;
    for (int k = 0; k <= i; ++k)
      integral = integral + length * polynomial[k] / inverse_factorial(k) * phi(k + 1, length);
    next = next + step.weight(integral) * differences[0];
    for (int j = 0; j + i < 4; ++j)
      differences[j] = 4.0 / (i + 1) * (differences[j + 1] - differences[j]);
    for (int k = i + 1; k >= 0; --k)
      polynomial[k] = (k > 0 ? polynomial[k - 1] : 0) - i / 4.0 * polynomial[k];
  }
  return next;
}

/// It has phi_5, two fractions, products of functions, and a sum of eleven terms.
constexpr Scheme two_quadratures{
    "", 5, 0, [](const Scheme::Step& step) {
      return Scheme::Result{quadrature(step, quadrature(step, step.u, 0, 0.4), 0.4, 0.6)};
    }};

/// u(1) for  u' = a u + t^4,  u(0) = 1,  in closed form or by its series.
double quartic_solution(long double a) {
  long double sum = 0;
  if (std::abs(a) < 2) {
    for (int j = 0; j < 40; ++j) sum += std::pow(a, j) / std::tgamma(j + 6.0L);
  } else {
    sum = (std::exp(a) - 1 - a - a * a / 2 - a * a * a / 6 - a * a * a * a / 24) / std::pow(a, 5);
  }
  return static_cast<double>(std::exp(a) + 24 * sum);
}

/// On both sides of the radii of the series.
constexpr double quartic_rates[] = {0, -1e-6, 0.5, -3, -4.1, -6.6, -6.7, -9.9, -10.1, -300};
/// The weights of the values of N are sums of terms of up to 100.
constexpr double quartic_rounding = 1e-13;

using Schemes = OnEachDevice;
MESHWAVE_TEST_ON_EACH_DEVICE(Schemes);

TEST_P(Schemes, AnyPhiFunctionServesTypedEquationsAloneAndCoupled) {
  const Mesh mesh(executor(), {.points = {4}});
  for (const double a : quartic_rates) {
    // Since v = w, each of the three obeys that equation.
    const auto forced = [&](const char* name, const char* linear) {
      return Equation{
          .name = name, .initial = {"1"}, .rhs = {fmt::format("{}*{} + t^4", a, linear)}};
    };
    const PdeProblem problem{
        .equations = {forced("u", "u"), forced("v", "(v + w)/2"), forced("w", "(3*w + v)/4")},
        .diagnostics = {{"", {"max(u)"}}, {"", {"max(v)"}}, {"", {"max(w)"}}}};
    LoadedFields<double> loaded(mesh, problem, {two_quadratures, 0x1p-52});
    loaded.tabulate(0, 1);
    loaded.step(0, 1, {}, {});
    EXPECT_THAT(loaded.diagnostics(1),
                testing::Each(testing::DoubleNear(quartic_solution(a), quartic_rounding)))
        << a;
  }
}

TEST_P(Schemes, AnyPhiFunctionServesLinearStages) {
  const Mesh mesh(executor(), {.points = {4}});
  SpectralTransform<double> transform(mesh);
  Field<double> values(mesh);
  for (const double a : quartic_rates) {
    StageRunner<double> runner(mesh, two_quadratures, false);
    std::vector<SpectralField<double>> slots;
    std::vector<Span<Complex<double>>> amplitudes(runner.stages().slots);
    for (auto& each : amplitudes) each = slots.emplace_back(mesh).view().amplitudes();
    const auto fill = [&](int slot, double value) {
      values.assign(std::vector(4, value));
      transform.forward(values, slots[slot]);
    };
    runner.add_field(std::vector<Complex<double>>(amplitudes[0].size(), a), amplitudes);
    fill(0, 1);
    runner.step(0, 1, [&](int, double t, int target) { fill(target, std::pow(t, 4)); });
    transform.inverse(slots[0], values);
    EXPECT_NEAR(values.to_host()[0], quartic_solution(a), quartic_rounding) << a;
  }
}

TEST(LinearStages, TakeNoMoreMemoryThanTheSchemesOnPaper) {
  // The fields, one stage and each N; and the distinct coefficients of Cox and Matthews.
  for (const auto& [method, slots, tables] :
       {std::tuple(Method::etd1, 2, 2), {Method::etdrk2, 4, 4}, {Method::etdrk4, 6, 8}}) {
    const LinearStages stages(scheme_of(method));
    EXPECT_EQ(stages.slots, slots);
    EXPECT_EQ(std::ssize(stages.tables), tables);
  }
}

TEST(MethodNames, FollowTheEnumerators) {
  const std::vector<std::string_view> names = method_names();
  EXPECT_EQ(names.at(static_cast<int>(Method::etdrk4)), "etdrk4");
  EXPECT_EQ(names.at(static_cast<int>(Method::etdrk2)), "etdrk2");
  EXPECT_EQ(names.at(static_cast<int>(Method::etd1)), "etd1");
}

}  // namespace
}  // namespace meshwave::detail
