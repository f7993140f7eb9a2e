#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <meshwave/io/read_input.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {
namespace {

using testing::AllOf;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::StartsWith;
using Assignments = std::vector<std::string>;

// Tests name lines of this text by number; the last is line 14.
const std::string melt = R"toml([mesh]
shape = [16, 16, 16]

[parameters]
f = 0.35
chiN = 15

[scft]
phase = "gyroid"
monomers = {B = 1.0, A = 1.5}
chi = [["A", "B", "chiN"]]

[[scft.polymers]]
blocks = [["A", "f"], ["B", "1 - f"]]
)toml";

std::string melt_with(const std::string& old, const std::string& replacement) {
  std::string text = melt;
  return text.replace(text.find(old), old.size(), replacement);
}

ScftInput scft_from(const std::string& text, const Assignments& assignments = {}) {
  std::vector<Override> overrides;
  overrides.reserve(assignments.size());
  for (const std::string& each : assignments) overrides.push_back(Override::parse(each));
  return read_scft_input(parse_document(text, "melt.toml", overrides));
}

std::string scft_refusal(const std::string& text, const Assignments& assignments = {}) {
  try {
    scft_from(text, assignments);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(ScftInput, NumbersMonomersInTheFilesOrderAndTakesTheCrystalFromThePhase) {
  const ScftInput input = scft_from(melt);
  const Mixture& mixture = input.problem.mixture;
  EXPECT_THAT(input.monomers, ElementsAre("B", "A"));
  EXPECT_THAT(mixture.segment_lengths, ElementsAre(1, 1.5));
  EXPECT_THAT(mixture.chi, ElementsAre(ElementsAre(0, 15), ElementsAre(15, 0)));
  EXPECT_THAT(mixture.polymers.at(0).blocks,
              ElementsAre(FieldsAre(1, 0.35, std::nullopt), FieldsAre(0, 0.65, std::nullopt)));
  EXPECT_EQ(mixture.ds, 0.01);
  EXPECT_EQ(input.problem.group.name(), "I_a_-3_d");
  EXPECT_THAT(input.start.core, ElementsAre(1));
  EXPECT_THAT(input.iteration.flexible, ElementsAre(true));
  EXPECT_EQ(input.directory, "melt.out");
}

TEST(ScftInput, ReadsBranchesSolventsBeadsAndTheIteration) {
  const ScftInput input = scft_from(
      melt + "[[scft.solvents]]\nmonomer = 'B'\nsize = 2\nmu = -1.5\n",
      {"scft.polymers.0.blocks=[[A,4,0,1],[B,3,1,2],[B,3,1,3]]", "scft.polymers.0.phi=0.8",
       "scft.model=Bead", "scft.phase=Sigma", "scft.cell=[9,5]", "scft.flexible=c", "scft.norm=max",
       "scft.tolerance=1e-5", "scft.max_iterations=7", "scft.history=3", "scft.stress_scale=2",
       "scft.memory=low", "scft.start.core=B", "scft.group=none"});
  // The recorded text must ask for the same run.
  for (const ScftInput& each : {input, scft_from(input.text)}) {
    const Mixture& mixture = each.problem.mixture;
    EXPECT_EQ(mixture.model, ChainModel::bead);
    EXPECT_THAT(mixture.polymers.at(0).blocks.at(2), FieldsAre(0, 3, std::array{1, 3}));
    EXPECT_THAT(mixture.polymers.at(0).amount, FieldsAre(false, 0.8));
    EXPECT_THAT(mixture.solvents, ElementsAre(FieldsAre(0, 2, FieldsAre(true, -1.5))));
    EXPECT_EQ(each.problem.cell, UnitCell(Lattice::tetragonal, {9, 5}));
    EXPECT_EQ(each.problem.group.operations().size(), 1U);
    EXPECT_THAT(each.iteration.flexible, ElementsAre(false, true));
    EXPECT_EQ(each.iteration.norm, ErrorNorm::max);
    EXPECT_EQ(each.iteration.tolerance, 1e-5);
    EXPECT_EQ(each.iteration.max_iterations, 7);
    EXPECT_EQ(each.iteration.history, 3);
    EXPECT_EQ(each.iteration.stress_scale, 2);
    EXPECT_EQ(each.memory, ChainMemory::low);
    EXPECT_THAT(each.start.core, ElementsAre(0));
  }
}

TEST(ScftInput, AFilmKeepsItsThicknessUnlessItHasABulkFreeEnergy) {
  Assignments film{"mesh.shape=[16,32]", "scft.phase=lamellar", "scft.cell=[1.5,2]",
                   "scft.group=none",
                   "scft.film={interface_thickness=0.2, excluded_thickness=0.4, chi_top={A=3}}"};
  const ScftInput input = scft_from(melt, film);
  EXPECT_THAT(*input.problem.film,
              FieldsAre(1, 0.2, 0.4, ElementsAre(0, 0), ElementsAre(0, 3), std::nullopt));
  EXPECT_THAT(input.iteration.flexible, ElementsAre(true, false));
  film.emplace_back("scft.flexible=b");
  EXPECT_THAT(scft_refusal(melt, film), HasSubstr("b is the film's thickness"));
  film.emplace_back("scft.film.bulk_free_energy=2");
  EXPECT_THAT(scft_from(melt, film).iteration.flexible, ElementsAre(false, true));
  EXPECT_THAT(scft_from(melt, {"scft.mask=0.5"}).iteration.flexible, ElementsAre(false));
}

TEST(ScftInput, ASweepChangesAllThatItsParametersSet) {
  using enum SweptParameter::Kind;
  const ScftInput input = scft_from(melt + "[scft.sweep]\nto = {f = 0.4, chiN = 20}\nsteps = 5\n");
  EXPECT_EQ(input.sweep->changes.steps, 5);
  EXPECT_THAT(
      input.sweep->changes.parameters,
      ElementsAre(FieldsAre(chi, 1, 0, 5), FieldsAre(block_length, 0, 0, DoubleNear(0.05, 1e-15)),
                  FieldsAre(block_length, 0, 1, DoubleNear(-0.05, 1e-15))));
}

TEST(ScftInput, ASweepThatCannotBeMadeIsRefused) {
  const std::string text = melt + "[scft.sweep]\nto = {chiN = 20}\nsteps = 5\n";
  const std::pair<std::string, std::string> cases[] = {
      {"scft.chi=[A,B,chiN^2/15]", "the chi of B and A would not change linearly"},
      {"scft.chi=[A,B,15]", "this changes nothing"},
      {"scft.ds=0.1/chiN", "this changes scft.ds"},
      {"scft.cell=chiN/4", "the cell's a is flexible"},
      {"scft.sweep.to={chin=20}", "Did you mean \"chiN\"?"},
      {"scft.sweep.to={f=1.2}", "melt.toml:14: scft.polymers.blocks: expected a number above 0"}};
  for (const auto& [assignment, cause] : cases) {
    EXPECT_THAT(scft_refusal(text, {assignment}),
                AllOf(HasSubstr("scft.sweep.to"), HasSubstr(cause)));
  }
}

TEST(ScftInput, AnErrorNamesTheLineTheKeyAndAFix) {
  const std::array<std::string, 4> cases[] = {
      {"gyroid", "giroid", "9: scft.phase", "Did you mean \"gyroid\"?"},
      {"phase =", "phse =", "9: unknown key", "Did you mean \"scft.phase\"?"},
      {"phase = \"gyroid\"", "", "8: scft", "nothing to start from"},
      {"[16, 16, 16]", "[16, 16]", "9: scft.phase", "needs a mesh of 3 axes"},
      {"[16, 16, 16]", "[18, 18, 18]", "2: mesh.shape", "Try 20 x 20 x 20"},
      {R"(["B", "1)", R"(["b", "1)", "14: scft.polymers.blocks", "not one of the monomers (B, A)"},
      {"\"chiN\"]", "1], ['B', 'A', 2]", "11: scft.chi", "Give each pair once"},
      {"A = 1.5", "A = 0", "10: scft.monomers.A", "above 0"},
      {"\"f\"]", "\"f\", 0, 1]", "14: scft.polymers.blocks", "of every block"},
      {R"("f"], ["B", "1 - f"])", "1, 0, 1], ['B', 1, 1, 0]", "14: scft.polymers.blocks", "tree"},
      {"blocks =", "phi = 0.9\nblocks =", "13: scft.polymers", "must sum to 1"},
      {"blocks =", "phi = 1\nmu = 0\nblocks =", "15: scft.polymers.mu", "either phi or mu"},
      {"blocks =", "tolerance = 1\nblocks =", "14: unknown key", "\"scft.tolerance\"?"},
      {"\n\n[[", "\nepsilon = 1\n[[", "12: unknown key", "\"scft.tolerance\"?"},
      {"\n\n[[", "\ngroup = 'Ia-3d'\n[[", "12: scft.group", "Did you mean \"I_a_-3_d\"?"},
      {"\n\n[[", "\ngroup = 'I_m_-3_m'\n[[", "12: scft.group", "no subgroup"},
      {"\n\n[[", "\naccuracy = 1\n[[", "12: scft.accuracy", "from 1e-9 to 0.1"},
      {"\n\n[[", "\nmask.file = 'absent.h5'\n[[", "12: scft.mask.file", "there is no file"},
      {"\n\n[[", "\ncell = [3, 4]\n[[", "12: scft.cell", "has the parameters (a)"},
      {"\n\n[[", "\nlattice = 'tetragonal'\n[[", "8: scft", "Add cell = [a, c]"},
      {"\n\n[[", "\nmodel = 'bead'\n[[", "14: scft.polymers.blocks", "whole number"},
      {"\n\n[[", "\nstart.core = ['A', 'B']\n[[", "12: scft.start.core", "a core and a matrix"},
      {"\n\n[[", "\nstart.spheres = [0, 0, 0]\n[[", "12: scft.start.spheres", "a list for each"},
      {"\n\n[[", "\nstart = {fields = {}, file = 'a'}\n[[", "12: scft.start.file", "Remove one"},
      {"\n\n[[", "\nstart.file = 'absent.h5'\n[[", "12: scft.start.file", "there is no file"},
      {"\n\n[[", "\nexternal = {C = 1}\n[[", "12: scft.external.C", "not one of the monomers"}};
  for (const auto& [old, replacement, place, cause] : cases) {
    EXPECT_THAT(scft_refusal(melt_with(old, replacement)),
                AllOf(StartsWith("melt.toml:" + place), HasSubstr(cause)));
  }
  EXPECT_THAT(scft_refusal(melt, {"scft.polymers.1.phi=1"}), HasSubstr("a number from 0 to 0"));
}

TEST(ScftInput, KeysOfEquationsInTimeAreRefusedByName) {
  const std::pair<std::string, std::string> cases[] = {
      {"time.end=1", "SCFT has no time"},         {"output.every=1", "SCFT has no time"},
      {"fields.c.rhs=c", "[scft.start]"},         {"mesh.length=3", "scft.cell"},
      {"mesh.boundary=neumann", "[scft.film]"},   {"numerics.precision=single", "double precision"},
      {"numerics.dealias=auto", "not dealiased"}, {"diagnostics.m=1", "by itself"},
      {"output.spectra=true", "no spectra"}};
  for (const auto& [assignment, cause] : cases) {
    EXPECT_THAT(scft_refusal(melt, {assignment}), AllOf(StartsWith("--set "), HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace meshwave::detail
