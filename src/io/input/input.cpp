#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <meshwave/fields/formula/parser.hpp>
#include <meshwave/io/input/boundary_input.hpp>
#include <meshwave/io/input/conversions.hpp>
#include <meshwave/io/input/equation_input.hpp>
#include <meshwave/io/input/input.hpp>
#include <meshwave/io/input/input_keys.hpp>
#include <meshwave/io/text.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/support/suggestion.hpp>

namespace meshwave::detail {
namespace {

/// The last axis that a formula in `value` names, counted from 1.
std::size_t axes_named_in(const Value& value) {
  std::size_t axes = 1;
  const Formula formula{value.kind == Value::Kind::text ? value.text : "0", value.where()};
  for (const Syntax& syntax : parse(formula)) {
    for (const std::string_view prefix : {"", "d", "h", "k"}) {
      if (syntax.word == fmt::format("{}y", prefix)) axes = std::max<std::size_t>(axes, 2);
      if (syntax.word == fmt::format("{}z", prefix)) axes = 3;
    }
  }
  for (const Value& child : value.children) {
    if (child.name != "file" && child.name != "field") axes = std::max(axes, axes_named_in(child));
  }
  return axes;
}

/// With the fewest points in place of each "auto". One alone stands for all the axes that the other
/// lists or the formulas have.
Value read_auto_axes(const Value& root, Value mesh, std::vector<bool>& auto_axes) {
  constexpr std::int64_t fewest_points = 16;
  mesh.require("shape", "[128, 128]");
  Value& shape = *mesh.find("shape");
  if (is_auto(shape)) {
    std::size_t axes = 0;
    for (const Value& other : mesh.children) {
      if (other.kind == Value::Kind::list) axes = std::max(axes, other.children.size());
    }
    if (axes == 0) {
      for (const char* section : {"fields", "define", "operators", "diagnostics"})
        axes = std::max(axes, axes_named_in(section_of(root, section)));
    }
    shape.children.assign(axes, Value(shape));
    shape.kind = Value::Kind::list;
  }
  for (Value& along : shape.children) {
    auto_axes.push_back(is_auto(along));
    if (!auto_axes.back()) continue;
    along.kind = Value::Kind::integer;
    along.integer = fewest_points;
  }
  return mesh;
}

MeshGeometry read_geometry(const Value& mesh, const NamedFormulas& names) {
  MeshGeometry geometry{.points = read_shape(mesh, names)};
  const std::size_t axes = geometry.points.size();
  for (const Value& length : as_per_axis(mesh.require("length", "\"2*pi\""), axes)) {
    geometry.length.push_back(as_positive(length, names));
  }
  if (const Value* origins = mesh.find("origin")) {
    for (const Value& origin : as_per_axis(*origins, axes)) {
      geometry.origin.push_back(as_number(origin, names));
    }
  }
  geometry.boundary = read_mesh_boundary(section_of(mesh, "boundary"), axes);
  return geometry;
}

/// Lets a step follow the mesh, as in step = "0.1*hx". A user's own hx wins.
void add_spacings(NamedFormulas& names, const MeshGeometry& geometry) {
  for (std::size_t axis = 0; axis < geometry.points.size(); ++axis) {
    const std::string name = {'h', "xyz"[axis]};
    if (std::ranges::find(names, name, &NamedFormula::name) != names.end()) continue;
    names.push_back({name, {fmt::format("{}/{}", geometry.length[axis], geometry.points[axis])}});
  }
}

/// The input as run then has the files' whole paths, as it is kept in another folder.
void read_stored_starts(const Document& document, Input& input) {
  Value root = document.root;
  bool has_moved = false;
  for (const Equation& equation : input.problem.equations) {
    Value& initial = *root.find("fields")->find(equation.name)->find("initial");
    if (initial.kind != Value::Kind::table) continue;
    input.stored_starts.push_back(
        read_stored_start(initial, equation, input.geometry, document.file));
    const std::string path = input.stored_starts.back().file.string();
    has_moved |= std::exchange(initial.find("file")->text, path) != path;
  }
  if (has_moved) input.text = to_toml_file(root);
}

NamedFormulas read_diagnostics(const Value& diagnostics) {
  if (const Value* clash = diagnostics.find("time")) {
    clash->refuse("\"time\" is the first column of diagnostics.csv. Choose another name.");
  }
  return read_named_formulas(diagnostics);
}

Method read_method(const Value& time) {
  const Value* typed = time.find("method");
  if (typed == nullptr) return Method::etdrk4;
  const std::string word = as_choice(*typed, {"etdrk4", "etdrk2", "etd1"});
  return word == "etdrk4" ? Method::etdrk4 : word == "etdrk2" ? Method::etdrk2 : Method::etd1;
}

Timing read_timing(const Value& time, const Value& output, const NamedFormulas& names) {
  Timing timing;
  if (const Value* start = time.find("start")) timing.start = as_number(*start, names);
  const Value& end = time.require("end", "10.0");
  timing.end = as_number(end, names);
  if (timing.end < timing.start) {
    end.refuse(fmt::format("{} is before the start, {}. Time only runs forwards.", timing.end,
                           timing.start));
  }

  const auto read_interval = [&](const Value& value) {
    const double interval = as_positive(value, names);
    const double latest = std::max(std::abs(timing.start), std::abs(timing.end));
    if (interval < 1e-13 * latest) {
      value.refuse(fmt::format("{} is lost to rounding beside a time of {}. Make it larger.",
                               interval, latest));
    }
    return interval;
  };
  if (const Value* step = find_unless_off(time, "step"); step != nullptr && !is_auto(*step))
    timing.step = read_interval(*step);
  if (const Value* every = output.find("every")) timing.snapshot_every = read_interval(*every);
  if (const Value* every = output.find("diagnostics_every")) {
    timing.diagnostics_every = read_interval(*every);
  }
  return timing;
}

void read_step_control(const Value& time, const NamedFormulas& names, Input& input) {
  Timing& timing = input.timing;
  const Value* tolerance = time.find("tolerance");
  if (tolerance != nullptr && means_off(*tolerance)) {
    if (timing.step == 0) tolerance->refuse("without error control, time.step must be given.");
  } else if (tolerance != nullptr) {
    input.problem.error_control = {as_positive(*tolerance, names), timing.step, tolerance->where()};
  } else if (timing.step == 0) {
    input.problem.error_control = {default_tolerance, 0,
                                   time.require("end", "10.0").origin + ": time.step is not given"};
  } else if (input.has_auto_shape()) {
    // The mesh is refined between steps, so none may be long enough to outgrow it.
    input.problem.error_control = {default_tolerance, timing.step,
                                   input.geometry_where + ": \"auto\""};
    timing.longest_step = timing.step;
  } else {
    input.problem.splits_steps = true;
  }
  // A linear problem would take a few huge steps, and leave no course to plot.
  constexpr double fewest_rows = 50;
  if (timing.step == 0 && !timing.diagnostics_every && timing.end > timing.start)
    timing.longest_step = (timing.end - timing.start) / fewest_rows;
  if (const Value* stop_when = find_unless_off(time, "stop_when")) {
    input.problem.stop_when = as_formula(*stop_when);
  }
}

std::vector<std::string> read_saved_fields(const Value& output,
                                           const std::vector<Equation>& equations) {
  std::vector<std::string> all;
  all.reserve(equations.size());
  for (const Equation& equation : equations) all.push_back(equation.name);
  const Value* listed = output.find("fields");
  if (listed == nullptr) return all;

  std::vector<std::string> saved;
  for (const Value& item : as_list(*listed)) {
    const std::string name = as_text(item);
    if (std::ranges::find(all, name) == all.end()) {
      item.refuse(fmt::format("\"{}\" is not one of the fields ({}).{}", name, fmt::join(all, ", "),
                              did_you_mean(name, all)));
    }
    if (std::ranges::find(saved, name) == saved.end()) saved.push_back(name);
  }
  return saved;
}

void read_numerics(const Value& numerics, const NamedFormulas& names, Input& input) {
  const Value* precision = numerics.find("precision");
  if (precision != nullptr && as_choice(*precision, {"double", "single"}) == "single") {
    input.precision = Precision::float32;
  }
  if (const Value* dealias = numerics.find("dealias")) {
    const auto rule = as_choice(*dealias, {"none", "2/3", "1/2", "auto"});
    input.problem.dealias = rule == "2/3"    ? Dealias::two_thirds
                            : rule == "1/2"  ? Dealias::half
                            : rule == "auto" ? Dealias::automatic
                                             : Dealias::none;
  }
  input.problem.seed = read_seed(numerics, names);
}

}  // namespace

Input read_pde_input(const Document& document) {
  const Value& root = document.root;
  check_keys(root, pde_format());

  Input input;
  PdeProblem& problem = input.problem;
  problem.parameters = read_named_formulas(section_of(root, "parameters"));
  problem.definitions = read_named_formulas(section_of(root, "define"));
  NamedFormulas names = problem.parameters;
  names.insert(names.end(), problem.definitions.begin(), problem.definitions.end());

  const Value mesh = section_of(root, "mesh");
  input.geometry = read_geometry(read_auto_axes(root, mesh, input.auto_axes), names);
  input.auto_axes.resize(input.geometry.points.size());
  if (const Value* check = mesh.find("check")) input.checks_mesh = as_switch(*check);
  input.geometry_where = mesh.find("shape")->where();
  if (!input.has_auto_shape()) add_spacings(names, input.geometry);

  const Value time = section_of(root, "time");
  const Value output = section_of(root, "output");
  problem.equations = read_equations(section_of(root, "fields"), input.geometry);
  problem.operators = read_operators(section_of(root, "operators"));
  problem.diagnostics = read_diagnostics(section_of(root, "diagnostics"));
  problem.method = read_method(time);
  input.timing = read_timing(time, output, names);
  problem.start_time = input.timing.start;
  read_numerics(section_of(root, "numerics"), names, input);
  read_step_control(time, names, input);
  for (const Equation& equation : problem.equations) {
    if (!equation.noise || !input.has_auto_shape()) continue;
    mesh.find("shape")->refuse(fmt::format(
        "the mesh sets the shortest wave that the noise in \"{}\" drives, so it is a part of the "
        "model. Give its points.",
        equation.name));
  }

  input.execution = read_execution(section_of(root, "execution"), names);
  input.checkpoint = read_checkpoint_times(section_of(root, "checkpoint"));
  input.directory = read_directory(document);
  input.saved_fields = read_saved_fields(output, problem.equations);
  if (const Value* spectra = output.find("spectra")) input.saves_spectra = as_switch(*spectra);
  if (const Value* images = output.find("images")) input.draws_images = as_switch(*images);
  input.text = document.text;
  read_stored_starts(document, input);
  return input;
}

Input parse_input(std::string_view text, const std::filesystem::path& file,
                  const std::vector<Override>& overrides) {
  return read_pde_input(parse_document(text, file, overrides));
}

Input read_input(const std::filesystem::path& file, const std::vector<Override>& overrides) {
  return parse_input(read_text(file), file, overrides);
}

std::string input_name(Precision precision) {
  return precision == Precision::float32 ? "single" : "double";
}

std::string input_name(Method method) {
  return std::string(method_names().at(static_cast<std::size_t>(method)));
}

}  // namespace meshwave::detail
