#include <numeric>

#include <meshwave/fields/resample.hpp>
#include <meshwave/fields/spectra.hpp>

#include "fields/operands.hpp"

namespace meshwave::test {
namespace {

using Resample = OnEachDevice;
MESHWAVE_TEST_ON_EACH_DEVICE(Resample);
using Spectra = OnEachDevice;
MESHWAVE_TEST_ON_EACH_DEVICE(Spectra);
using enum Boundary;

Mesh with_points(const MeshExecutor& executor, MeshGeometry geometry,
                 std::vector<std::int64_t> points) {
  geometry.points = std::move(points);
  return {executor, geometry};
}

template <class T = double, class Before, class After>
double resampling_error(const Mesh& from, const Before& before, const Mesh& to, const After& after,
                        const std::vector<Boundary>& boundary = {}) {
  Field<T> out(to, "out", {.ghosts = 1});
  resample(sample<T>(from, before), out, boundary);
  return error_of(out, after);
}

TEST_P(Resample, KeepsTheWavesThatBothMeshesHoldBetweenAnySizesAndDevices) {
  const MeshGeometry cell{.points = {}, .edges = {{7, 1, 0}, {-2, 5, 1}, {1, 2, 6}}};
  const Mesh coarse = with_points(executor(), cell, {6, 5, 9});
  const PlaneWave low(coarse, {2, -2, 1});
  const auto both = [&](Point r) { return low(r) + PlaneWave(coarse, {4, 0, 1})(r); };
  for (const MeshExecutor& other : {executor(), MeshExecutor("cpu")}) {
    const Mesh fine = with_points(other, cell, {9, 8, 4});
    EXPECT_LT(resampling_error<Complex<double>>(coarse, low, fine, low), 1e-14);
    EXPECT_LT(resampling_error<Complex<double>>(fine, both, coarse, low), 1e-14);
    EXPECT_LT(resampling_error<float>(fine, both, coarse, low), 2e-6);
    EXPECT_EQ(resampling_error(fine, rough, with_points(executor(), cell, {9, 8, 4}), rough), 0);
  }
}

TEST_P(Resample, SplitsAndMergesNyquistModes) {
  const auto corner = [](Point r) { return std::cos(4 * pi * r.x) * std::cos(6 * pi * r.y); };
  const auto waves = [](Point r) { return std::polar(1.0, 0.3 + 4 * pi * r.x + 6 * pi * r.y); };
  const Mesh coarse(executor(), {{4, 6}});
  for (const Mesh& fine : {Mesh(executor(), {{7, 8}}), Mesh(executor(), {{4, 9}})}) {
    EXPECT_LT(resampling_error(coarse, corner, fine, corner), 1e-14);
    EXPECT_LT(resampling_error<Complex<double>>(fine, waves, coarse, waves), 1e-14);
  }
}

TEST_P(Resample, ThereAndBackIsExactOnLinesOfAnyLength) {
  for (const Boundary boundary : {periodic, neumann, dirichlet}) {
    for (const std::int64_t n : {1, 2, 45, 64, 154}) {
      Field<double> u = sample(Mesh(executor(), {.points = {n}, .boundary = {boundary}}), rough);
      Field<double> fine(with_points(executor(), u.mesh().geometry(), {2 * n + n % 3}));
      resample(u, fine);
      resample(fine, u);
      EXPECT_LT(error_of(u, rough), 1e-14) << n << " " << to_string(boundary);
    }
  }
}

TEST_P(Resample, UsesCosinesAndSinesBetweenWalls) {
  const MeshGeometry cell{{}, {1, 1, 1}, {}, {neumann, neumann, periodic}};
  const Mesh coarse = with_points(executor(), cell, {5, 4, 3});
  const Mesh fine = with_points(executor(), cell, {8, 7, 4});
  // The last cosine and the last sine of the coarse mesh, and the first ones that it lacks.
  const auto held = [](Point r) {
    return (1 + std::cos(4 * pi * r.x)) * (std::sin(pi * r.y) + std::sin(4 * pi * r.y)) *
           std::cos(2 * pi * r.z + 1);
  };
  const auto more = [&](Point r) {
    return held(r) + std::cos(5 * pi * r.x) * std::sin(pi * r.y) + std::sin(5 * pi * r.y);
  };
  EXPECT_LT(resampling_error(coarse, held, fine, held, {neumann, dirichlet, periodic}), 3e-14);
  EXPECT_LT(resampling_error(fine, more, coarse, held, {neumann, dirichlet, periodic}), 3e-14);
}

TEST_P(Resample, AnotherCellAndExhaustedMemoryAreRefusedByName) {
  Field<double> out = sample(Mesh(executor(), {{4, 4, 4}}), rough, {}, "out");
  const Field<double> longer(Mesh(executor(), {{4, 4, 8}, {1, 1, 2}}), "longer");
  EXPECT_THAT([&] { resample(longer, out); }, ThrowsMessage<MeshMismatch>(HasSubstr("\"longer\"")));
  // No workspace can be had for this, so its values are never read.
  double stand_in = 0;
  const auto vast =
      Field<double>::wrap(Mesh(MeshExecutor("cpu"), {{32768, 32768, 32768}}), &stand_in, "vast");
  EXPECT_THAT([&] { resample(vast, out); },
              ThrowsMessage<OutOfMemory>(AllOf(HasSubstr("\"vast\""), HasSubstr("\"out\""))));
  EXPECT_EQ(error_of(out, rough), 0);
}

double sum_of(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end());
}

template <class T>
double mean_square(const Field<T>& u) {
  double sum = 0;
  for (const T value : u.to_host()) sum += std::norm(widened(value));
  return sum / static_cast<double>(u.mesh().points().count());
}

TEST_P(Spectra, OneWaveHasAllItsPowerInItsOwnShell) {
  for (const std::int64_t n : {6, 7}) {
    const Mesh mesh(executor(), {{n, n, n}});
    Shells shells(mesh);
    for (int axis = 0; axis < 3; ++axis) {
      // The mean, an ordinary wave, and the last, which on the even mesh is the Nyquist mode.
      for (const int index : {0, 1, 3}) {
        const Field<double> u =
            sample(mesh, [&](Point r) { return std::cos(2 * pi * index * r[axis]); });
        const std::vector<double> spectrum = shells.spectrum(u);
        const double power = index == 0 || index * std::int64_t{2} == n ? 1 : 0.5;
        EXPECT_NEAR(spectrum[index], power, 1e-14);
        EXPECT_NEAR(sum_of(spectrum), power, 1e-14);
        EXPECT_DOUBLE_EQ(shells.wavenumbers()[index], 2 * pi * index);
      }
    }
    // Six waves of size 1, and twelve of size sqrt(2).
    EXPECT_EQ(shells.wave_counts()[1], 18);
  }
}

TEST_P(Spectra, SumToTheMeanSquareOnAnyMesh) {
  for (const MeshGeometry& geometry : std::vector<MeshGeometry>{
           {{1}},
           {{154}},
           {{45}},
           {.points = {8, 6}, .edges = {{2, 0}, {1, 3}}},
           {.points = {6, 5, 4}, .boundary = {dirichlet, neumann, periodic}}}) {
    const Mesh mesh(executor(), geometry);
    Shells<Complex<double>> shells(mesh);
    const auto u = sample<Complex<double>>(mesh, rough, {.ghosts = 1});
    EXPECT_NEAR(sum_of(shells.spectrum(u)), mean_square(u), 1e-14);
    EXPECT_EQ(sum_of(shells.wave_counts()), mesh.points().count());
    const auto v = sample<float>(mesh, rough);
    EXPECT_NEAR(sum_of(Shells<float>(mesh, {.width = 100}).spectrum(v)), mean_square(v), 1e-6);
  }
}

TEST_P(Spectra, BetweenWallsTheWavesAreTheFieldsOwn) {
  const Mesh mesh(executor(), {.points = {8, 8}, .length = {2, 2}, .boundary = {neumann, neumann}});
  Shells shells(mesh, {.boundary = {neumann, dirichlet}});
  const auto u =
      sample(mesh, [](Point r) { return std::cos(1.5 * pi * r.x) * std::sin(2 * pi * r.y); });
  EXPECT_DOUBLE_EQ(shells.wavenumbers()[5], 2.5 * pi);
  EXPECT_NEAR(shells.spectrum(u)[5], 0.25, 1e-15);
  // Of indices (0 to 7, 1 to 8): (0, 5), (1, 5), (2, 5), (3, 4), (4, 3), (5, 1) and (5, 2).
  EXPECT_EQ(shells.wave_counts()[5], 7);
  EXPECT_NEAR(shells.structure_factor(u)[5], 4 * 0.25 / 7, 1e-15);
  EXPECT_THROW(Shells(mesh, {.width = -1}), InputError);
  EXPECT_THROW(Shells(mesh, {.width = 1e-12}), InputError);
  EXPECT_THROW(Shells(mesh, {.boundary = {neumann}}), InputError);
}

TEST_P(Spectra, ALongThinBoxHasNoMoreShellsThanWaves) {
  for (const double length : {1e5, 1e12}) {
    for (const Boundary across : {periodic, dirichlet}) {
      const Mesh mesh(executor(),
                      {.points = {8, 8}, .length = {length, 1}, .boundary = {periodic, across}});
      Shells shells(mesh);
      const std::vector<double>& k = shells.wavenumbers();
      const std::vector<double> spectrum =
          shells.spectrum(sample(mesh, [](Point r) { return std::sin(4 * pi * r.y); }));
      EXPECT_EQ(k.size(), 64U);
      EXPECT_NEAR(spectrum.at(std::lround(4 * pi / k[1])), 0.5, 1e-14);
    }
  }
  // A line keeps a shell for each wave.
  const Mesh line(executor(), {.points = {8}, .boundary = {dirichlet}});
  EXPECT_DOUBLE_EQ(Shells(line).wavenumbers().at(8), 8 * pi);
}

TEST_P(Spectra, TheStructureFactorOfAPointIsFlatWhateverTheMean) {
  const Mesh mesh(executor(), {{6, 5}, {3, 2}});
  const auto is_first = [](Point r) { return r == Point{}; };
  const Field<double> u = sample(mesh, [&](Point r) { return is_first(r) ? 37.0 : 7.0; });
  const std::vector<double> factors = Shells(mesh).structure_factor(u);
  EXPECT_EQ(factors[0], 0);
  for (std::size_t shell = 1; shell < factors.size(); ++shell)
    EXPECT_NEAR(factors[shell], 6, 1e-13);
  Field<double> out(mesh);
  structure_factor(u, out);
  EXPECT_LT(error_of(out, [&](Point r) { return is_first(r) ? 0.0 : 6.0; }), 1e-13);
}

TEST_P(Spectra, TheStructureFactorTellsAComplexWaveFromItsOpposite) {
  const Mesh mesh(executor(), {{6, 5}, {6, 5}});
  Field<double> out(mesh);
  structure_factor(sample<Complex<double>>(mesh, PlaneWave(mesh, {3, -1})), out);
  EXPECT_LT(error_of(out, [](Point r) { return r == Point{3, 4} ? 30.0 : 0.0; }), 1e-13);
}

TEST(SpectraOnCpu, HaveTheSameBitsOnAnyNumberOfThreads) {
  const auto results = [](int threads) {
    const Mesh mesh(MeshExecutor("cpu", {.threads = threads}), {{48, 40, 36}});
    Field<double> fine(with_points(mesh.executor(), mesh.geometry(), {50, 45, 42}));
    resample(sample(mesh, rough), fine);
    return std::pair(fine.to_host(), Shells(fine.mesh()).spectrum(fine));
  };
  EXPECT_TRUE(results(1) == results(3));
}

}  // namespace
}  // namespace meshwave::test
