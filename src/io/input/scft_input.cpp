#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <meshwave/io/input/conversions.hpp>
#include <meshwave/io/input/input_keys.hpp>
#include <meshwave/io/input/scft_sections.hpp>
#include <meshwave/io/text.hpp>

namespace meshwave::detail {
namespace {

bool is_comparison(const ScftSection& scft) { return scft.table.find("phases") != nullptr; }

/// Reads the lattice, cell and group. What the keys leave open comes from the file that the run
/// starts from, or else from the phase.
class CrystalReader {
 public:
  CrystalReader(const ScftSection& scft, const Mixture& mixture, const ScftStart& start,
                const std::vector<std::int64_t>& shape)
      : scft_(scft), mixture_(mixture), start_(start), implied_(read_stored_crystal(scft)) {
    if (!start.phase) return;
    const StoredCrystal of_phase =
        blaming(*scft.table.find(is_comparison(scft) ? "phases" : "phase"), [&] {
          const ScftProblem problem = phase_problem(*start.phase, mixture, shape, start.core);
          return StoredCrystal{problem.cell, problem.group};
        });
    if (!implied_ || implied_->cell.lattice() != of_phase.cell.lattice()) implied_ = of_phase;
    implied_->group = of_phase.group;
  }

  SpaceGroup group() const {
    const Value* typed = scft_.table.find("group");
    if (typed == nullptr) return implied_ ? implied_->group : SpaceGroup();
    const std::string name(trimmed(as_text(*typed)));
    if (lower_case(name) == "none") return {};
    SpaceGroup group = blaming(*typed, [&] { return SpaceGroup(name, scft_.dimension); });
    // Averaging over any other group would make another phase of it.
    if (start_.phase && !std::ranges::all_of(group.operations(), [&](const auto& operation) {
          return std::ranges::count(implied_->group.operations(), operation) > 0;
        })) {
      typed->refuse(fmt::format(
          "the phase {} has the group {}, and {} is no subgroup of that in the same setting. "
          "Remove the key, or set it to \"none\".",
          to_string(*start_.phase), implied_->group.name(), name));
    }
    return group;
  }

  UnitCell cell(const SpaceGroup& group) const {
    const Lattice lattice = this->lattice();
    if (const Value* typed = scft_.table.find("cell")) {
      std::vector<double> parameters;
      for (const Value& item : as_list(*typed)) parameters.push_back(as_number(item, scft_.names));
      return blaming(*typed, [&] { return UnitCell(lattice, parameters); });
    }
    if (implied_ && implied_->cell.lattice() == lattice) return implied_->cell;
    const std::vector<std::string> names = parameter_names(lattice);
    if (!start_.spheres.empty() && names.size() == 1) {
      const auto count = std::ssize(with_copies(start_.spheres, group));
      return estimate_cell(UnitCell(lattice, {1}), count, mixture_, start_.core);
    }
    scft_.table.refuse(fmt::format("the {} cell has no size. Add cell = [{}], with numbers.",
                                   to_string(lattice), fmt::join(names, ", ")));
  }

 private:
  Lattice lattice() const {
    if (scft_.table.find("lattice") == nullptr) {
      if (implied_) return implied_->cell.lattice();
      if (scft_.dimension == 1) return Lattice::lamellar;
    }
    const Value& typed =
        scft_.table.require("lattice", scft_.dimension == 2 ? "\"square\"" : "\"cubic\"");
    const std::string name(trimmed(as_text(typed)));
    return blaming(typed, [&] { return lattice_named(name, scft_.dimension); });
  }

