#include <cmath>
#include <cstdio>
#include <numbers>
#include <random>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <meshwave/io/pscf/field_file.hpp>
#include <meshwave/io/pscf/field_store.hpp>
#include <meshwave/io/pscf/reshape.hpp>

#include "pscf/inputs.hpp"
#include "support/files.hpp"

namespace {

using namespace meshwave;
using namespace meshwave::detail;
using testing::AllOf;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;
using testing::StartsWith;

FieldStore store_for(Lattice lattice, Extents mesh, std::optional<SpaceGroup> group = {}) {
  PscfParameters parameters;
  parameters.lattice = lattice;
  parameters.mesh = mesh;
  parameters.group = std::move(group);
  return {parameters, [](const std::string& warning) { ADD_FAILURE() << warning; }};
}

const std::string rectangle_header =
    "format 1 0 dim 2 crystal_system Rectangular N_cell_param 2 cell_param 1 2 N_monomer 1\n";

TEST(PscfText, NumbersHaveTheDigitsOfPrintf) {
  std::mt19937_64 random(7);
  std::vector<double> numbers{0, 1, -10, 0.1, 9.99999999999996, 99.9999996, 1e-300, 1e22, 1.5e-9};
  for (int i = 0; i < 50000; ++i) {
    numbers.push_back(std::ldexp(std::uniform_real_distribution(-1.0, 1.0)(random), i % 140 - 80));
  }
  for (const int decimals : {7, 11, 13}) {
    std::string expected;
    for (const double number : numbers) {
      char digits[40];
      std::snprintf(digits, sizeof digits, "%23.*e", decimals, number);
      expected += digits;
    }
    EXPECT_TRUE(expected == text_from([&](TextWriter& out) {
                  for (const double number : numbers) out.real(number, 23, decimals);
                }));
  }
}

TEST(PscfText, ReadsFortransNumbersAndRefusesOthers) {
  const auto number = [](const char* text) { return Token{text, "f"}.real("x"); };
  EXPECT_EQ(number("+1.5D-3"), 1.5e-3);
  EXPECT_EQ(number("-.25d+01"), -2.5);
  EXPECT_EQ(number("1.0-100"), 1e-100);
  EXPECT_EQ(number("1e-999"), 0);
  for (const char* bad : {"", "nan", "-inf", "1e999", "1,5", "+-1", "0x10", "1-2", "1e"}) {
    EXPECT_THAT(refusal_of([&] { number(bad); }), StartsWith("f:1: expected a finite")) << bad;
  }
}

TEST(PscfText, AFailedWriteLeavesTheOldFile) {
  const ScratchFolder folder;
  write_file(folder / "f", "good");
  const auto failing = [](TextWriter& out) {
    out.text(std::string(200000, 'x'));
    throw IoError("full");
  };
  EXPECT_THROW(write_text(folder / "f", failing), IoError);
  EXPECT_THROW(append_text(folder / "f", failing), IoError);
  EXPECT_EQ(read_file(folder / "f"), "good");
  EXPECT_THAT(files_in(folder.path()), ElementsAre("f"));
}

TEST(PscfFields, AKGridHasItsLastAxisFastestAndHalved) {
  FieldStore store = store_for(Lattice::rectangular, {3, 4, 1});
  // Row 7 is the wave (2, 1).
  std::string text = rectangle_header + "ngrid 3 4\n";
  for (int row = 0; row < 9; ++row) text += std::to_string(row) + (row == 7 ? " 0 -1\n" : " 0 0\n");
  GridValues expected;
  for (int y = 0; y < 4; ++y) {
    for (int x = 0; x < 3; ++x) {
      expected.push_back(2 * std::sin(2 * std::numbers::pi * (2 * x / 3.0 + y / 4.0)));
    }
  }
  EXPECT_THAT(store.parse(text, "f", FieldFormat::k_grid).grids[0],
              Pointwise(DoubleNear(1e-14), expected));
}

TEST(PscfFields, EveryFormatReadsBackOnSeededMeshes) {
  std::mt19937 random(11);
  const UnitCell cell(Lattice::triclinic, {1, 1.2, 1.5, 0.4, 0.5, 1.1});
  for (int trial = 0; trial < 12; ++trial) {
    const auto size = [&] { return static_cast<std::int64_t>(1 + random() % 6); };
    const Extents mesh{size(), size(), size()};
    FieldStore store = store_for(cell.lattice(), mesh);
    FieldSet fields{{cell}, std::vector(2, GridValues(mesh.count()))};
    for (GridValues& grid : fields.grids) {
      for (double& value : grid) value = std::normal_distribution()(random);
    }
    for (const auto format : {FieldFormat::basis, FieldFormat::r_grid, FieldFormat::k_grid}) {
      const FieldSet read = store.parse(
          text_from([&](TextWriter& out) { store.write(out, format, fields); }), "f", format);
      EXPECT_EQ(read.header.cell, cell);
      // Files have 14 digits.
      EXPECT_THAT(read.grids.at(1), Pointwise(DoubleNear(1e-12), fields.grids[1]));
    }
  }
}

TEST(PscfFields, MistakesAreNamedWithTheirLines) {
  FieldStore store = store_for(Lattice::lamellar, {32, 1, 1}, SpaceGroup("P_-1", 1));
  const auto refusal = [&](const char* old, const char* with, FieldFormat format = {}) {
    return refusal_of([&] { store.parse(replaced(lamellar_field, old, with), "w", format); });
  };
  EXPECT_THAT(refusal("dim 1", "dim 2"), StartsWith("w:2: expected 1 for dim"));
  EXPECT_THAT(refusal("1.45", "-1"), StartsWith("w:5: "));
  EXPECT_THAT(refusal("P_-1", "P_-2"), StartsWith("w:6: "));
  EXPECT_THAT(refusal("N_monomer 2", "N_monomer 2000000000"), StartsWith("w:7: "));
  EXPECT_THAT(refusal("N_basis 2", "N_basis 2000000000"), HasSubstr("ends after 2 rows"));
  EXPECT_THAT(refusal("-4.0", "nan"), StartsWith("w:10: "));
  EXPECT_THAT(refusal("", "", FieldFormat::r_grid), AllOf(StartsWith("w:8: "), HasSubstr("BASIS")));
  EXPECT_THAT(refusal("N_basis 2", "mesh 16", FieldFormat::r_grid), HasSubstr("the mesh is 16"));
  EXPECT_THAT(refusal("N_basis 2", "mesh 32", FieldFormat::r_grid), HasSubstr("too short"));
  EXPECT_EQ(refusal("N_basis", "N_star"), "accepted");
}

TEST(PscfFields, AGridWithTooManyNumbersIsRefused) {
  FieldStore store = store_for(Lattice::rectangular, {2, 1, 1});
  EXPECT_THAT(refusal_of([&] {
                store.parse(rectangle_header + "mesh 2 1\n1 2\n3 4", "f", FieldFormat::r_grid);
              }),
              StartsWith("f:4: the numbers go on"));
}

TEST(PscfFields, NoRowIsPassedOver) {
  FieldStore store = store_for(Lattice::lamellar, {32, 1, 1}, SpaceGroup("P_-1", 1));
  const auto refusal = [&](const std::string& text) {
    return refusal_of([&] { store.parse(text, "w", FieldFormat::basis); });
  };
  EXPECT_THAT(refusal(lamellar_field + "1 1  2 2\n"), StartsWith("w:11: N_basis is 2, but"));
  EXPECT_THAT(refusal(lamellar_field + "more:\n1 1  2 2\n"), StartsWith("w:12: N_basis is 2"));
  EXPECT_THAT(refusal(lamellar_field + lamellar_field), StartsWith("w:11: "));
  EXPECT_THAT(refusal(replaced(lamellar_field, "N_basis 2", "N_basis 3") + "1 1  1 2\n"),
              StartsWith("w:11: this row repeats the wave of line 10"));
  EXPECT_EQ(refusal(lamellar_field + "---\nsolved at chi = 14\n"), "accepted");

  // Any wave of a star may name it.
  const auto first_grid = [&](const std::string& text) {
    return store.parse(text, "w", FieldFormat::basis).grids.at(0);
  };
  EXPECT_NEAR(first_grid(replaced(lamellar_field, "1 2\n", "-1 2\n"))[0], 7 - 4 * std::sqrt(2),
              1e-13);

  FieldStore grids = store_for(Lattice::rectangular, {2, 1, 1});
  const std::string grid = rectangle_header + "mesh 2 1\n1 2\n";
  EXPECT_THAT(refusal_of([&] { grids.parse(grid + grid, "f", FieldFormat::r_grid); }),
              HasSubstr("the numbers go on"));
  EXPECT_THAT(refusal_of([] { parse_group("dim 1 size 1  1 0\n-1 0", "g", 1); }),
              StartsWith("g:2: size is 1, but"));
}

TEST(PscfText, OnlyTheNamedFileIsReplaced) {
  const ScratchFolder folder;
  write_file(folder / "target.partial", "mine");
  std::filesystem::create_symlink("target", folder / "link");
  write_text(folder / "link", [](TextWriter& out) { out.text("new"); });
  EXPECT_EQ(read_file(folder / "target"), "new");
  EXPECT_EQ(read_file(folder / "target.partial"), "mine");
}

TEST(PscfGroups, FilesReadBackAndMustHoldAGroup) {
  const SpaceGroup group("P_61_2_2", 3);
  const std::string text = text_from([&](TextWriter& out) { write_group(out, group, 3); });
  EXPECT_EQ(parse_group(text, "g", 3).operations(), group.operations());
  EXPECT_EQ(parse_group("dim 1 size 2  1 0  1 -1/2", "g", 1).operations()[1].translation[0],
            SymmetryOperation::denominator / 2);
  for (const char* bad :
       {"dim 1 size 2  1 0  1 1/3", "dim 1 size 1  1 1/0", "dim 1 size 999999999"}) {
    EXPECT_THAT(refusal_of([&] { parse_group(bad, "g", 1); }), StartsWith("g:1: ")) << bad;
  }
}

TEST(PscfReshape, ReplicationScalesEdgesAndKeepsAngles) {
  const UnitCell cell(Lattice::rhombohedral, {2, 1.2});
  const ShapedGrids fields{cell, {2, 2, 1}, {{1, 2, 3, 4}}};
  EXPECT_EQ(replicated(fields, std::vector{2, 2, 2}).cell.lattice(), Lattice::rhombohedral);

  const std::vector copies{2, 1, 3};
  const ShapedGrids large = replicated(fields, copies);
  EXPECT_EQ(large.mesh, (Extents{4, 2, 3}));
  EXPECT_THAT(GridValues(large.grids[0].begin() + 16, large.grids[0].end()),
              ElementsAre(1, 2, 1, 2, 3, 4, 3, 4));
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      EXPECT_NEAR(large.cell.wave_metric()[i][j] * copies[i] * copies[j], cell.wave_metric()[i][j],
                  1e-12);
    }
  }
}

TEST(PscfReshape, NewAxesAreSpacedAsTheFirst) {
  const ShapedGrids flat =
      expanded({{Lattice::lamellar, {3}}, {2, 1, 1}, {{1, 2}}}, std::vector{3});
  EXPECT_EQ(flat.cell, UnitCell(Lattice::rectangular, {3, 4.5}));
  EXPECT_THAT(flat.grids[0], ElementsAre(1, 2, 1, 2, 1, 2));
}

}  // namespace
