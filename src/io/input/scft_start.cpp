#include <algorithm>

#include <fmt/format.h>

#include <meshwave/io/hdf5/hdf5_reader.hpp>
#include <meshwave/io/hdf5/stored_start.hpp>
#include <meshwave/io/input/conversions.hpp>
#include <meshwave/io/input/input_keys.hpp>
#include <meshwave/io/input/scft_sections.hpp>
#include <meshwave/io/text.hpp>
#include <meshwave/solvers/scft/domains.hpp>

namespace meshwave::detail {
namespace {

/// Opens the file, so that a wrong name is found before any work.
GridSource stored_source(const Value& file, const std::string& dataset, const ScftSection& scft,
                         const Value* axes = nullptr) {
  GridSource source{{"", file.where()}, locate(file, scft.input_file), dataset};
  if (axes != nullptr) source.axes = as_text(*axes);
  blaming(file, [&] { return Hdf5Reader(source.file).shape_of(dataset); });
  return source;
}

Sphere read_sphere(const Value& row, const ScftSection& scft) {
  const std::vector<Value> items = as_list(row);
  const auto axes = static_cast<std::size_t>(scft.dimension);
  if (items.size() != axes && items.size() != axes + 1) {
    row.refuse_as_not(fmt::format(
        "a list for each sphere: {} fractions of the cell's edges, and perhaps a radius", axes));
  }
  Sphere sphere;
  for (std::size_t i = 0; i < axes; ++i) sphere.centre.at(i) = as_number(items[i], scft.names);
  if (items.size() > axes) sphere.radius = as_positive(items.back(), scft.names);
  return sphere;
}

std::vector<Sphere> read_spheres(const Value& list, const ScftSection& scft) {
  std::vector<Sphere> spheres;
  for (const Value& row : as_list(list)) spheres.push_back(read_sphere(row, scft));
  if (spheres.empty()) list.refuse_as_not("at least one position, as in [[0, 0, 0]]");
  return spheres;
}

/// Whether the phase is made for two kinds of domain.
bool alternates(std::optional<Phase> phase) {
  return phase == Phase::cscl || phase == Phase::alternating_gyroid;
}

std::vector<int> read_core(const Value& start, const ScftSection& scft, const Mixture& mixture) {
  const Value* listed = start.find("core");
  if (listed == nullptr) {
    const Monomers usual = blaming(scft.table, [&] { return minority_monomers(mixture); });
    const Monomers rival = rival_core(mixture, usual).value_or(usual);
    return alternates(scft.phase) && rival.size() < usual.size() ? rival : usual;
  }
  std::vector<int> core;
  for (const Value& item : as_list(*listed))
    core.push_back(scft.monomer_named(as_text(item), item));
  blaming(*listed, [&] { return MonomerShells(mixture, core); });
  return core;
}

/// The one entry of [scft.start] that says where the fields come from, or null.
const Value* only_source(const Value& start) {
  const Value* source = nullptr;
  for (const Value& entry : start.children) {
    if (entry.name == "core") continue;
    if (source != nullptr) {
      entry.refuse(fmt::format("the start is given by {} already. Remove one.", source->key));
    }
    source = &entry;
  }
  return source;
}

void read_source(const Value& source, const ScftSection& scft, ScftStart& start) {
  start.description = "the given " + source.name;
  if (source.name == "spheres") start.spheres = read_spheres(source, scft);
  if (source.name == "fields") start.fields = read_monomer_sources(source, scft);
  if (source.name == "densities") start.densities = read_monomer_sources(source, scft);
  if (source.name != "file") return;
  start.description = as_text(source);
  for (const std::string& monomer : scft.monomers) {
    start.fields.emplace_back(stored_source(source, "w_" + monomer, scft));
  }
}

}  // namespace

GridSource read_grid_source(const Value& value, const ScftSection& scft) {
  if (value.kind != Value::Kind::table) return {as_formula(value)};
  check_keys(value, {{"", {{"file"}, {"field"}, {"axes"}}}, {{"dataset", "field"}}});
  return stored_source(value.require("file", "\"walls.h5\""),
                       as_text(value.require("field", "\"mask\"")), scft, value.find("axes"));
}

MonomerSources read_monomer_sources(const Value& value, const ScftSection& scft) {
  MonomerSources sources;
  for (const Value* entry : scft.by_monomer(value)) {
    sources.emplace_back();
    if (entry != nullptr) sources.back() = read_grid_source(*entry, scft);
  }
  return sources;
}

std::optional<Phase> read_phase(const Value& name, bool may_be_disordered) {
  std::string text = lower_case(trimmed(as_text(name)));
  std::ranges::replace_if(text, [](char c) { return c == '-' || c == ' '; }, '_');
  if (may_be_disordered && text == name_of(std::nullopt)) return std::nullopt;
  return blaming(name, [&] { return phase_named(text); });
}

ScftStart read_start(const ScftSection& scft, const Mixture& mixture) {
  const Value table = section_of(scft.table, "start");
  ScftStart start{.phase = scft.phase};
  const auto has = [&](const char* key) { return scft.table.find(key) != nullptr; };
  if (const Value* source = only_source(table)) {
    read_source(*source, scft, start);
    start.has_own_cell = source->name == "file" && !has("cell");
  } else if (start.phase) {
    start.description = "the phase " + to_string(*start.phase);
    start.may_change_core = table.find("core") == nullptr && !alternates(start.phase);
  } else if (!has("film") && !has("mask") && !has("external")) {
    scft.table.refuse(
        "there is nothing to start from. Add a line such as phase = \"lamellar\", or a section "
        "[scft.start] with spheres, densities, fields or a file.");
  }

  if (start.phase || !start.spheres.empty()) {
    start.core = read_core(table, scft, mixture);
  } else if (const Value* core = table.find("core")) {
    core->refuse("only a phase or spheres have a core. Remove the key.");
  }
  return start;
}

std::optional<StoredCrystal> read_stored_crystal(const ScftSection& scft) {
  const Value start = section_of(scft.table, "start");
  const Value* file = start.find("file");
  if (file == nullptr) return std::nullopt;
  const std::filesystem::path path = locate(*file, scft.input_file);
  return blaming(*file, [&]() -> std::optional<StoredCrystal> {
    const Hdf5Reader reader(path);
    const std::optional<std::string> lattice = reader.text_attribute("lattice");
    const std::optional<std::vector<double>> cell = reader.numbers_attribute("cell");
    if (!lattice || !cell) return std::nullopt;
    const std::string field = "w_" + scft.monomers.front();
    if (const auto axes = std::ssize(reader.shape_of(field)); axes != scft.dimension) {
      throw InputError(
          fmt::format("\"{}\" is {}D, but mesh.shape is {}D. Only the sizes may differ.", field,
                      axes, scft.dimension));
    }
    const std::string group = reader.text_attribute("group").value_or("none");
    return StoredCrystal{{lattice_named(*lattice, scft.dimension), *cell},
                         group == "none" ? SpaceGroup() : SpaceGroup(group, scft.dimension)};
  });
}

}  // namespace meshwave::detail
