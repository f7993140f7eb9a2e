#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>
#include <random>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <meshwave/io/pscf/field_file.hpp>

namespace {

using namespace meshwave;
using namespace meshwave::detail;
using testing::DoubleNear;
using testing::Pointwise;

struct Crystal {
  const char* group;
  UnitCell cell;
};

/// With open stars, screws and glides, centring, and skew cells.
std::vector<Crystal> crystals() {
  using enum Lattice;
  return {{"P_1", {lamellar, {1.5}}},
          {"P_-1", {lamellar, {1.5}}},
          {"p_1", {oblique, {1, 2.3, 0.6}}},
          {"p_g", {rectangular, {1, 1.7}}},
          {"p_3", {hexagonal_2d, {2}}},
          {"p_4_g_m", {square, {2}}},
          {"P_-1", {triclinic, {1, 1.2, 1.5, 0.4, 0.5, 1.1}}},
          {"P_1_21%c_1", {monoclinic, {1, 1.2, 1.5, 2}}},
          {"F_d_d_2", {orthorhombic, {1, 2, 3.4}}},
          {"P_41", {tetragonal, {1, 2}}},
          {"P_61_2_2", {hexagonal, {1, 1.6}}},
          {"R_-3_c:H", {hexagonal, {1, 2.6}}},
          {"R_3:R", {rhombohedral, {1, 1.2}}},
          {"I_41_3_2", {cubic, {2}}},
          {"F_d_-3_m:1", {cubic, {7}}},
          {"I_a_-3_d", {cubic, {3.5}}}};
}

/// Calls `check(group, cell, mesh, random)` for each crystal on a few seeded meshes.
void for_crystals(const auto& check) {
  std::mt19937 random(2718);
  for (const auto& [name, cell] : crystals()) {
    const SpaceGroup group(name, cell.dimension());
    for (int trial = 0; trial < 3; ++trial) {
      const auto size = [&, &cell = cell](int axis) {
        return axis < cell.dimension() ? static_cast<std::int64_t>(1 + random() % 12) : 1;
      };
      const Extents mesh = group.fitting_mesh({size(0), size(1), size(2)});
      SCOPED_TRACE(std::string(name) + " on " + to_string(mesh));
      check(group, cell, mesh, random);
    }
  }
}

std::vector<double> noise(std::int64_t count, std::mt19937& random) {
  std::vector<double> values(count);
  for (double& value : values) value = std::uniform_real_distribution(-1.0, 1.0)(random);
  return values;
}

GridValues averaged(const GridValues& grid, const SpaceGroup& group, Extents mesh) {
  GridValues mean(grid.size());
  for (std::int64_t i = 0; i < mesh.count(); ++i) {
    for (const SymmetryOperation& operation : group.operations()) {
      const Index p = operation({i % mesh.x, i / mesh.x % mesh.y, i / (mesh.x * mesh.y)}, mesh);
      mean[i] += grid[p.x + mesh.x * (p.y + mesh.y * p.z)];
    }
    mean[i] /= static_cast<double>(group.operations().size());
  }
  return mean;
}

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

GridValues grid_from_file(const std::string& text, const StarBasis& basis, Lattice lattice) {
  Tokens tokens(text, "w.bf");
  const BasisFields read = read_basis(tokens, read_header(tokens, lattice), basis);
  EXPECT_EQ(read.warning, "");
  return GridTransform(basis.mesh()).grid_of(basis.spectrum_of(read.coefficients[0]));
}

std::string file_of(const std::vector<double>& coefficients, const StarBasis& basis,
                    const UnitCell& cell) {
  return text_from([&](TextWriter& out) { write_basis(out, {cell}, basis, {&coefficients, 1}); });
}

// The tolerances allow for the rounding of a few thousand terms, or of 14 digits in a file.

TEST(StarBasis, ProjectsAGridOntoItsAverageOverTheGroup) {
  for_crystals([](const SpaceGroup& group, const UnitCell& cell, Extents mesh, auto& random) {
    const StarBasis basis(group, cell, mesh);
    const GridTransform transform(mesh);
    const GridValues grid = noise(mesh.count(), random);
    const Spectrum projected =
        basis.spectrum_of(basis.coefficients_of(transform.spectrum_of(grid)));
    EXPECT_THAT(transform.grid_of(projected),
                Pointwise(DoubleNear(1e-13), averaged(grid, group, mesh)));
    EXPECT_LT(basis.asymmetry_of(projected).largest, 1e-14);
  });
}

TEST(StarBasis, IsOrthonormalUnderTheCellAverage) {
  for_crystals([](const SpaceGroup& group, const UnitCell& cell, Extents mesh, auto& random) {
    const StarBasis basis(group, cell, mesh);
    const GridTransform transform(mesh);
    const std::vector<double> a = noise(basis.size(), random);
    const std::vector<double> b = noise(basis.size(), random);
    const double sum =
        dot(transform.grid_of(basis.spectrum_of(a)), transform.grid_of(basis.spectrum_of(b)));
    EXPECT_NEAR(sum / static_cast<double>(mesh.count()), dot(a, b), 1e-12);
  });
}

TEST(StarBasis, FilesReadBackEvenInACellOfAnotherShape) {
  for_crystals([](const SpaceGroup& group, const UnitCell& cell, Extents mesh, auto& random) {
    const StarBasis basis(group, cell, mesh);
    const std::vector<double> coefficients = noise(basis.size(), random);
    const GridValues grid = GridTransform(mesh).grid_of(basis.spectrum_of(coefficients));
    std::vector<double> parameters = cell.parameters();
    parameters.back() *= 1.3;
    const StarBasis other(group, {cell.lattice(), parameters}, mesh);
    for (const StarBasis* reader : {&basis, &other}) {
      EXPECT_THAT(grid_from_file(file_of(coefficients, basis, cell), *reader, cell.lattice()),
                  Pointwise(DoubleNear(1e-11), grid));
    }
  });
}

TEST(StarBasis, BeginsWithTheReflectionsOfTheGyroid) {
  const StarBasis basis({"I_a_-3_d", 3}, {Lattice::cubic, {3.5}}, {16, 16, 16});
  std::vector<std::pair<Index, int>> found;
  for (const StarBasis::Star& star : basis.stars()) {
    if (star.is_cancelled() || found.size() == 7) continue;
    found.emplace_back(basis.waves()[star.characteristic].g(), star.size());
  }
  // k^2 = 0, 6, 8, 14, 16, 20 and 22, with the multiplicities of the cubic group.
  const std::vector<std::pair<Index, int>> expected{
      {{0, 0, 0}, 1}, {{2, 1, 1}, 24}, {{2, 2, 0}, 12}, {{3, 2, 1}, 48},
      {{4, 0, 0}, 6}, {{4, 2, 0}, 24}, {{3, 3, 2}, 24}};
  EXPECT_EQ(found, expected);
}

TEST(StarBasis, AnOpenPairIsACosineAndASineOfItsFirstWave) {
  const StarBasis basis({"P_1", 1}, {Lattice::lamellar, {1}}, {7, 1, 1});
  const std::string header =
      "format 1 0 dim 1 crystal_system lamellar N_cell_param 1 cell_param 1 N_monomer 1 N_basis 2 ";
  GridValues expected(7);
  for (int i = 0; i < 7; ++i) {
    const double angle = 2 * std::numbers::pi * 2 * i / 7;
    expected[i] = std::numbers::sqrt2 * (3 * std::cos(angle) + 5 * std::sin(angle));
  }
  for (const char* rows : {"3 2 1  5 -2 1", "3 -2 1  -5 2 1"}) {
    EXPECT_THAT(grid_from_file(header + rows, basis, Lattice::lamellar),
                Pointwise(DoubleNear(1e-13), expected));
  }
}

TEST(StarBasis, AFileFromAFinerMeshKeepsItsLongWaves) {
  const SpaceGroup group("I_a_-3_d", 3);
  const UnitCell cell(Lattice::cubic, {3.5});
  const StarBasis fine(group, cell, {32, 32, 32});
  const StarBasis coarse(group, cell, {16, 16, 16});
  std::mt19937 random(1);
  const std::vector<double> coefficients = noise(fine.size(), random);
  const std::string text = file_of(coefficients, fine, cell);
  Tokens tokens(text, "w.bf");

  const BasisFields read = read_basis(tokens, read_header(tokens, Lattice::cubic), coarse);

  EXPECT_THAT(read.warning, testing::HasSubstr("left out"));
  const Spectrum before = fine.spectrum_of(coefficients);
  const Spectrum after = coarse.spectrum_of(read.coefficients[0]);
  for (const StarBasis::Wave& wave : coarse.waves()) {
    if (std::ranges::count(wave.indices, 8) > 0) continue;
    ASSERT_LT(abs(after(wave.g()) - before(wave.g())), 1e-13) << to_string(wave.g());
  }
}

}  // namespace
