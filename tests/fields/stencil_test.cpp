#include "fields/operands.hpp"
#include "fields/stencil_functions.hpp"

namespace meshwave::test {
namespace {

using Stencils = OnEachDevice;
MESHWAVE_TEST_ON_EACH_DEVICE(Stencils);
using enum Boundary;

/// Of the points and all ghosts, after fill_ghosts.
template <class T, class Formula>
double ghost_error(const Mesh& mesh, int ghosts, const Boundaries& walls, const Formula& formula) {
  Field<T> u = sample<T>(mesh, formula, {ghosts});
  fill_ghosts(u, walls);
  MeshGeometry whole = mesh.geometry();
  for (int axis = 0; axis < mesh.dimension(); ++axis) {
    whole.points[axis] += std::int64_t{2} * ghosts;
    whole.length[axis] += 2 * ghosts * mesh.spacing()[axis];
    whole.origin[axis] -= ghosts * mesh.spacing()[axis];
  }
  return error_of(Field<T>::wrap(Mesh(mesh.executor(), whole), u.view().data()), formula);
}

TEST_P(Stencils, GhostsAndCornersFollowTheMeshEvenBeyondAWholePeriod) {
  const Mesh mesh(executor(), {.points = {3, 4, 2}, .boundary = {periodic, neumann, dirichlet}});
  const auto formula = [](Point r) {
    return std::polar(1.0, 2 * pi * r.x) * (1 + std::cos(pi * r.y)) * std::sin(pi * r.z);
  };
  EXPECT_LT(ghost_error<Complex<double>>(mesh, 7, {}, formula), 1e-13);
  EXPECT_LT(ghost_error<float>(mesh, 1, {}, formula), 1e-6);
}

TEST_P(Stencils, GhostsKeepEachWallsOwnValueOrSlope) {
  const Mesh line(executor(), {.points = {3}, .length = {2}, .boundary = {dirichlet}});
  const auto bent = [](Point r) {
    return Number(1, 2) + Number(3, -1) * r.x + std::sin(pi * r.x / 4);
  };
  const Boundaries mixed{.x = {Wall::dirichlet({1, 2}), Wall::neumann({3, -1})}};
  EXPECT_LT(ghost_error<Complex<double>>(line, 11, mixed, bent), 1e-13);

  const Mesh box(executor(), {.points = {2, 3, 2}, .boundary = {neumann, neumann, dirichlet}});
  const Boundaries slopes{Wall::neumann(2), Wall::neumann(-3), Wall::neumann(5)};
  EXPECT_LT(
      ghost_error<double>(box, 4, slopes, [](Point r) { return 2 * r.x - 3 * r.y + 5 * r.z; }),
      1e-13);
}

TEST_P(Stencils, ATableOfAnyLengthMultipliesAWaveByItsSymbol) {
  const Mesh mesh(executor(), {.points = {23, 5, 4}, .edges = {{2, 0, 0}, {1, 1, 0}, {0, 1, 3}}});
  const PlaneWave wave(mesh, {2, -1, 1});
  std::vector<StencilTerm> terms;
  Number symbol = 0;
  for_points(Box({-1, -2, 0}, {4, 3, 2}), [&](Index offset) {
    terms.push_back({offset, std::cos(static_cast<double>(terms.size()))});
    symbol += terms.back().weight * wave(mesh.coordinates()(offset)) / wave({});
  });
  Field<Complex<double>> out(mesh);
  apply_stencil(sample<Complex<double>>(mesh, wave), terms, out);
  EXPECT_LT(error_of(out, wave.times(symbol)), 1e-13);
}

TEST_P(Stencils, GhostsAreReadUnlessBoundariesAreSet) {
  const Mesh mesh(executor(), {.points = {3}, .boundary = {neumann}});
  Field<float> u(mesh, "u", {.ghosts = 1});
  Field<float> out(mesh);
  u.assign(std::vector<float>{1, 2, 3});
  fill_ghosts(u, {.x = Wall::dirichlet(10)});
  apply_stencil(u, {{{-1}, 1}}, out);
  EXPECT_THAT(out.to_host(), testing::ElementsAre(19, 1, 2));
  apply_stencil(u, {{{2}, 1}}, out, {.x = dirichlet});
  EXPECT_THAT(out.to_host(), testing::ElementsAre(3, -3, -2));
}

TEST_P(Stencils, AFunctionSeesItsNeighbourhoodAndTheWalls) {
  using Value = Complex<double>;
  const Mesh mesh(executor(), {.points = {40, 9}, .boundary = {dirichlet, neumann}});
  const auto formula = [](Point r) {
    return Number(1, 2) * std::sin(pi * r.x) * std::cos(pi * r.y);
  };
  const Field<Value> scale = sample<Value>(mesh, rough);
  Field<Value> out(mesh);
  apply_stencil(sample<Value>(mesh, formula), {2, 1}, Lopsided<Value>{scale.view()}, out);
  const Point h = mesh.spacing();
  const auto expected = [&](Point r) {
    return rough(r) * formula({r.x - 2 * h.x, r.y + h.y}) * formula({r.x + h.x, r.y});
  };
  EXPECT_LT(error_of(out, expected), 1e-13);
}

TEST_P(Stencils, BadTablesAndWallsAreRefused) {
  const Mesh mesh(executor(), {.points = {4}, .boundary = {neumann}});
  Field<double> u = sample(mesh, rough);
  Field<double> out = sample(mesh, rough);
  EXPECT_THROW(apply_stencil(u, {}, out), InputError);
  EXPECT_THROW(apply_stencil(u, {{{0, 1}, 1}}, out), InputError);
  EXPECT_THROW(apply_stencil(u, {{{INT64_MIN}, 1}}, out), InputError);
  EXPECT_THROW(apply_stencil(u, {{{1}, NAN}}, out), InputError);
  EXPECT_THROW(apply_stencil(out, {{{1}, 1}}, out), InputError);
  EXPECT_THROW(fill_ghosts(u, {.x = periodic}), InputError);
  EXPECT_THROW(fill_ghosts(u, {.x = Wall::dirichlet({0, 1})}), InputError);
  EXPECT_EQ(error_of(out, rough), 0);
}

}  // namespace
}  // namespace meshwave::test
