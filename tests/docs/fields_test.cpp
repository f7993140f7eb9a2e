// The C++ blocks of the README, fields.md and operations.md.

#include <array>
#include <cmath>
#include <filesystem>
#include <vector>

#include "docs/snippet_test.hpp"

using namespace meshwave;

#include "reference/fields/fields.declarations"
#include "reference/operations/your-own-stencils-1.declarations"

namespace {

using coordinates::x, coordinates::y;

class Fields : public SnippetTest {
 protected:
  Mesh square() const {
    return {MeshExecutor(device()), {.points = {16, 12}, .length = {turn, turn}}};
  }
};
MESHWAVE_TEST_SNIPPETS(Fields);

TEST_P(Fields, TheReadmesStatementIsThatOfEachPoint) {
#include "README/as-a-library.statements"
  const double last = w.to_host().back();
  EXPECT_NEAR(u.to_host().back(), 2 * last + std::exp(-last), 1e-13);
}

TEST_P(Fields, OnePassGivesAMeanAndAPeak) {
#include "reference/fields/fields.statements"
  // The mean of -sin(t) exp(sin(t)) is -I_1(1). Noise of 0.01 moves it by about 1e-4.
  EXPECT_NEAR(average, 1 - std::cyl_bessel_i(1, 1), 1e-3);
  // 1 + w exp(-w) is largest in size near w = -1, where noise reaches 0.04.
  EXPECT_NEAR(peak.value, std::exp(1.0) - 1, 0.25);
}

TEST_P(Fields, StreamsAreIndependent) {
  const Mesh mesh(MeshExecutor(device()), {.points = {64, 64}});
  Field<Complex<double>> z(mesh);
  Field<double> u(mesh);
  u = 0;
  const int seed = 7;
  const int step = 0;
  const double dt = 0.5;
#include "reference/fields/random-fields.statements"
  // Five standard deviations of a mean over 4096 points.
  EXPECT_NEAR(mean(u * u), 1, 5 * std::sqrt(2.0) / 64);
  EXPECT_NEAR(mean((u + real(z)) * imag(z)), 0, 5 * std::sqrt(2.0) / 64);
}

TEST_P(Fields, SlicesHoldTheirPlaces) {
  Field<double> u(Mesh(MeshExecutor(device()), {.points = {4, 2, 32}, .length = {4, 2, 32}}));
  u = x + 10 * y + 100 * coordinates::z;
#include "reference/fields/slices.statements"
  EXPECT_EQ(plane.to_host().back(), 1613);
  EXPECT_EQ(line.to_host(), (std::vector<double>{503, 513}));
}

struct ReadAt {
  View<const double> u;
  double operator()(Index p) const { return u(p); }
};

TEST_P(Fields, GhostsMirrorTheWalls) {
  const MeshExecutor executor(device());
#include "reference/operations/ghosts-and-walls.statements"
  const auto at_row = [&](int row) {
    return executor.reduce(Box({0, row, 0}, Extents{}), Sum<double>{}, ReadAt{u.view()});
  };
  const double d = 1.0 / 64;
  EXPECT_DOUBLE_EQ(at_row(-1), 2 - d);
  EXPECT_DOUBLE_EQ(at_row(32), (1 - d) - 2 * d * 0.5);
}

TEST_P(Fields, DifferencesHaveTheirOrder) {
  const Mesh mesh(MeshExecutor(device()), {.points = {4, 32},
                                           .length = {1, turn},
                                           .boundary = {Boundary::periodic, Boundary::dirichlet}});
  Field<double> u(mesh);
  Field<double> u_x(mesh);
  Field<double> u_y(mesh);
  Field<double> out(mesh);
  u = 1 + sin(y);
#include "reference/operations/finite-differences.statements"
  // The error of fourth order is h^4 / 90.
  EXPECT_LT(norm_max(out + sin(y)), std::pow(turn / 32, 4) / 90);
}

TEST_P(Fields, ATableSmooths) {
  Field<double> u(square());
  Field<double> out(u.mesh());
  u = cos(4 * x);
#include "reference/operations/your-own-stencils.statements"
  EXPECT_LT(norm_max(out - 0.5 * u), 1e-14);
}

TEST_P(Fields, AFunctionDifferencesUpwind) {
  const Mesh mesh(MeshExecutor(device()), {.points = {4}, .length = {2}});
  Field<double> u(mesh);
  Field<double> out(mesh);
  u.assign(std::vector<double>{1, 3, -2, -1});
#include "reference/operations/your-own-stencils-1.statements"
  EXPECT_EQ(out.to_host(), (std::vector<double>{-4, -12, 4, 4}));
}

TEST_P(Fields, SpectralOperationsAreExactForAWave) {
  const Mesh mesh = square();
  const auto field = [&] { return Field<double>(mesh); };
  auto [u, u_x, u_y, out, kernel, phi, rho] =
      std::array{field(), field(), field(), field(), field(), field(), field()};
  u = sin(x + 2 * y);
  kernel = cos(x + 2 * y);
  rho = -5 * u;
#include "reference/operations/spectral-operations.statements"
  EXPECT_LT(norm_max(u_y - 2 * kernel), 1e-13);
  EXPECT_LT(norm_max(out - mesh.volume() / 2 * u), 1e-12);
  EXPECT_LT(norm_max(phi - u), 1e-13);
}

TEST_P(Fields, AWaveLiesInItsShell) {
  const Mesh mesh = square();
  Field<double> u(mesh);
  u = cos(3 * x);
#include "reference/operations/shell-spectra.statements"
  EXPECT_NEAR(k[3], 3, 1e-14);
  EXPECT_NEAR(power[3], 0.5, 1e-14);
  EXPECT_NEAR(s[3] * shells.wave_counts()[3], mesh.volume() / 2, 1e-12);
}

TEST_P(Fields, FilesGiveBackWhatWasSaved) {
  const Mesh mesh = square();
  const MeshExecutor& executor = mesh.executor();
  Field<double> u(mesh, "u");
  Field<double> rho(mesh);
  Field<double> c(Mesh(executor, {.points = {10, 9}, .length = {turn, turn}}));
  u = sin(x);
  rho = 2;
  std::filesystem::create_directory("quench.out");
  save_fields("quench.out/final.h5", {{"c", u}});
  save_fields("other.h5", {{"n", rho}});
#include "reference/operations/files.statements"
  EXPECT_EQ(load_moment("state.h5").value_or(Moment{}).step, 100);
  EXPECT_LT(norm_max(c - sin(x)), 1e-14);
  EXPECT_EQ(mean(n), 2);
}

}  // namespace
