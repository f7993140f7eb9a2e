#include <set>

#include <gmock/gmock.h>

#include <meshwave/mesh/error.hpp>
#include <meshwave/solvers/polymer/reduced_mesh.hpp>
#include <meshwave/solvers/polymer/waves.hpp>

#include "solvers/scft/mixtures.hpp"

namespace meshwave::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(UnitCells, HaveTheVolumesOfGeometry) {
  const auto volume = [](Lattice lattice, const std::vector<double>& p) {
    return UnitCell(lattice, p).volume();
  };
  const double c = std::cos(1.2);
  EXPECT_NEAR(volume(Lattice::hexagonal, {2, 3}), 6 * std::sqrt(3), 1e-14);
  EXPECT_NEAR(volume(Lattice::rhombohedral, {2, 1.2}), 8 * std::sqrt(1 - 3 * c * c + 2 * c * c * c),
              1e-14);
  EXPECT_NEAR(volume(Lattice::monoclinic, {2, 3, 4, 1.2}), 24 * std::sin(1.2), 1e-14);
  EXPECT_NEAR(volume(Lattice::triclinic, {2, 3, 4, 0.7, 0.4, 1.2}),
              24 * std::sin(1.2) * std::cos(0.4), 1e-14);
}

TEST(UnitCells, RefuseDegreesAndFlatShapes) {
  EXPECT_THAT([] { UnitCell(Lattice::rhombic, {1, 60}); },
              ThrowsMessage<InputError>(HasSubstr("radians")));
  EXPECT_THAT([] { UnitCell(Lattice::rhombohedral, {1, 2.2}); },
              ThrowsMessage<InputError>(HasSubstr("flat")));
  EXPECT_THAT([] { UnitCell(Lattice::tetragonal, {1}); },
              ThrowsMessage<InputError>(HasSubstr("(a, c)")));
  EXPECT_THAT([] { UnitCell(Lattice::oblique, {1, 1e9, 1}); },
              ThrowsMessage<InputError>(HasSubstr("differ")));
  EXPECT_THAT([] { lattice_named("cubbic", 3); },
              ThrowsMessage<InputError>(HasSubstr("mean \"cubic\"")));
}

TEST(ShortestWaves, AreThoseOfAnExhaustiveSearch) {
  std::vector<UnitCell> cells = one_cell_of_each_lattice();
  cells.emplace_back(Lattice::oblique, std::vector{1.0, 3.0, 0.3});
  cells.emplace_back(Lattice::triclinic, std::vector{1.0, 2.0, 1.5, 0.3, 1.2, 0.5});
  for (const UnitCell& cell : cells) {
    const int d = cell.dimension();
    const Extents mesh{6, d > 1 ? 4 : 1, d > 2 ? 3 : 1};
    const Index reach{7, d > 1 ? 7 : 0, d > 2 ? 7 : 0};
    const detail::ShortestWave shortest(cell, mesh);
    for_points(mesh, [&](Index g) {
      double least = HUGE_VAL;
      for_points(Box(Extents{}).grown(reach), [&](Index n) {
        least = std::min(least, shortest.k_squared(
                                    {g.x + n.x * mesh.x, g.y + n.y * mesh.y, g.z + n.z * mesh.z}));
      });
      EXPECT_NEAR(shortest.k_squared(shortest(g)), least, 1e-11 * least)
          << to_string(cell.lattice());
    });
  }
}

TEST(SpaceGroups, HaveTheOrdersOfTheInternationalTables) {
  const auto order = [](const char* name, int dimension) {
    return SpaceGroup(name, dimension).operations().size();
  };
  EXPECT_EQ(order("I_a_-3_d", 3), 96);
  EXPECT_EQ(order("F_d_-3_m:2", 3), 192);
  EXPECT_EQ(order("P_42%m_n_m", 3), 16);
  EXPECT_EQ(order("R_-3_c:H", 3), 36);
  EXPECT_EQ(order("R_-3_c:R", 3), 12);
  EXPECT_EQ(order("p_6_m_m", 2), 12);
  EXPECT_EQ(order("c_2_m_m", 2), 8);
  EXPECT_EQ(order("P_-1", 1), 2);
  EXPECT_EQ(SpaceGroup::names(2).size(), 17);
}

