// The mesh of an SCFT input, and the first one to try where it is "auto".

#include <algorithm>
#include <array>
#include <cmath>

#include <meshwave/io/hdf5/hdf5_reader.hpp>
#include <meshwave/io/hdf5/stored_start.hpp>
#include <meshwave/io/input/scft_sections.hpp>
#include <meshwave/io/text.hpp>
#include <meshwave/solvers/polymer/grids.hpp>
#include <meshwave/solvers/scft/domains.hpp>

namespace meshwave::detail {
namespace {

constexpr std::int64_t fewest_scft_points = 16;

/// Those of the lattice, of the file that the run starts from, or of the phase.
std::size_t implied_axes(const ScftSection& scft, const Value& shape) {
  if (const Value* lattice = scft.table.find("lattice")) {
    const Value* cell = scft.table.find("cell");
    const std::string name = lower_case(trimmed(as_text(*lattice)));
    if (name == "hexagonal" && cell != nullptr) return as_list(*cell).size() == 1 ? 2 : 3;
    for (int each = 0; each <= static_cast<int>(Lattice::triclinic); ++each) {
      if (name != "hexagonal" && name == to_string(static_cast<Lattice>(each)))
        return dimension_of(static_cast<Lattice>(each));
    }
    if (!scft.phase)
      shape.refuse(
          R"(the lattice does not say how many axes there are. Type ["auto", "auto"] or so.)");
  }
  const Value start = section_of(scft.table, "start");
  if (const Value* file = start.find("file")) {
    return blaming(*file, [&] {
      return Hdf5Reader(locate(*file, scft.input_file))
          .shape_of("w_" + scft.monomers.front())
          .size();
    });
  }
  return scft.phase ? axes_of(*scft.phase) : 1;
}

/// About enough for diblocks. With fewer axes, points cost less and a flat interface needs more.
double likely_spacing(const Mixture& mixture, const ScftStart& start, std::size_t axes) {
  try {
    return std::array{0.7, 1.0, 1.4}.at(axes - 1) *
           domain_scales(mixture, start.core.empty() ? minority_monomers(mixture) : start.core)
               .blur;
  } catch (const InputError&) {
    // With one kind of monomer, only the chains have a size.
    return 0.1 * mixture.segment_lengths.front() * std::sqrt(chain_length(mixture));
  }
}

}  // namespace

ScftShape::ScftShape(const Value& mesh, const ScftSection& scft) {
  const bool compares = scft.table.find("phases") != nullptr;
  const Value unsaid{.kind = Value::Kind::text, .text = "auto"};
  const Value& typed =
      compares && mesh.find("shape") == nullptr ? unsaid : mesh.require("shape", "\"auto\"");
  Value shape = typed;
  shape.kind = Value::Kind::list;
  shape.children = as_list(typed);
  if (!shape.children.empty() && shape.children.size() <= 3 && (compares || is_auto(typed)))
    shape.children.resize(implied_axes(scft, typed), Value(shape.children.back()));
  for (std::size_t axis = 0; axis < std::min<std::size_t>(shape.children.size(), 3); ++axis) {
    Value& item = shape.children[axis];
    is_open_.at(axis) = is_auto(item);
    if (!is_open_.at(axis)) continue;
    item.kind = Value::Kind::integer;
    item.integer = fewest_scft_points;
  }
  shape.name = "shape";
  points = read_shape({.children = {shape}}, scft.names);

  // Each phase has its own needs, so in a comparison a shape is only the least.
  const Value* check = mesh.find("check");
  is_least_ = compares;
  for (std::size_t axis = 0; axis < points.size(); ++axis)
    auto_axes.at(axis) = is_open_.at(axis) || (compares && (check == nullptr || as_switch(*check)));
}

void ScftShape::fit(ScftProblem& problem, const ScftStart& start) const {
  problem.points = {1, 1, 1};
  for (int axis = 0; axis < std::ssize(points); ++axis) {
    along(problem.points, axis) = points[axis];
    if (!auto_axes.at(axis)) continue;
    double spacing = likely_spacing(problem.mixture, start, points.size());
    if (problem.film && axis == problem.film->normal)
      spacing = std::min(spacing, problem.film->interface_thickness / 8);
    const double needed = std::min(problem.cell.edge_length(axis) / spacing, 4096.0);
    along(problem.points, axis) =
        std::max(points[axis], 4 * static_cast<std::int64_t>(std::ceil(needed / 4)));
  }
  if (!is_least_ && is_open_ == std::array<bool, 3>{}) return;
  const Extents fitting = problem.group.fitting_mesh(problem.points);
  for (int axis = 0; axis < 3; ++axis) {
    if (is_least_ || is_open_.at(axis)) along(problem.points, axis) = fitting[axis];
  }
}

}  // namespace meshwave::detail
