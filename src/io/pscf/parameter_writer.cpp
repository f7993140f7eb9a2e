#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <meshwave/io/pscf/parameters.hpp>

namespace meshwave::detail {
namespace {

/// Indents what is between brackets.
class Outline {
 public:
  explicit Outline(TextWriter& out) : out_(out) {}

  void line(std::string_view text) {
    out_.text(std::string(2 * depth_, ' ')).text(text).end_line();
  }
  void item(std::string_view label, const auto& value) {
    line(fmt::format("{:<19} {}", label, value));
  }
  void flag(std::string_view label, bool value) { item(label, value ? 1 : 0); }

  void open(std::string_view label_and_bracket) {
    line(label_and_bracket);
    ++depth_;
  }
  void close(std::string_view bracket = "}") {
    --depth_;
    line(bracket);
  }
  void list(std::string_view label, const auto& values) {
    open(fmt::format("{}[", label));
    for (const auto& value : values) line(fmt::format("{}", value));
    close("]");
  }

 private:
  TextWriter& out_;
  std::size_t depth_ = 0;
};

void write_amount(Outline& out, const Amount& amount) {
  out.item(amount.is_open ? "mu" : "phi", amount.value);
}

void write_polymer(Outline& out, const Polymer& polymer) {
  const bool is_branched = std::ranges::any_of(
      polymer.blocks, [](const PolymerBlock& block) { return block.vertices.has_value(); });
  std::vector<std::string> rows;
  for (const PolymerBlock& block : polymer.blocks) {
    const auto i = static_cast<int>(rows.size());
    rows.push_back(fmt::format("{}  {}", block.monomer, block.length));
    const std::array<int, 2> ends = block.vertices.value_or(std::array{i, i + 1});
    if (is_branched) rows.back() += fmt::format("  {}  {}", ends[0], ends[1]);
  }
  out.open("Polymer{");
  out.item("type", is_branched ? "branched" : "linear");
  out.item("nBlock", rows.size());
  out.list("blocks", rows);
  write_amount(out, polymer.amount);
  out.close();
}

void write_mixture(Outline& out, const Mixture& mixture, double monomer_volume) {
  out.open("Mixture{");
  out.item("nMonomer", mixture.segment_lengths.size());
  out.list("monomers", mixture.segment_lengths);
  out.item("nPolymer", mixture.polymers.size());
  out.item("nSolvent", mixture.solvents.size());
  for (const Polymer& polymer : mixture.polymers) write_polymer(out, polymer);
  for (const Solvent& solvent : mixture.solvents) {
    out.open("Solvent{");
    out.item("monomerId", solvent.monomer);
    out.item("size", solvent.size);
    write_amount(out, solvent.amount);
    out.close();
  }
  out.item("vMonomer", monomer_volume);
  if (mixture.model == ChainModel::thread) out.item("ds", mixture.ds);
  out.close();
}

void write_interaction(Outline& out, const Mixture& mixture) {
  out.open("Interaction{");
  out.open("chi(");
  for (std::size_t i = 0; i < mixture.chi.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j)
      out.line(fmt::format("{}  {}  {}", i, j, mixture.chi[i][j]));
  }
  out.close(")");
  out.close();
}

void write_domain(Outline& out, const PscfParameters& parameters) {
  const std::array mesh{parameters.mesh.x, parameters.mesh.y, parameters.mesh.z};
  out.open("Domain{");
  out.item("mesh",
           fmt::format("{}", fmt::join(mesh.begin(), mesh.begin() + parameters.dimension(), "  ")));
  out.item("lattice", to_string(parameters.lattice));
  if (parameters.group) out.item("groupName", parameters.group->name());
  out.close();
}

void write_film(Outline& out, const Film& film) {
  out.open("FilmEnvironment{");
  out.item("normalVecId", film.normal);
  out.item("interfaceThickness", film.interface_thickness);
  out.item("excludedThickness", film.excluded_thickness);
  if (film.bulk_free_energy) out.item("fBulk", *film.bulk_free_energy);
  out.list("chiBottom", film.chi_bottom);
  out.list("chiTop", film.chi_top);
  out.close();
}

void write_iterator(Outline& out, const PscfIterator& iterator) {
  const IterationOptions& options = iterator.options;
  out.open(iterator.is_on_grid ? "AmIteratorGrid{" : "AmIteratorBasis{");
  out.item("epsilon", options.tolerance);
  out.item("maxItr", options.max_iterations);
  out.item("maxHist", options.history);
  out.item("verbose", iterator.verbose);
  out.item("errorType", error_type_names[static_cast<int>(options.norm)]);
  const std::vector<int> flexible(options.flexible.begin(), options.flexible.end());
  const bool is_flexible = std::ranges::count(flexible, 1) > 0;
  out.flag("isFlexible", is_flexible);
  if (is_flexible) out.list("flexibleParams", flexible);
  out.item("scaleStress", options.stress_scale);
  out.item("lambda", iterator.lambda);
  out.flag("useLambdaRamp", iterator.has_ramp);
  if (iterator.has_ramp) out.item("r", iterator.ramp);
  out.close();
}

void write_sweep(Outline& out, const PscfSweep& sweep) {
  std::vector<std::string> rows;
  for (const auto& [kind, first, second, change] : sweep.sweep.parameters) {
    const SweptName& name = *std::ranges::find(swept_names, kind, &SweptName::kind);
    rows.push_back(name.indices == 1
                       ? fmt::format("{}  {}  {}", name.name, first, change)
                       : fmt::format("{}  {}  {}  {}", name.name, first, second, change));
  }
  out.open("LinearSweep{");
  out.item("ns", sweep.sweep.steps);
  if (!sweep.base_file_name.empty()) out.item("baseFileName", sweep.base_file_name);
  out.item("historyCapacity", sweep.sweep.history);
  out.flag("reuseState", sweep.reuses_state);
  out.flag("writeCRGrid", sweep.writes_c_grid);
  out.flag("writeCBasis", sweep.writes_c_basis);
  out.flag("writeWRGrid", sweep.writes_w_grid);
  out.item("nParameter", rows.size());
  out.list("parameters", rows);
  out.close();
}

}  // namespace

void write_parameters(TextWriter& out, const PscfParameters& parameters) {
  Outline outline(out);
  outline.open("System{");
  outline.item("polymerModel", parameters.mixture.model == ChainModel::bead ? "bead" : "thread");
  write_mixture(outline, parameters.mixture, parameters.monomer_volume);
  write_interaction(outline, parameters.mixture);
  write_domain(outline, parameters);
  if (parameters.film) write_film(outline, *parameters.film);
  if (parameters.iterator) write_iterator(outline, *parameters.iterator);
  if (parameters.sweep) write_sweep(outline, *parameters.sweep);
  outline.close();
}

}  // namespace meshwave::detail
