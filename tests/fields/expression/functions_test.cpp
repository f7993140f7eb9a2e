// Every function of an expression against the standard library's.

#include <cmath>
#include <complex>
#include <functional>
#include <limits>

#include <meshwave/fields/arithmetic.hpp>

#include "fields/expression/samples.hpp"
#include "support/devices.hpp"

namespace meshwave::test {
namespace {

using Z = std::complex<double>;
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// In [-3, 3], with ties and zeros among the phases.
double wave(Index p, int phase) {
  return std::round(24 * std::sin(label(p) * (phase + 1) + phase)) / 8;
}

class Functions : public OnEachDevice {
 protected:
  /// The operands at one point.
  struct Values {
    double a, b;
    Z z, w;
  };
  struct Fields {
    Field<double> a, b;
    Field<Complex<double>> z, w;
  };

  static Values values_at(Index p) {
    return {wave(p, 0),
            wave(p, 1),
            {wave(p, 2), wave(p, 3)},
            {wave(p, 4), wave(p, 3) + (p.x % 2 == 0 ? 0 : 0.0625)}};
  }

  void SetUp() override {
    OnEachDevice::SetUp();
    if (IsSkipped() || HasFailure()) return;
    const Mesh mesh(executor(), {.points = {37, 5, 3}});
    fields_.emplace(sampled<double>(mesh, [](Index p) { return values_at(p).a; }),
                    sampled<double>(mesh, [](Index p) { return values_at(p).b; }),
                    sampled<Complex<double>>(mesh, [](Index p) { return values_at(p).z; }),
                    sampled<Complex<double>>(mesh, [](Index p) { return values_at(p).w; }));
  }

  void compare(const char* what, void (*assign)(Field<Complex<double>>&, const Fields&),
               Z (*expected)(const Values&)) const {
    Field<Complex<double>> out(fields_->a.mesh());
    assign(out, *fields_);
    const auto found = out.to_host();
    auto next = found.begin();
    for_points(out.mesh().local_box(), [&](Index p) {
      const Z want = expected(values_at(p));
      const Z got = *next++;
      // A few roundings, which a complex power multiplies by the size of its logarithm.
      const auto size = [](double part) { return std::isfinite(part) ? std::abs(part) : 0; };
      const double tolerance = 4e-15 * (1 + size(want.real()) + size(want.imag()));
      const auto agree = [&](double x, double y) {
        return x == y || (std::isnan(x) && std::isnan(y)) || std::abs(x - y) <= tolerance;
      };
      EXPECT_TRUE(agree(got.real(), want.real()) && agree(got.imag(), want.imag()))
          << what << " at " << to_string(p) << " is " << got << ", not " << want;
    });
  }

