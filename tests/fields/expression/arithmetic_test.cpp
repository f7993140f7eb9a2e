#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <gmock/gmock.h>

#include <meshwave/fields/arithmetic.hpp>

#include "fields/expression/samples.hpp"
#include "support/devices.hpp"

namespace meshwave::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Arithmetic : public OnEachDevice {
 protected:
  Mesh mesh() const { return {executor(), {.points = {35, 6, 5}}}; }
  static std::vector<double> labels(const Mesh& mesh, double factor, double offset = 0) {
    return values_on<double>(mesh, [&](Index p) { return factor * label(p) + offset; });
  }
};
MESHWAVE_TEST_ON_EACH_DEVICE(Arithmetic);

TEST_P(Arithmetic, AStatementIsOneLaunchAndNothingElse) {
  const Field<double> x = sampled<double>(mesh(), label);
  Field<double> u(mesh());
  const ExecutorCounts before = executor().counts();
  u = 2 * x + exp(0 * x) * x;
  const ExecutorCounts after = executor().counts();
  EXPECT_EQ(after.launches, before.launches + 1);
  EXPECT_EQ(after.allocations, before.allocations);
  EXPECT_EQ(after.copies, before.copies);
  EXPECT_EQ(after.waits, before.waits);
  EXPECT_EQ(u.to_host(), labels(mesh(), 3));
}

TEST_P(Arithmetic, UpdatesInPlace) {
  const Field<double> x = sampled<double>(mesh(), label);
  Field<double> u(mesh());
  u = 3;
  u += x;
  u *= 4.0F;
  u -= 2 * x + 2;
  u /= 2;
  EXPECT_EQ(u.to_host(), labels(mesh(), 1, 5));
}

TEST_P(Arithmetic, AComplexTargetIsReadBeforeEitherPartIsWritten) {
  auto z = sampled<Complex<float>>(
      mesh(), [](Index p) { return std::complex<float>(std::complex(label(p), 1.0)); });
  z *= std::complex(0.0, 1.0);
  EXPECT_EQ(z.to_host(), values_on<Complex<float>>(mesh(), [](Index p) {
              return std::complex<float>(std::complex(-1.0, label(p)));
            }));
  z = 2;
  EXPECT_THAT(z.to_host(), Each(Complex<float>(2, 0)));
}

TEST_P(Arithmetic, WorksInTheWidestPrecisionOfItsFields) {
  const Field<float> one = sampled<float>(mesh(), [](Index) { return 1; });
  Field<float> narrow(mesh());
  Field<double> wide(mesh());
  narrow = (one + 0x1p-30) - one;
  EXPECT_THAT(narrow.to_host(), Each(0));
  wide = (one + 0x1p-30) - one;
  narrow = wide;
  EXPECT_THAT(narrow.to_host(), Each(0x1p-30F));
}

TEST_P(Arithmetic, MixesLayoutsAndLeavesGhostsAndGapsAlone) {
  const Field<double> x = sampled<double>(mesh(), label, "x", {.ghosts = 2});
  const Field<double> y = sampled<double>(mesh(), label, "y", {.y_stride = 41, .z_stride = 300});
  const DeviceArray<double> memory(executor(), std::vector(40UL * 8 * 7, -7.0), "memory");
  auto u = Field<double>::wrap(mesh(), memory.data(), "u", {.ghosts = 1, .y_stride = 40});
  u = 2 * x + y;
  EXPECT_EQ(u.to_host(), labels(mesh(), 3));
  EXPECT_EQ(std::ranges::count(memory.to_host(), -7.0), memory.size() - mesh().points().count());
}

TEST_P(Arithmetic, RefusesPartialOverlapAndChangesNothing) {
  std::vector<double> values(4000);
  std::iota(values.begin(), values.end(), 0);
  const DeviceArray<double> memory(executor(), values, "memory");
  const auto at = [&](int offset, const char* name, std::int64_t y_stride) {
    return Field<double>::wrap(mesh(), memory.data() + offset, name, {.y_stride = y_stride});
  };
  Field<double> u = at(100, "u", 70);
  for (const auto& [offset, y_stride] :
       {std::pair{101, 70}, {66, 70}, {136, 70}, {520, 70}, {100, 35}}) {
    const Field<double> v = at(offset, "v", y_stride);
    EXPECT_THAT([&] { u += v; },
                ThrowsMessage<InputError>(AllOf(HasSubstr("\"u\""), HasSubstr("\"v\" overlaps"))));
  }
  EXPECT_EQ(memory.to_host(), values);

  // The same points under another name, and rows that take turns with those of u.
  u += at(100, "same", 70);
  u += at(135, "between", 70);
  EXPECT_EQ(u.to_host(), values_on<double>(mesh(), [](Index p) {
              return 3 * (100 + p.x + 70 * p.y + 420 * p.z) + 35;
            }));
}

