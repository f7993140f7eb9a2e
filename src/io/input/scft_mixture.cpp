#include <algorithm>
#include <limits>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <meshwave/io/input/conversions.hpp>
#include <meshwave/io/input/scft_sections.hpp>
#include <meshwave/io/text.hpp>
#include <meshwave/mesh/support/suggestion.hpp>

namespace meshwave::detail {
namespace {

/// The rows of a list of lists. One row may stand alone.
std::vector<Value> as_rows(const Value& value, std::string_view example) {
  if (value.kind != Value::Kind::list)
    value.refuse_as_not(fmt::format("a list such as {}", example));
  const bool is_one_row = !value.children.empty() && value.children[0].kind == Value::Kind::text;
  return is_one_row ? std::vector{value} : value.children;
}

int read_monomer(const Value& value, const ScftSection& scft) {
  if (value.kind != Value::Kind::text) {
    value.refuse_as_not(fmt::format("a monomer's name, such as \"{}\"", scft.monomers.front()));
  }
  return scft.monomer_named(std::string(trimmed(value.text)), value);
}

std::vector<std::vector<double>> read_chi(const ScftSection& scft) {
  const std::size_t types = scft.monomers.size();
  std::vector chi(types, std::vector<double>(types));
  if (types == 1 && scft.table.find("chi") == nullptr) return chi;

  constexpr std::string_view example = R"([["A", "B", 15.0]])";
  std::set<std::pair<int, int>> given;
  for (const Value& row : as_rows(scft.table.require("chi", example), example)) {
    if (row.kind != Value::Kind::list || row.children.size() != 3) {
      row.refuse_as_not(R"(two monomers and their chi, as in ["A", "B", 15.0])");
    }
    const int i = read_monomer(row.children[0], scft);
    const int j = read_monomer(row.children[1], scft);
    if (!given.insert(std::minmax(i, j)).second) {
      row.refuse(fmt::format("{} and {} have a chi already. Give each pair once, in either order.",
                             scft.monomers[i], scft.monomers[j]));
    }
    chi[i][j] = chi[j][i] = as_number(row.children[2], scft.names);
  }
  return chi;
}

Amount read_amount(const Value& species, const ScftSection& scft, bool is_alone) {
  const Value* phi = species.find("phi");
  if (const Value* mu = species.find("mu")) {
    if (phi != nullptr) mu->refuse("a species has either phi or mu. Remove one.");
    return {.is_open = true, .value = as_number(*mu, scft.names)};
  }
  if (phi == nullptr && is_alone) return {};
  if (phi == nullptr) species.refuse("give this species a volume fraction phi, or a potential mu.");
  const double fraction = as_number(*phi, scft.names);
  if (fraction < 0 || fraction > 1 + 1e-9) phi->refuse_as_not("a fraction from 0 to 1");
  return {.value = fraction};
}

PolymerBlock read_polymer_block(const Value& row, const ScftSection& scft, ChainModel model) {
  const std::vector<Value>& items = row.children;
  if (row.kind != Value::Kind::list || (items.size() != 2 && items.size() != 4)) {
    row.refuse_as_not(
        R"(a monomer and a length, as in ["A", 0.35], and in a branched polymer two vertices, as in ["A", 0.35, 0, 1])");
  }
  const auto whole = [&](const Value& item, int least) {
    return static_cast<int>(as_whole(item, scft.names, least, std::numeric_limits<int>::max()));
  };
  PolymerBlock block{read_monomer(items[0], scft), model == ChainModel::bead
                                                       ? whole(items[1], 1)
                                                       : as_positive(items[1], scft.names)};
  if (items.size() == 4) block.vertices = {whole(items[2], 0), whole(items[3], 0)};
  return block;
}

Polymer read_polymer(const Value& table, const ScftSection& scft, ChainModel model, bool is_alone) {
  constexpr std::string_view example = R"([["A", 0.35], ["B", 0.65]])";
  const Value& blocks = table.require("blocks", example);
  Polymer polymer{.blocks = {}, .amount = read_amount(table, scft, is_alone)};
  for (const Value& row : as_rows(blocks, example)) {
    polymer.blocks.push_back(read_polymer_block(row, scft, model));
    if (polymer.blocks.back().vertices.has_value() != polymer.blocks[0].vertices.has_value()) {
      row.refuse("give the vertices of every block of a polymer, or of none.");
    }
  }
  blaming(blocks, [&] { validate(polymer, static_cast<int>(scft.monomers.size()), model); });
  return polymer;
}

Solvent read_solvent(const Value& table, const ScftSection& scft) {
  return {.monomer = read_monomer(table.require("monomer", "\"A\""), scft),
          .size = as_positive(table.require("size", "0.01"), scft.names),
          .amount = read_amount(table, scft, false)};
}

std::vector<Value> species_under(const Value& scft, std::string_view key) {
  const Value* list = scft.find(key);
  return list != nullptr ? as_list(*list) : std::vector<Value>{};
}

/// The first to try: a hundred steps along the longest chain, or more if the fields will be strong.
double default_ds(const Mixture& mixture) {
  double longest = 0;
  std::set<int> monomers;
  for (const Polymer& polymer : mixture.polymers) {
    longest = std::max(longest, length_of(polymer));
    for (const PolymerBlock& block : polymer.blocks) monomers.insert(block.monomer);
  }
  double strongest = 0;
  for (const int a : monomers) {
    for (const int b : monomers) strongest = std::max(strongest, dislike(mixture, a, b));
  }
  return longest / std::clamp(4 * strongest * longest, 100.0, 1e5);
}

std::vector<double> read_wall(const Value& film, std::string_view key, const ScftSection& scft) {
  std::vector<double> chi(scft.monomers.size());
  if (const Value* wall = film.find(key)) {
    std::ranges::transform(scft.by_monomer(*wall), chi.begin(), [&](const Value* entry) {
      return entry != nullptr ? as_number(*entry, scft.names) : 0;
    });
  }
  return chi;
}

}  // namespace

int ScftSection::monomer_named(const std::string& name, const Value& at) const {
  const auto found = std::ranges::find(monomers, name);
  if (found != monomers.end()) return static_cast<int>(found - monomers.begin());
  at.refuse(fmt::format("\"{}\" is not one of the monomers ({}).{}", name,
                        fmt::join(monomers, ", "), did_you_mean(name, monomers)));
}

std::vector<const Value*> ScftSection::by_monomer(const Value& entries) const {
  if (entries.kind != Value::Kind::table) {
    entries.refuse_as_not(fmt::format("a table by monomer, such as {{{} = 1}}", monomers.front()));
  }
  std::vector<const Value*> found(monomers.size());
  for (const Value& entry : entries.children) found[monomer_named(entry.name, entry)] = &entry;
  return found;
}

std::vector<std::string> read_monomer_names(const Value& scft) {
  const Value& monomers = scft.require("monomers", "{A = 1.0, B = 1.0}");
  if (monomers.kind != Value::Kind::table || monomers.children.empty()) {
    monomers.refuse_as_not("names with segment lengths, as in {A = 1.0, B = 1.0}");
  }
  std::vector<std::string> names;
  for (const Value& monomer : monomers.children) {
    if (monomer.name.empty() || monomer.name.find('/') != std::string::npos) {
      monomer.refuse("a monomer names datasets of the results, so it needs a name without \"/\".");
    }
    names.push_back(monomer.name);
  }
  return names;
}

Mixture read_mixture(const ScftSection& scft) {
  Mixture mixture{.segment_lengths = {}, .chi = read_chi(scft), .polymers = {}};
  for (const Value& monomer : scft.table.find("monomers")->children) {
    mixture.segment_lengths.push_back(as_positive(monomer, scft.names));
  }
  const Value* model = scft.table.find("model");
  if (model != nullptr && as_choice(*model, {"thread", "bead"}) == "bead") {
    mixture.model = ChainModel::bead;
  }

  const std::vector<Value> polymers = species_under(scft.table, "polymers");
  const std::vector<Value> solvents = species_under(scft.table, "solvents");
  if (polymers.empty()) {
    scft.table.refuse("there is no polymer. Add a section [[scft.polymers]], with its blocks.");
  }
  const bool is_alone = polymers.size() + solvents.size() == 1;
  for (const Value& polymer : polymers) {
    mixture.polymers.push_back(read_polymer(polymer, scft, mixture.model, is_alone));
  }
  for (const Value& solvent : solvents) mixture.solvents.push_back(read_solvent(solvent, scft));

  const Value* ds = scft.table.find("ds");
  if (ds != nullptr && mixture.model == ChainModel::bead) {
    ds->refuse("beads have no contour step. Remove the key.");
  }
  mixture.ds = ds != nullptr ? as_positive(*ds, scft.names) : default_ds(mixture);
  blaming(polymers.back(), [&] { validate(mixture); });
  return mixture;
}

std::optional<Film> read_film(const ScftSection& scft) {
  const Value* table = scft.table.find("film");
  if (table == nullptr) return std::nullopt;
  Film film{
      .normal = scft.dimension - 1,
      .interface_thickness = as_positive(table->require("interface_thickness", "0.2"), scft.names),
      .excluded_thickness = as_positive(table->require("excluded_thickness", "0.4"), scft.names),
      .chi_bottom = read_wall(*table, "chi_bottom", scft),
      .chi_top = read_wall(*table, "chi_top", scft)};
  if (const Value* normal = table->find("normal")) {
    std::vector<std::string> axes{"x", "y", "z"};
    axes.resize(scft.dimension);
    film.normal = as_choice(*normal, axes).front() - 'x';
  }
  if (const Value* bulk = table->find("bulk_free_energy")) {
    film.bulk_free_energy = as_number(*bulk, scft.names);
  }
  return film;
}

}  // namespace meshwave::detail