 private:
  std::optional<Fields> fields_;
};
MESHWAVE_TEST_ON_EACH_DEVICE(Functions);

#define EXPECT_POINTWISE(expression, ...)                     \
  compare(                                                    \
      #expression,                                            \
      [](Field<Complex<double>>& out, const Fields& fields) { \
        [[maybe_unused]] const auto& [a, b, z, w] = fields;   \
        out = expression;                                     \
      },                                                      \
      [](const Values& values) {                              \
        [[maybe_unused]] const auto& [a, b, z, w] = values;   \
        return Z(__VA_ARGS__);                                \
      })

// Real results go two at a time, as the parts of a complex one, which halves the time to compile.
TEST_P(Functions, OfRealValues) {
  EXPECT_POINTWISE(make_complex(a + b * 3 - 1, -a / +b), a + b * 3 - 1, -a / b);
  EXPECT_POINTWISE(make_complex(sqrt(a), log(b)), std::sqrt(a), std::log(b));
  EXPECT_POINTWISE(make_complex(exp(a), erf(b)), std::exp(a), std::erf(b));
  EXPECT_POINTWISE(make_complex(sin(a), cos(b)), std::sin(a), std::cos(b));
  EXPECT_POINTWISE(make_complex(tan(a), tanh(b)), std::tan(a), std::tanh(b));
  EXPECT_POINTWISE(make_complex(sinh(a), cosh(b)), std::sinh(a), std::cosh(b));
  EXPECT_POINTWISE(make_complex(asin(a), acos(b)), std::asin(a), std::acos(b));
  EXPECT_POINTWISE(make_complex(atan(a), atan2(a, b)), std::atan(a), std::atan2(a, b));
  EXPECT_POINTWISE(make_complex(abs(a) + sign(b), floor(b)), std::abs(a) + (b > 0) - (b < 0),
                   std::floor(b));
  EXPECT_POINTWISE(make_complex(pow(a, b), hypot(a, b)), std::pow(a, b), std::hypot(a, b));
  EXPECT_POINTWISE(make_complex(pow<5>(a), pow<-2>(b)), std::pow(a, 5), std::pow(b, -2));
  EXPECT_POINTWISE(make_complex(min(a, b), max(0.5, b)), std::min(a, b), std::max(0.5, b));
  EXPECT_POINTWISE(make_complex(real(a) + imag(b) + conj(b), abs2(a) + arg(b)), a + b,
                   a * a + std::arg(b));
}

TEST_P(Functions, TestsAndChoices) {
  EXPECT_POINTWISE(
      make_complex((a < b) + 2 * (a <= b) + 4 * (a == b), (a > b) + 2 * (a >= b) + 4 * (a != b)),
      (a < b) + 2 * (a <= b) + 4 * (a == b), (a > b) + 2 * (a >= b) + 4 * (a != b));
  EXPECT_POINTWISE(
      make_complex((a && b) + 2 * (a || b > 0) + 4 * !a, (z == w) + 2 * (z != real(z))),
      (a != 0 && b != 0) + 2 * (a != 0 || b > 0) + 4 * (a == 0), (z == w) + 2 * (z.imag() != 0));
  EXPECT_POINTWISE(where(a > 0, sqrt(a), z), a > 0 ? std::sqrt(a) : z);
}

TEST_P(Functions, NothingHidesANaN) {
  EXPECT_POINTWISE(make_complex(min(sqrt(a), b), max(b, sqrt(a))),
                   a < 0 ? Z(not_a_number, not_a_number)
                         : Z(std::min(std::sqrt(a), b), std::max(std::sqrt(a), b)));
  EXPECT_POINTWISE(make_complex(0 * sqrt(a), log(b) - log(b)), a < 0 ? not_a_number : 0,
                   b <= 0 ? not_a_number : 0);
}

TEST_P(Functions, OfComplexValues) {
  EXPECT_POINTWISE(z * w + z - conj(w) * Z(1, 2), z * w + z - std::conj(w) * Z(1, 2));
  EXPECT_POINTWISE((a - z) * b + (a + w) / 4 - a * (-z - b),
                   (a - z) * b + (a + w) / 4.0 - a * (-z - b));
  EXPECT_POINTWISE(z / (w + 0.3) + a / (z + Complex<float>(0, 4)),
                   z / (w + 0.3) + a / (z + Z(0, 4)));
  EXPECT_POINTWISE(1e300 * z / (1e300 * (w + 0.3)), z / (w + 0.3));
  EXPECT_POINTWISE(make_complex(abs(z) + abs2(w), arg(z) + imag(w)), std::abs(z) + std::norm(w),
                   std::arg(z) + w.imag());
  EXPECT_POINTWISE(sign(z), z == 0.0 ? z : z / std::abs(z));
  EXPECT_POINTWISE(sqrt(z), std::sqrt(z));
  EXPECT_POINTWISE(exp(z), std::exp(z));
  EXPECT_POINTWISE(log(z), std::log(z));
  EXPECT_POINTWISE(sin(z), std::sin(z));
  EXPECT_POINTWISE(cos(z), std::cos(z));
  EXPECT_POINTWISE(tan(z), std::tan(z));
  EXPECT_POINTWISE(asin(z) + 2 * acos(conj(w)), std::asin(z) + 2.0 * std::acos(std::conj(w)));
  EXPECT_POINTWISE(atan(z * 1.125), std::atan(z * 1.125));
  EXPECT_POINTWISE(sinh(z), std::sinh(z));
  EXPECT_POINTWISE(cosh(z), std::cosh(z));
  EXPECT_POINTWISE(tanh(z) + tanh(400 * w), std::tanh(z) + std::tanh(400.0 * w));
  EXPECT_POINTWISE(pow(z, w + 3.5), z == 0.0 ? z : std::pow(z, w + 3.5));
  EXPECT_POINTWISE(pow<-3>(z + 0.3), std::pow(z + 0.3, -3));
}

/// `assign` against the C library's function of long doubles, in units of the last place.
template <class Real>
void check_last_place(const MeshExecutor& executor, std::vector<Real> arguments,
                      void (*assign)(Field<Real>&), long double (*exact)(long double), int units) {
  using Limits = std::numeric_limits<Real>;
  arguments.insert(arguments.begin(),
                   {0, 1, Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN(),
                    Limits::max(), Limits::lowest(), Limits::denorm_min(), 1e-30F});
  Field<Real> u(Mesh(executor, {.points = {std::ssize(arguments)}}));
  u.assign(arguments);
  assign(u);
  const std::vector<Real> found = u.to_host();
  for (std::size_t i = 0; i < found.size(); ++i) {
    const auto want = static_cast<Real>(exact(arguments[i]));
    if (found[i] == want || (std::isnan(want) && std::isnan(found[i]))) continue;
    ASSERT_TRUE(std::isfinite(want)) << arguments[i];
    const Real size = std::abs(want);
    ASSERT_NEAR(found[i], want, units * (std::nextafter(size, Limits::infinity()) - size))
        << arguments[i];
  }
}

template <class Real>
std::vector<Real> spread(const std::function<double(double)>& of_share) {
  std::vector<Real> values;
  for (int i = -10000; i <= 10000; ++i) values.push_back(static_cast<Real>(of_share(i / 1e4)));
  return values;
}

/// `reach` is beyond the logarithms of the least and greatest numbers.
template <class Real>
void check_series(const MeshExecutor& executor, double reach) {
  // CUDA promises 1 unit for exp of a double, and 2 of a float.
  check_last_place<Real>(
      executor, spread<Real>([&](double s) { return reach * s; }), [](auto& u) { u = exp(u); },
      expl, sizeof(Real) == 4 ? 2 : 1);
  // Cubes crowd about 1, where a logarithm is small.
  const auto sizes = spread<Real>([&](double s) { return std::exp(reach * s * s * s); });
  check_last_place<Real>(executor, sizes, [](auto& u) { u = log(u); }, logl, 1);
  const auto quarter_turns =
      spread<Real>([](double s) { return std::round(7e5 * s * s * s) * (math::pi<> / 2); });
  for (const auto& angles : {sizes, quarter_turns, spread<Real>([](double s) { return 40 * s; })}) {
    check_last_place<Real>(executor, angles, [](auto& u) { u = sin(u); }, sinl, 2);
    check_last_place<Real>(executor, angles, [](auto& u) { u = cos(u); }, cosl, 2);
  }
}

TEST_P(Functions, ExpLogAndSinesAreRightToTheLastPlacesOverTheirWholeRange) {
  check_series<double>(executor(), 777.7);
  check_series<float>(executor(), 111.1);
}

}  // namespace
}  // namespace meshwave::test