TEST(SpaceGroups, RefuseWhatDoesNotFitAndSayWhatWould) {
  const SpaceGroup gyroid("I_a_-3_d", 3);
  EXPECT_THAT([] { SpaceGroup("Ia-3d", 3); },
              ThrowsMessage<InputError>(HasSubstr("mean \"I_a_-3_d\"")));
  EXPECT_THAT([&] { gyroid.require_fit(Extents{30, 32, 32}); },
              ThrowsMessage<InputError>(HasSubstr("Try 32 x 32 x 32")));
  EXPECT_THROW(gyroid.require_fit(UnitCell(Lattice::tetragonal, {1, 2})), InputError);
  EXPECT_THROW(
      SpaceGroup("half", {gyroid.operations()[0], gyroid.operations()[5], gyroid.operations()[9]}),
      InputError);
}

TEST(PrimitiveMeshes, DropTheRepeatsOfCentredCells) {
  const auto points = [](const char* name, Extents mesh) {
    return detail::PrimitiveMesh(mesh, {name, 3}).points().count();
  };
  EXPECT_EQ(points("I_m_m_m", {20, 28, 24}), 20 * 28 * 24 / 2);
  EXPECT_EQ(points("F_m_m_m", {6, 20, 8}), 6 * 20 * 8 / 4);
  EXPECT_EQ(points("R_3:H", {9, 9, 6}), 9 * 9 * 6 / 3);
  EXPECT_EQ(points("P_m_-3_n", {8, 8, 8}), 8 * 8 * 8);
}

/// The most general cell that a group fits.
UnitCell cell_for(const SpaceGroup& group, int dimension) {
  std::vector<UnitCell> cells = one_cell_of_each_lattice();
  std::ranges::sort(cells, std::greater(),
                    [](const UnitCell& cell) { return cell.parameters().size(); });
  for (const UnitCell& cell : cells) {
    try {
      if (cell.dimension() != dimension) continue;
      group.require_fit(cell);
      return cell;
    } catch (const InputError&) {
      continue;
    }
  }
  throw InputError("No cell fits " + group.name());
}

TEST(Symmetry, ChangesNoResultInAnyGroup) {
  const MeshExecutor executor("cpu");
  std::set<std::vector<SymmetryOperation>> tried;
  std::mt19937 random(3);
  for (const int dimension : {1, 2, 3}) {
    for (const std::string& name : SpaceGroup::names(dimension)) {
      const SpaceGroup group(name, dimension);
      if (!tried.insert(group.operations()).second) continue;
      const auto size = [&](int axis) {
        return axis < dimension ? 3 + static_cast<int>(random() % 5) : 1;
      };
      ScftProblem problem{diblock(0.5, 10, 0.25), group.fitting_mesh({size(0), size(1), size(2)}),
                          cell_for(group, dimension), group};
      std::vector<GridValues> noise(2, GridValues(problem.points.count()));
      for (GridValues& grid : noise)
        std::ranges::generate(grid, [&] { return static_cast<double>(random() % 400) / 100; });
      ScftSolver with = solver_with(executor, problem, noise);
      problem.group = {};
      ScftSolver without = solver_with(executor, problem, with.fields());
      EXPECT_LT(largest_difference({with.stress()}, {without.stress()}), 1e-12) << name;
      EXPECT_LT(largest_difference(with.densities(), without.densities()), 1e-13) << name;
    }
  }
  EXPECT_GT(tried.size(), 230 + 15);
}

}  // namespace
}  // namespace meshwave::test
