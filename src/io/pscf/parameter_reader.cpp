#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <meshwave/io/pscf/field_file.hpp>
#include <meshwave/io/pscf/mixture_reader.hpp>
#include <meshwave/io/pscf/parameters.hpp>
#include <meshwave/io/pscf/symmetry_files.hpp>
#include <meshwave/io/text.hpp>
#include <meshwave/mesh/support/suggestion.hpp>

namespace meshwave::detail {
namespace {

/// The most that the solver takes.
constexpr int longest_history = 10000;

void read_flag(const ParameterItem& block, std::string_view name, bool& target) {
  if (const ParameterItem* item = block.find(name)) target = item->flag();
}

void read_whole(const ParameterItem& block, std::string_view name, int least, int& target) {
  if (const ParameterItem* item = block.find(name)) target = item->whole(least);
}

void read_real(const ParameterItem& block, std::string_view name, double& target) {
  if (const ParameterItem* item = block.find(name)) target = item->real();
}

void read_lattice(const ParameterItem& domain, int dimension, PscfParameters& parameters) {
  const ParameterItem* cell = domain.find("unitCell");
  if (cell != nullptr && domain.find("lattice") != nullptr) {
    cell->label.fail("unitCell and lattice both name the lattice. Keep one of them.");
  }
  const Token& name = (cell != nullptr ? *cell : domain.require("lattice")).value();
  parameters.lattice = lattice_from(name, dimension);
  if (cell == nullptr) return;
  std::vector<double> numbers;
  for (std::size_t i = 1; i < cell->values.size(); ++i) {
    numbers.push_back(cell->values[i].real("unitCell"));
  }
  parameters.cell = blaming(name.where(), [&] { return UnitCell(parameters.lattice, numbers); });
}

void read_domain(const ParameterItem& domain, int dimension, PscfParameters& parameters) {
  const ParameterItem& mesh = domain.require("mesh");
  mesh.require_count(dimension, fmt::format("as the dimension (-d) is {}", dimension));
  parameters.mesh = mesh_from(mesh.values);
  read_lattice(domain, dimension, parameters);
  if (const ParameterItem* group = domain.find("groupName")) {
    parameters.group = blaming(group->label.where(), [&] {
      return load_group(std::string(group->value().text), dimension);
    });
    blaming(mesh.label.where(), [&] { parameters.group->require_fit(parameters.mesh); });
  }
}

Film read_film(const ParameterItem& block, const PscfParameters& parameters) {
  if (const ParameterItem* type = block.find("type")) type->choice({"film"});
  Film film{.normal = block.require("normalVecId").whole(0, parameters.dimension() - 1),
            .interface_thickness = block.require("interfaceThickness").positive(),
            .excluded_thickness = block.require("excludedThickness").positive()};
  if (const Token& excluded = block.require("excludedThickness").value();
      film.excluded_thickness <= film.interface_thickness) {
    excluded.fail_expecting(
        fmt::format("more than the interfaceThickness of {}", film.interface_thickness));
  }
  if (const ParameterItem* bulk = block.find("fBulk")) film.bulk_free_energy = bulk->real();
  const auto wall = [&](std::string_view name) {
    // PSCF 1.0.0 had neutral walls by default.
    if (block.label.text == "AmIteratorFilm" && block.find(name) == nullptr) {
      return std::vector<double>(parameters.monomer_types());
    }
    return block.require(name).reals(parameters.monomer_types(), "one for each monomer");
  };
  film.chi_bottom = wall("chiBottom");
  film.chi_top = wall("chiTop");
  return film;
}

/// Each version of PSCF has had its own place for a film.
const ParameterItem* find_film(const ParameterItem& system) {
  std::vector<const ParameterItem*> films = system.all("FilmEnvironment");
  if (const ParameterItem* iterator = system.find("AmIteratorBasis")) {
    if (iterator->label.text == "AmIteratorFilm") films.push_back(iterator);
    if (const ParameterItem* inner = iterator->find("ImposedFieldsGenerator")) {
      films.push_back(inner);
    }
  }
  if (films.size() > 1) {
    films[1]->label.fail(
        fmt::format("line {} has a film already. Keep one of them.", films[0]->label.line));
  }
  return films.empty() ? nullptr : films[0];
}

ErrorNorm read_error_type(ParameterItem item) {
  const std::vector<std::string> names(std::begin(error_type_names), std::end(error_type_names));
  for (const std::string& name : names) {
    if (name == std::string(item.value().text) + "Resid") item.values[0].text = name;
  }
  return static_cast<ErrorNorm>(item.choice(names));
}

std::vector<bool> read_flexible(const ParameterItem& block, Lattice lattice) {
  bool is_flexible = true;
  read_flag(block, "isFlexible", is_flexible);
  const std::vector<std::string> names = parameter_names(lattice);
  std::vector<bool> flexible(names.size(), is_flexible);
  if (const ParameterItem* list = block.find("flexibleParams")) {
    list->require_count(names.size(), fmt::format("for {}", fmt::join(names, ", ")));
    for (std::size_t i = 0; i < names.size(); ++i) {
      flexible[i] = list->values[i].whole("flexibleParams", 0, 1) == 1 && is_flexible;
    }
  }
  return flexible;
}

PscfIterator read_iterator(const ParameterItem& block, Lattice lattice) {
  PscfIterator iterator{.is_on_grid = block.label.text == "AmIteratorGrid"};
  IterationOptions& options = iterator.options;
  options.tolerance = block.require("epsilon").positive();
  read_whole(block, "maxItr", 0, options.max_iterations);
  if (const ParameterItem* history = block.find("maxHist")) {
    options.history = history->whole(0, longest_history);
  }
  read_whole(block, "verbose", 0, iterator.verbose);
  if (const ParameterItem* unused = block.find("outputTime")) unused->flag();
  if (const ParameterItem* type = block.find("errorType")) options.norm = read_error_type(*type);
  options.flexible = read_flexible(block, lattice);
  if (const ParameterItem* scale = block.find("scaleStress")) {
    options.stress_scale = scale->positive();
  }
  read_real(block, "lambda", iterator.lambda);
  read_flag(block, "useLambdaRamp", iterator.has_ramp);
  read_real(block, "r", iterator.ramp);
  return iterator;
}

const SweptName& swept_name(const Token& token) {
  const auto* found = std::ranges::find(swept_names, lower_case(token.text), &SweptName::name);
  if (found != std::end(swept_names)) return *found;
  std::vector<std::string> known;
  for (const SweptName& each : swept_names) known.emplace_back(each.name);
  token.fail_expecting("the name of a parameter to sweep",
                       fmt::format("{} The names are {}.", did_you_mean(token.brief(), known),
                                   fmt::join(known, ", ")));
}

std::vector<SweptParameter> read_swept_rows(const ParameterItem& rows,
                                            const PscfParameters& parameters) {
  // Any cell tells whether a parameter exists. Edges of 1 and angles of 1 make one of each lattice.
  const UnitCell cell(parameters.lattice,
                      std::vector<double>(parameter_names(parameters.lattice).size(), 1));
  const ScftProblem problem{parameters.mixture, parameters.mesh, cell, {}, parameters.film};
  std::vector<SweptParameter> swept;
  for (auto row = rows.values.begin(); row != rows.values.end();) {
    const SweptName& name = swept_name(*row);
    if (rows.values.end() - row < name.indices + 2) {
      row->fail(fmt::format("{} needs {} and a change.", name.name,
                            name.indices == 1 ? "an index" : "two indices"));
    }
    const std::string index = fmt::format("an index of {}", name.name);
    swept.push_back({name.kind, row[1].whole(index), name.indices == 2 ? row[2].whole(index) : 0,
                     row[name.indices + 1].real(fmt::format("the change of {}", name.name))});
    blaming(row->where(), [&] { value_of(swept.back(), problem); });
    row += name.indices + 2;
  }
  return swept;
}

PscfSweep read_sweep(const ParameterItem& block, const PscfParameters& parameters) {
  PscfSweep read;
  read.sweep.steps = block.require("ns").whole(1);
  if (const ParameterItem* base = block.find("baseFileName")) {
    read.base_file_name = base->value().text;
  }
  read_whole(block, "historyCapacity", 1, read.sweep.history);
  read_flag(block, "reuseState", read.reuses_state);
  read_flag(block, "writeCRGrid", read.writes_c_grid);
  read_flag(block, "writeCBasis", read.writes_c_basis);
  read_flag(block, "writeWRGrid", read.writes_w_grid);
  read.sweep.parameters = read_swept_rows(block.require("parameters"), parameters);
  const ParameterItem& count = block.require("nParameter");
  if (std::cmp_not_equal(count.whole(1), read.sweep.parameters.size())) {
    count.label.fail(fmt::format("nParameter is {}, but the number of rows in parameters is {}.",
                                 count.whole(1), read.sweep.parameters.size()));
  }
  return read;
}

}  // namespace

PscfParameters parse_parameters(std::string_view text, std::string_view file, int dimension) {
  const ParameterItem system = parse_parameter_tree(text, file);
  PscfParameters parameters;
  parameters.mixture = read_pscf_mixture(system);
  read_real(system.require("Mixture"), "vMonomer", parameters.monomer_volume);
  read_domain(system.require("Domain"), dimension, parameters);
  if (const ParameterItem* film = find_film(system)) {
    parameters.film = read_film(*film, parameters);
    parameters.film_where = film->label.where();
  }
  if (const ParameterItem* iterator = system.find("AmIteratorBasis")) {
    parameters.iterator = read_iterator(*iterator, parameters.lattice);
  }
  if (const ParameterItem* sweep = system.find("LinearSweep")) {
    parameters.sweep = read_sweep(*sweep, parameters);
    parameters.sweep_where = sweep->label.where();
  }
  return parameters;
}

}  // namespace meshwave::detail
