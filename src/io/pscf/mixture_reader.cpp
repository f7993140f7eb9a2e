#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include <meshwave/io/pscf/mixture_reader.hpp>

namespace meshwave::detail {
namespace {

/// Far above real use. chi takes the square of it, whatever the size of the file.
constexpr int most_monomer_types = 1000;

Amount read_amount(const ParameterItem& species) {
  const ParameterItem* phi = species.find("phi");
  const ParameterItem* mu = species.find("mu");
  if ((phi == nullptr) == (mu == nullptr)) {
    species.label.fail(fmt::format("a {} needs either phi or mu, but this one has {}.",
                                   species.label.text, phi == nullptr ? "neither" : "both"));
  }
  if (mu != nullptr) return {.is_open = true, .value = mu->real()};
  if (phi->real() < 0 || phi->real() > 1) phi->value().fail_expecting("a phi from 0 to 1");
  return {.value = phi->real()};
}

Polymer read_polymer(const ParameterItem& block, int types, ChainModel model) {
  const ParameterItem* type = block.find("type");
  const bool is_branched = type != nullptr && type->choice({"linear", "branched"}) == 1;
  const int count = block.require("nBlock").whole(1);
  const ParameterItem& rows = block.require("blocks");
  const std::size_t width = is_branched ? 4 : 2;
  rows.require_count(width * count,
                     fmt::format("a monomer{} for each of the {} blocks of a {} polymer",
                                 is_branched ? ", a length and two vertices" : " and a length",
                                 count, is_branched ? "branched" : "linear"));
  Polymer polymer{{}, read_amount(block)};
  for (std::size_t i = 0; i < rows.values.size(); i += width) {
    const Token* row = &rows.values[i];
    PolymerBlock& made = polymer.blocks.emplace_back();
    made.monomer = row[0].whole("a block's monomer", 0, types - 1);
    made.length = row[1].real("a block's length");
    if (made.length <= 0) row[1].fail_expecting("a positive number for a block's length");
    if (!is_branched) continue;
    made.vertices = {row[2].whole("a vertex", 0, count), row[3].whole("a vertex", 0, count)};
  }
  blaming(rows.label.where(), [&] { validate(polymer, types, model); });
  return polymer;
}

Solvent read_solvent(const ParameterItem& block, int types) {
  return {block.require("monomerId").whole(0, types - 1), block.require("size").positive(),
          read_amount(block)};
}

/// The blocks called `name`, which must be as many as `counter` says.
std::vector<const ParameterItem*> counted_blocks(const ParameterItem& mixture,
                                                 std::string_view name, std::string_view counter,
                                                 int least) {
  std::vector<const ParameterItem*> blocks = mixture.all(name);
  if (least == 0 && blocks.empty() && mixture.find(counter) == nullptr) return {};
  const ParameterItem& count = mixture.require(counter);
  if (std::cmp_not_equal(count.whole(least), blocks.size())) {
    count.label.fail(fmt::format("{} is {}, but the number of {} blocks is {}.", counter,
                                 count.whole(least), name, blocks.size()));
  }
  return blocks;
}

std::vector<std::vector<double>> read_chi(const ParameterItem& rows, int types) {
  if (rows.values.size() % 3 != 0) {
    rows.label.fail(
        fmt::format("each row of chi must have two monomers and a value, but there are {} numbers.",
                    rows.values.size()));
  }
  std::vector chi(types, std::vector<double>(types));
  std::set<std::pair<int, int>> given;
  for (std::size_t row = 0; row < rows.values.size(); row += 3) {
    const int i = rows.values[row].whole("a monomer in chi", 0, types - 1);
    const int j = rows.values[row + 1].whole("a monomer in chi", 0, types - 1);
    if (!given.emplace(std::min(i, j), std::max(i, j)).second) {
      rows.values[row].fail(
          fmt::format("chi of the monomers {} and {} is given twice. Keep one row.", i, j));
    }
    chi[i][j] = chi[j][i] = rows.values[row + 2].real("chi");
  }
  return chi;
}

}  // namespace

Mixture read_pscf_mixture(const ParameterItem& system) {
  Mixture mixture;
  const ParameterItem* model = system.find("polymerModel");
  if (model != nullptr && model->choice({"thread", "bead"}) == 1) mixture.model = ChainModel::bead;

  const ParameterItem& block = system.require("Mixture");
  const int types = block.require("nMonomer").whole(1, most_monomer_types);
  const ParameterItem& monomers = block.require("monomers");
  mixture.segment_lengths = monomers.reals(types, "a segment length for each monomer");
  for (int i = 0; i < types; ++i) {
    if (mixture.segment_lengths[i] > 0) continue;
    monomers.values[i].fail_expecting("a positive number for a segment length");
  }
  for (const ParameterItem* polymer : counted_blocks(block, "Polymer", "nPolymer", 1)) {
    mixture.polymers.push_back(read_polymer(*polymer, types, mixture.model));
  }
  for (const ParameterItem* solvent : counted_blocks(block, "Solvent", "nSolvent", 0)) {
    mixture.solvents.push_back(read_solvent(*solvent, types));
  }
  if (mixture.model == ChainModel::thread) {
    mixture.ds = block.require("ds").positive();
  } else if (const ParameterItem* ds = block.find("ds")) {
    ds->label.fail("the bead model has no ds. Remove it, or use the thread model.");
  }
  mixture.chi = read_chi(system.require("Interaction").require("chi"), types);
  blaming(block.label.where(), [&] { validate(mixture); });
  return mixture;
}

}  // namespace meshwave::detail