  const ScftSection& scft_;
  const Mixture& mixture_;
  const ScftStart& start_;
  std::optional<StoredCrystal> implied_;
};

/// Each check on its own, so that the key at fault is the one that is named.
void check_problem(const ScftProblem& problem, const ScftSection& scft, const Value& shape) {
  const Value* group = scft.table.find("group");
  blaming(group != nullptr ? *group : scft.table, [&] { problem.group.require_fit(problem.cell); });
  blaming(shape, [&] {
    validate(ScftProblem{problem.mixture, problem.points, problem.cell, problem.group});
  });
  if (problem.film) blaming(*scft.table.find("film"), [&] { validate(problem); });
}

/// Whether a parameter of the cell sets the thickness of a film that has no reason to change it.
bool is_held_by_film(const ScftProblem& problem, std::size_t parameter) {
  if (!problem.film || problem.film->bulk_free_energy) return false;
  const int normal = problem.film->normal;
  const double change =
      problem.cell.wave_metric_derivative(static_cast<int>(parameter))[normal][normal];
  return std::abs(change * problem.cell.parameters()[parameter]) >
         1e-9 * problem.cell.wave_metric()[normal][normal];
}

std::vector<bool> read_flexible(const ScftSection& scft, const ScftInput& input) {
  const std::vector<std::string> names = parameter_names(input.problem.cell.lattice());
  std::vector<bool> flexible(names.size());
  const Value* typed = scft.table.find("flexible");
  if (typed == nullptr || typed->kind == Value::Kind::boolean) {
    // A mask or a pattern is usually meant to keep its size.
    const bool all = typed != nullptr ? typed->boolean : !input.mask && input.external.empty();
    for (std::size_t i = 0; i < names.size(); ++i)
      flexible[i] = all && !is_held_by_film(input.problem, i);
    return flexible;
  }
  for (const Value& item : as_list(*typed)) {
    if (item.kind != Value::Kind::text) {
      item.refuse_as_not("true, false, or names of the cell's parameters, as in [\"a\"]");
    }
    const std::size_t i = std::ranges::find(names, as_choice(item, names)) - names.begin();
    if (is_held_by_film(input.problem, i)) {
      item.refuse(names[i] +
                  " is the film's thickness. To free it, set scft.film.bulk_free_energy.");
    }
    flexible[i] = true;
  }
  return flexible;
}

IterationOptions read_iteration(const ScftSection& scft, const ScftInput& input) {
  IterationOptions options{.flexible = read_flexible(scft, input)};
  const auto read_count = [&](const char* key, int least, int most, int& count) {
    if (const Value* value = scft.table.find(key)) {
      count = static_cast<int>(as_whole(*value, scft.names, least, most));
    }
  };
  read_count("max_iterations", 0, std::numeric_limits<int>::max(), options.max_iterations);
  read_count("history", 0, 1000, options.history);
  if (const Value* value = scft.table.find("tolerance")) {
    options.tolerance = as_positive(*value, scft.names);
  }
  if (const Value* value = scft.table.find("stress_scale")) {
    options.stress_scale = as_positive(*value, scft.names);
  }
  if (const Value* value = scft.table.find("norm")) {
    const std::string word = as_choice(*value, {"relative", "absolute", "rms", "max"});
    options.norm = word == "relative"   ? ErrorNorm::relative
                   : word == "absolute" ? ErrorNorm::absolute
                   : word == "rms"      ? ErrorNorm::rms
                                        : ErrorNorm::max;
  }
  return options;
}

ChainMemory read_memory(const Value& scft) {
  const Value* typed = scft.find("memory");
  const std::string word = typed != nullptr ? as_choice(*typed, {"auto", "full", "low"}) : "auto";
  return word == "full"  ? ChainMemory::full
         : word == "low" ? ChainMemory::low
                         : ChainMemory::automatic;
}

void read_surroundings(const ScftSection& scft, ScftInput& input) {
  const Value* mask = scft.table.find("mask");
  const Value* external = scft.table.find("external");
  if (const Value* either = mask != nullptr ? mask : external;
      either != nullptr && input.problem.film) {
    either->refuse("a film makes its own mask and external fields. Remove this or [scft.film].");
  }
  if (mask != nullptr) input.mask = read_grid_source(*mask, scft);
  if (external != nullptr) input.external = read_monomer_sources(*external, scft);
}

ScftAccuracy read_accuracy(const ScftSection& scft, const Value& mesh, const ScftShape& shape,
                           ChainModel model) {
  const Value* typed_shape = mesh.find("shape");
  ScftAccuracy accuracy{
      .auto_axes = shape.auto_axes,
      .refines_ds = model == ChainModel::thread && scft.table.find("ds") == nullptr,
      .where = (typed_shape != nullptr ? *typed_shape : scft.table).where()};
  if (const Value* check = mesh.find("check")) accuracy.checks_mesh = as_switch(*check);
  if (const Value* goal = scft.table.find("accuracy")) {
    accuracy.goal = as_positive(*goal, scft.names);
    if (accuracy.goal < 1e-9 || accuracy.goal > 0.1) goal->refuse_as_not("from 1e-9 to 0.1");
  }
  return accuracy;
}

/// All that [mesh] and [scft] say of one phase in one state.
ScftInput read_physics(ScftSection scft, const Value& mesh) {
  const ScftShape shape(mesh, scft);
  scft.dimension = static_cast<int>(shape.points.size());
  const Mixture mixture = read_mixture(scft);
  const ScftStart start = read_start(scft, mixture);
  const CrystalReader crystal(scft, mixture, start, shape.points);
  const SpaceGroup group = crystal.group();

  ScftInput input{.monomers = scft.monomers,
                  .problem = {mixture, {}, crystal.cell(group), group, read_film(scft)},
                  .memory = read_memory(scft.table),
                  .accuracy = read_accuracy(scft, mesh, shape, mixture.model),
                  .start = start};
  shape.fit(input.problem, start);
  check_problem(input.problem, scft,
                mesh.find("shape") != nullptr ? *mesh.find("shape") : scft.table);
  read_surroundings(scft, input);
  input.iteration = read_iteration(scft, input);
  return input;
}

void read_run_settings(const Document& document, const NamedFormulas& names, ScftInput& input) {
  const Value numerics = section_of(document.root, "numerics");
  const Value* precision = numerics.find("precision");
  if (precision != nullptr && as_choice(*precision, {"double", "single"}) == "single") {
    precision->refuse("SCFT is solved in double precision only. Remove the key.");
  }
  const Value output = section_of(document.root, "output");
  if (const Value* blocks = output.find("block_densities")) {
    if (blocks->kind != Value::Kind::boolean) blocks->refuse_as_not("true or false");
    input.saves_block_densities = blocks->boolean;
  }
  if (const Value* images = output.find("images")) input.draws_images = as_switch(*images);
  input.seed = read_seed(numerics, names);
  input.checkpoint = read_checkpoint_times(section_of(document.root, "checkpoint"));
  input.execution = read_execution(section_of(document.root, "execution"), names);
  input.directory = read_directory(document);
  input.text = document.text;
}

}  // namespace

ScftInput read_scft_input(const Document& document) {
  const Value& root = document.root;
  check_keys(root, scft_format());
  const NamedFormulas parameters = read_named_formulas(section_of(root, "parameters"));
  const NamedFormulas definitions = read_named_formulas(section_of(root, "define"));
  NamedFormulas names = parameters;
  names.insert(names.end(), definitions.begin(), definitions.end());

  const Value mesh = section_of(root, "mesh");
  const Value table = section_of(root, "scft");
  ScftSection scft{table, names, read_monomer_names(table), 0, document.file};
  if (const Value* phase = table.find("phase")) scft.phase = read_phase(*phase);
  const auto read_with = [mesh](const ScftSection& moved) { return read_physics(moved, mesh); };
  std::optional<PhaseComparison> comparison;
  if (is_comparison(scft)) {
    comparison = read_comparison(scft, parameters, read_with);
  } else if (const Value* boundary = table.find("boundary")) {
    boundary->refuse(
        R"(a boundary lies between phases. Add a line such as phases = ["lamellar", "gyroid"] to [scft], in place of phase.)");
  }

  const auto first_of = [](const PhaseComparison& all) {
    const auto ordered = std::ranges::find_if(all.phases, &std::optional<Phase>::has_value);
    return all.input_for(ordered->value_or(Phase::lamellar), 0, all.range ? all.range->at(0.5) : 0);
  };
  ScftInput input = comparison ? first_of(*comparison) : read_with(scft);
  input.comparison = comparison;
  input.parameters = parameters;
  input.definitions = definitions;
  if (!comparison && table.find("sweep") != nullptr)
    input.sweep = read_sweep(scft, input, read_with);
  read_run_settings(document, names, input);
  return input;
}

std::string name_of(std::optional<Phase> phase) { return phase ? to_string(*phase) : "disordered"; }

std::vector<std::int64_t> shape_of(const ScftProblem& problem) {
  std::vector<std::int64_t> shape{problem.points.x, problem.points.y, problem.points.z};
  shape.resize(problem.cell.dimension());
  return shape;
}

}  // namespace meshwave::detail
