#include <meshwave/fields/convolution.hpp>
#include <meshwave/fields/poisson.hpp>
#include <meshwave/fields/spectral_derivatives.hpp>
#include <meshwave/fields/spectral_field.hpp>

#include "fields/operands.hpp"

namespace meshwave::test {
namespace {

using SpectralOperations = OnEachDevice;
MESHWAVE_TEST_ON_EACH_DEVICE(SpectralOperations);
using enum Boundary;

const MeshGeometry triclinic{.points = {8, 5, 6}, .edges = {{7, 1, 0}, {-2, 5, 1}, {1, 2, 6}}};
const MeshGeometry hexagonal{.points = {6, 8}, .edges = {{6, 0}, {-3, 3 * std::numbers::sqrt3}}};

template <class T>
void expect_symbols(const Mesh& mesh, const FieldLayout& layout, double tolerance) {
  SCOPED_TRACE(to_string(mesh.points()));
  const PlaneWave wave(mesh, {2, -1, 1});
  const Field<T> u = sample<T>(mesh, wave, layout);
  Field<T> out(mesh, "out", layout);
  std::vector<Field<T>> gradient;
  gradient.reserve(3);
  for (int axis = 0; axis < mesh.dimension(); ++axis) gradient.push_back(u.copy("g"));
  SpectralDerivatives<T> d(mesh);

  d.gradient(gradient[0], gradient);
  for (int axis = 0; axis < mesh.dimension(); ++axis) {
    EXPECT_LT(error_of(gradient[axis], wave.times({0, wave.k[axis]})), tolerance);
  }
  d.divergence(gradient, out);
  EXPECT_LT(error_of(out, wave.times(-wave.k_squared())), tolerance);
  PoissonSolver<T>(mesh).solve(out, out);
  EXPECT_LT(error_of(out, wave), tolerance);
  d.laplacian(u, out);
  EXPECT_LT(error_of(out, wave.times(-wave.k_squared())), tolerance);
  const bool has_y = mesh.dimension() > 1;
  d.derivative(u, {1, has_y ? 2 : 0}, out);
  EXPECT_LT(error_of(out, wave.times({0, wave.k.x * (has_y ? -wave.k.y * wave.k.y : 1)})),
            tolerance);
  for (const double screening : {2.5, -0.01}) {
    HelmholtzSolver<T>(mesh, screening).solve(out, u);
    EXPECT_LT(error_of(out, wave.times(-1 / (wave.k_squared() + screening))), tolerance);
  }
}

TEST_P(SpectralOperations, MultiplyAWaveByTheirSymbolsOnAnyLattice) {
  for (const MeshGeometry& geometry : {MeshGeometry{{45}, {20}, {-3}}, hexagonal, triclinic}) {
    const Mesh mesh(executor(), geometry);
    // A few roundings, times the largest |k|^3, which is about 100.
    expect_symbols<double>(mesh, {}, 2e-13);
    expect_symbols<Complex<double>>(mesh, {.ghosts = 1}, 2e-13);
    expect_symbols<float>(mesh, {.y_stride = 50}, 5e-5);
    expect_symbols<Complex<float>>(mesh, {}, 5e-5);
  }
}

TEST_P(SpectralOperations, ANyquistModeOfASkewCellIsTheMeanOfItsTwoWaves) {
  const Mesh mesh(executor(), hexagonal);
  for (const Index index : {Index{3, 1}, Index{-1, 4}}) {
    const PlaneWave one(mesh, index);
    const PlaneWave other(mesh, index.x == 3 ? Index{-3, 1} : Index{-1, -4});
    const Field<double> u = sample(mesh, one);
    Field<double> u_x(mesh), u_y(mesh), out(mesh);
    SpectralDerivatives d(mesh);
    d.gradient(u, {u_x, u_y});
    EXPECT_LT(error_of(u_y, one.times({0, (one.k.y + other.k.y) / 2})), 1e-13);
    d.laplacian(u, out);
    EXPECT_LT(error_of(out, one.times(-(one.k_squared() + other.k_squared()) / 2)), 2e-13);
    d.derivative(u, {1, 1}, out);
    EXPECT_LT(error_of(out, one.times(-(one.k.x * one.k.y + other.k.x * other.k.y) / 2)), 2e-13);
  }
}

TEST(SkewModes, HaveTheWavevectorsOfTheReciprocalLattice) {
  // By definition k . edge = 2 pi * index. In odd_k, a Nyquist index counts as 0.
  for (const char* device : {"cpu", "check"}) {
    const Mesh mesh(MeshExecutor(device), triclinic);
    const auto miss = [&](const Mode<double>& mode) {
      double worst = 0;
      bool is_nyquist = false;
      for (int axis = 0; axis < 3; ++axis) {
        const Point a = triclinic.edges[axis];
        const double turns = 2 * pi * static_cast<double>(mode.index(axis));
        const bool is_last = -2 * mode.index(axis) == triclinic.points[axis];
        is_nyquist |= is_last;
        worst += std::abs(mode.k(0) * a.x + mode.k(1) * a.y + mode.k(2) * a.z - turns);
        worst += std::abs(mode.odd_k(0) * a.x + mode.odd_k(1) * a.y + mode.odd_k(2) * a.z -
                          (is_last ? 0 : turns));
      }
      const double size = std::hypot(mode.k(0), mode.k(1), mode.k(2));
      return worst + (is_nyquist ? 0 : std::abs(mode.k_squared() - size * size));
    };
    EXPECT_LT(SpectralField<Complex<double>>(mesh).reduce_modes(Max<double>{}, miss), 1e-13);
  }
}

TEST_P(SpectralOperations, SolversKeepTheWallsOfEachAxis) {
  const Mesh mesh(executor(), {{6, 5, 4}, {2, 3, 1}, {}, {neumann, neumann, periodic}});
  // The sine is the last that five points hold.
  const auto mode = [](Point r) {
    return std::cos(pi * r.x) * std::sin(5 * pi * r.y / 3) * std::polar(1.0, 2 * pi * r.z);
  };
  const double k2 = pi * pi * (1 + 25. / 9 + 4);
  Field<Complex<double>> u(mesh);
  const std::vector walls{neumann, dirichlet, periodic};
  PoissonSolver<Complex<double>>(mesh, walls).solve(u, sample<Complex<double>>(mesh, mode));
  EXPECT_LT(error_of(u, [&](Point r) { return mode(r) / -k2; }), 1e-15);

  // Only a cosine along y could resonate with this.
  HelmholtzSolver<Complex<double>>(mesh, -pi * pi / 4, walls)
      .solve(u, sample<Complex<double>>(mesh, mode));
  EXPECT_LT(error_of(u, [&](Point r) { return mode(r) / (pi * pi / 4 - k2); }), 1e-14);
  EXPECT_THAT([&] { HelmholtzSolver(mesh, -pi * pi / 4); },
              ThrowsMessage<InputError>(HasSubstr("resonates")));

  Field<double> f = sample(mesh, [](Point r) { return 7 + std::cos(pi * r.x); });
  PoissonSolver(mesh).solve(f, f);
  EXPECT_LT(error_of(f, [](Point r) { return -std::cos(pi * r.x) / (pi * pi); }), 1e-14);
}

template <class T>
void expect_direct_sum(const Mesh& mesh) {
  const auto kernel = [](Point r) { return rough({r.y, r.x}); };
  const std::vector<T> a = sample<T>(mesh, kernel).to_host();
  Field<T> u = sample<T>(mesh, rough);
  const std::vector<T> b = u.to_host();
  Convolution(sample<T>(mesh, kernel)).apply(u, u);
  const std::vector<T> found = u.to_host();
  const Extents n = mesh.points();
  for_points(n, [&](Index p) {
    Number sum = 0;
    for_points(n, [&](Index s) {
      sum += widened(a[s.x + n.x * s.y] *
                     b[(p.x - s.x + n.x) % n.x + n.x * ((p.y - s.y + n.y) % n.y)]);
    });
    sum *= mesh.volume() / static_cast<double>(n.count());
    ASSERT_LT(std::abs(widened(found[p.x + n.x * p.y]) - sum), 1e-13);
  });
}

TEST_P(SpectralOperations, AConvolutionIsTheDirectSum) {
  expect_direct_sum<double>(Mesh(executor(), hexagonal));
  expect_direct_sum<Complex<double>>(Mesh(executor(), {{5, 6}, {2, 3}, {-1, 4}}));
}

TEST_P(SpectralOperations, RefusalsChangeNothing) {
  const Mesh mesh(executor(), {.points = {8}});
  Field<double> both = sample(Mesh(executor(), {.points = {9}}), rough, {}, "both");
  Field<double> u = Field<double>::wrap(mesh, both.view().data(), "u");
  Field<double> shifted = Field<double>::wrap(mesh, both.view().data() + 1, "shifted");
  SpectralDerivatives d(mesh);
  EXPECT_THAT([&] { d.laplacian(u, shifted); },
              ThrowsMessage<InputError>(HasSubstr("\"shifted\"")));
  EXPECT_THAT([&] { PoissonSolver(mesh).solve(u, both); },
              ThrowsMessage<MeshMismatch>(HasSubstr("PoissonSolver::solve: \"both\"")));
  EXPECT_THROW(d.derivative(u, {0, 1}, u), InputError);
  EXPECT_THROW(d.derivative(u, {-1}, u), InputError);
  EXPECT_THROW(d.gradient(u, {u, u}), InputError);
  EXPECT_THROW(Convolution(u).apply(u, both), MeshMismatch);
  EXPECT_THROW(PoissonSolver(mesh, {neumann}), InputError);
  EXPECT_THROW(HelmholtzSolver(mesh, NAN), InputError);
  EXPECT_THROW(SpectralDerivatives(Mesh(executor(), {.points = {4}, .boundary = {neumann}})),
               InputError);
  EXPECT_THROW(PoissonSolver(Mesh(executor(), {.points = {32768, 32768, 32768}})), OutOfMemory);
  EXPECT_EQ(error_of(both, rough), 0);
}

}  // namespace
}  // namespace meshwave::test