TEST_P(Arithmetic, RefusesOtherMeshesAndDevicesAndChangesNothing) {
  Field<double> u = sampled<double>(mesh(), label, "u");
  MeshGeometry longer = mesh().geometry();
  longer.length[1] = 2;
  for (const Mesh& other : {Mesh(executor(), {.points = {6, 35, 5}}), Mesh(executor(), longer),
                            Mesh(MeshExecutor("cpu"), mesh().geometry())}) {
    const Field<double> v = sampled<double>(other, label, "v");
    EXPECT_THAT([&] { u += v; },
                ThrowsMessage<MeshMismatch>(AllOf(HasSubstr("\"u\""), HasSubstr("\"v\""))));
  }
  EXPECT_EQ(u.to_host(), labels(mesh(), 1));
}

TEST_P(Arithmetic, AKeptExpressionOwnsItsTemporariesAndFollowsItsOtherFields) {
  Field<double> x = sampled<double>(mesh(), label);
  const auto kept = x.copy("first") * 2 + x.copy("second") + x;
  x = 3;
  Field<double> u(mesh());
  u = kept;
  EXPECT_EQ(u.to_host(), labels(mesh(), 3, 3));
}

TEST_P(Arithmetic, ReadsCoordinatesBetweenWallsAndOnSkewCells) {
  using namespace coordinates;
  Field<double> u(
      Mesh(executor(), {.points = {4, 2, 8},
                        .length = {4, 2, 8},
                        .origin = {1, 0, 0},
                        .boundary = {Boundary::periodic, Boundary::neumann, Boundary::periodic}}));
  u = x + 100 * y + 10000 * z;
  EXPECT_EQ(u.to_host(), labels(u.mesh(), 1, 50));

  Field<double> v(Mesh(executor(), {.points = {4, 2}, .edges = {{4, 0, 0}, {6, 2, 0}}}));
  v = x + 100 * y + 10000 * z;
  EXPECT_EQ(v.to_host(), values_on<double>(v.mesh(), [](Index p) { return p.x + 103 * p.y; }));
}

TEST_P(Arithmetic, RandomValuesDependOnlyOnSeedStreamAndPoint) {
  const auto draw = [](const Mesh& on, int ghosts, std::uint64_t seed, std::uint32_t stream) {
    Field<double> u(on, "u", {ghosts});
    u = random_uniform(seed, stream);
    return u.to_host();
  };
  const std::vector<double> found = draw(mesh(), 1, 0, 0);
  // Philox4x32-10 of a zero key and counter begins 6627e8d5 e169c58d.
  EXPECT_EQ(found[0], static_cast<double>(0x6627e8d5e169c58d >> 11) * 0x1p-53);
  EXPECT_EQ(found, draw(Mesh(MeshExecutor("cpu"), mesh().geometry()), 0, 0, 0));
  EXPECT_NE(found, draw(mesh(), 1, 0, 1));
  EXPECT_NE(found, draw(mesh(), 1, 1, 0));
  EXPECT_NE(draw(mesh(), 1, 1ULL << 63, 0), draw(mesh(), 1, (1ULL << 63) + 1, 0));
  EXPECT_NE(found, draw(mesh(), 1, 1ULL << 63, 0));
}

TEST_P(Arithmetic, RandomValuesHaveTheirMoments) {
  constexpr int count = 20000;
  Field<Complex<float>> both(Mesh(executor(), {.points = {count}}));
  both = make_complex(random_uniform(7), random_normal(7, 1));
  const auto values = both.to_host();
  const auto expect_mean = [&](double (*of)(double, double), double mean, double variance) {
    double total = 0;
    for (const Complex<float> value : values) total += of(value.re, value.im);
    EXPECT_NEAR(total / count, mean, 4 * std::sqrt(variance / count));
  };
  expect_mean([](double u, double) { return u >= 0 && u < 1 ? 1.0 : 0.0; }, 1, 0);
  expect_mean([](double u, double) { return u; }, 0.5, 1.0 / 12);
  expect_mean([](double, double n) { return n; }, 0, 1);
  expect_mean([](double, double n) { return n * n; }, 1, 2);
  expect_mean([](double, double n) { return n * n * n * n; }, 3, 96);
  expect_mean([](double u, double n) { return u * n; }, 0, 1.0 / 3);
}

TEST(Interpreter, TakesAFieldManyTimesButRefusesTooManyFields) {
  const Mesh mesh(MeshExecutor("check"), {.points = {8}});
  std::vector<Field<double>> fields;
  while (fields.size() < 25) fields.push_back(sampled<double>(mesh, label));
  Field<double> u(mesh);
  const auto add_up = [&]<std::size_t... I>(std::size_t kinds, std::index_sequence<I...>) {
    u = (fields[I % kinds] + ...);
  };
  add_up(23, std::make_index_sequence<25>());
  EXPECT_THAT([&] { add_up(24, std::make_index_sequence<25>()); },
              ThrowsMessage<InputError>(HasSubstr("24 different fields")));
  EXPECT_EQ(u.to_host(), values_on<double>(mesh, [](Index p) { return 25 * label(p); }));
}

}  // namespace
}  // namespace meshwave::test
