#include <algorithm>
#include <system_error>

#include <fmt/format.h>

#include <meshwave/io/hdf5/stored_grid.hpp>
#include <meshwave/io/hdf5/stored_start.hpp>
#include <meshwave/io/input/conversions.hpp>
#include <meshwave/io/input/equation_input.hpp>
#include <meshwave/io/input/input_keys.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {
namespace {

GridOptions read_grid_options(const Value& initial) {
  GridOptions options;
  if (const Value* axes = initial.find("axes")) options.axes = as_text(*axes);
  if (const Value* fit = find_unless_off(initial, "fit"))
    options.fit = as_choice(*fit, {"stretch", "tile"}) == "tile" ? Fit::tile : Fit::stretch;
  return options;
}

}  // namespace

std::filesystem::path locate(const Value& file, const std::filesystem::path& input_file) {
  const std::filesystem::path typed = as_text(file);
  std::vector<std::filesystem::path> places{input_file.parent_path() / typed, typed};
  if (file.from_argument) std::ranges::reverse(places);
  for (const std::filesystem::path& place : places) {
    std::error_code absent;
    std::filesystem::path found = std::filesystem::canonical(place, absent);
    if (!absent) return found;
  }
  file.refuse(fmt::format("there is no file {}.", places.front().string()));
}

StoredField StoredStart::read(int part, const Mesh& mesh) const {
  try {
    return type == FieldType::complex ? grids.at(0)->read(part, mesh)
                                      : grids.at(part)->read(0, mesh);
  } catch (const InputError& error) {
    throw InputError(where + ": " + error.what());
  }
}

StoredStart read_stored_start(const Value& initial, const Equation& equation,
                              const MeshGeometry& geometry,
                              const std::filesystem::path& input_file) {
  check_keys(initial, {{"", {{"file"}, {"field"}, {"axes"}, {"fit"}}}, {}});
  const Value* field = initial.find("field");
  StoredStart start{.name = equation.name,
                    .type = equation.type,
                    .file = locate(initial.require("file", "\"earlier.out/final.h5\""), input_file),
                    .datasets = component_names(field != nullptr ? as_text(*field) : equation.name,
                                                equation.type, geometry.points.size(), '_'),
                    .where = initial.where()};
  GridOptions options = read_grid_options(initial);
  // The conditions at the walls do not depend on the points, or on the device.
  const Mesh walls(MeshExecutor("cpu"),
                   {.points = std::vector<std::int64_t>(geometry.points.size(), 1),
                    .boundary = geometry.boundary});
  for (int component = 0; const std::string& dataset : start.datasets) {
    options.boundary = boundaries_of(walls, equation, component++);
    const StoredGrid& grid = *start.grids.emplace_back(blaming(initial, [&] {
      return std::make_shared<const StoredGrid>(start.file, dataset, geometry, options);
    }));
    if (grid.is_complex() && equation.type != FieldType::complex) {
      initial.refuse(fmt::format(R"("{}" is complex, but "{}" is not. Give it type = "complex".)",
                                 dataset, equation.name));
    }
    start.checksum = 31 * start.checksum + grid.checksum();
  }
  return start;
}

}  // namespace meshwave::detail
