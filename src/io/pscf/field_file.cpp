#include <array>
#include <utility>

#include <fmt/format.h>

#include <meshwave/io/pscf/field_file.hpp>
#include <meshwave/solvers/scft/problem.hpp>

namespace meshwave::detail {
namespace {

/// Far above real use. A short basis file could otherwise ask for any number of whole grids.
constexpr int most_columns = 1000;
constexpr int grid_decimals = 13;

void read_mesh(Tokens& tokens, int dimension, Extents mesh) {
  const Token label = tokens.next();
  if (label.text != "mesh" && label.text != "ngrid") {
    const bool is_basis = label.text == "N_basis" || label.text == "N_star";
    label.fail_expecting("\"mesh\"", is_basis ? " Read a basis file with a BASIS command." : "");
  }
  std::vector<Token> sizes(dimension);
  for (Token& size : sizes) size = tokens.next();
  if (mesh_from(sizes) == mesh) return;
  sizes[0].fail(fmt::format(
      "the mesh is {}, but the parameter file's is {}. Only a basis file can change its mesh.",
      to_string(mesh_from(sizes)), to_string(mesh)));
}

void require_room(Tokens& tokens, std::int64_t rows, std::int64_t width) {
  if (std::cmp_less_equal(rows * width, tokens.most_left())) return;
  tokens.peek().fail(fmt::format(
      "the header promises {} rows of {} numbers, but the file is too short. Was it cut off?", rows,
      width));
}

void require_end(Tokens& tokens, std::int64_t rows, std::int64_t width) {
  const Token more = tokens.find_more_data();
  if (more.text.empty()) return;
  more.fail(fmt::format(
      "the numbers go on after {} rows of {}. Check N_monomer, that the command is for this kind "
      "of grid, and that the file holds only one.",
      rows, width));
}

/// The waves of a k-grid file, whose last axis is halved.
Extents listed_waves(Extents mesh, int dimension) {
  std::array sizes{mesh.x, mesh.y, mesh.z};
  sizes[dimension - 1] = sizes[dimension - 1] / 2 + 1;
  return {sizes[0], sizes[1], sizes[2]};
}

/// The last axis runs fastest.
Index wave_in_row(std::int64_t row, Extents waves) {
  return {row / (waves.y * waves.z), row / waves.z % waves.y, row % waves.z};
}

void write_grid_header(TextWriter& out, const FieldHeader& header, Extents mesh) {
  write_header(out, header);
  out.text("mesh\n").text("       ");
  write_indices(out, {mesh.x, mesh.y, mesh.z}, header.cell.dimension(), 8);
  out.end_line();
}

void write_rows(TextWriter& out, std::span<const GridValues> grids) {
  for (std::size_t point = 0; point < grids.front().size(); ++point) {
    for (const GridValues& grid : grids) out.real(grid[point], 23, grid_decimals);
    out.end_line();
  }
}

}  // namespace

Lattice lattice_from(const Token& name, int dimension) {
  if (name.text.empty()) name.fail_expecting("the name of a lattice");
  return blaming(name.where(), [&] { return lattice_named(name.brief(), dimension); });
}

UnitCell read_cell(Tokens& tokens, Lattice lattice) {
  const std::string where = tokens.peek().where();
  std::vector<double> parameters;
  for (const std::string& name : parameter_names(lattice)) {
    parameters.push_back(tokens.next().real("the cell's " + name));
  }
  return blaming(where, [&] { return UnitCell(lattice, parameters); });
}

Extents mesh_from(std::span<const Token> sizes) {
  std::array<std::int64_t, 3> mesh{1, 1, 1};
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    mesh[axis] = sizes[axis].whole("the mesh", 1);
  }
  const Extents points{mesh[0], mesh[1], mesh[2]};
  blaming(sizes[0].where(), [&] { require_countable(points); });
  return points;
}

FieldHeader read_header(Tokens& tokens, Lattice lattice) {
  tokens.expect("format");
  tokens.next().whole("the format's version", 1, 1);
  tokens.next().whole("the format's minor version");
  tokens.expect("dim");
  const int dimension = dimension_of(lattice);
  tokens.next().whole("dim, as in the parameter file", dimension, dimension);
  tokens.expect("crystal_system");
  if (const Token name = tokens.next(); lattice_from(name, dimension) != lattice) {
    name.fail(fmt::format("the lattice is {}, but the parameter file's is {}. Make them the same.",
                          name.text, to_string(lattice)));
  }
  tokens.expect("N_cell_param");
  const auto count = static_cast<int>(parameter_names(lattice).size());
  tokens.next().whole(fmt::format("N_cell_param of the {} lattice", to_string(lattice)), count,
                      count);
  tokens.expect("cell_param");
  const std::string cell_where = tokens.peek().where();
  FieldHeader header{.cell = read_cell(tokens, lattice), .cell_where = cell_where};
  const bool has_group = tokens.skip("group_name");
  header.group_where = tokens.peek().where();
  if (has_group) header.group = tokens.next().text;
  tokens.expect("N_monomer");
  header.columns_where = tokens.peek().where();
  header.columns = tokens.next().whole("N_monomer", 1, most_columns);
  return header;
}

void write_header(TextWriter& out, const FieldHeader& header) {
  const UnitCell& cell = header.cell;
  out.text("format   1   0\ndim\n").whole(cell.dimension(), 11);
  out.text("\ncrystal_system\n").word(to_string(cell.lattice()), 19);
  out.text("\nN_cell_param\n").whole(std::ssize(cell.parameters()), 15);
  out.text("\ncell_param\n");
  for (const double parameter : cell.parameters()) out.real(parameter, 23, grid_decimals);
  if (!header.group.empty()) out.text("\ngroup_name\n").word(header.group, 18);
  if (header.columns > 0) out.text("\nN_monomer\n").whole(header.columns, 11);
  out.end_line();
}

std::vector<GridValues> read_r_grid(Tokens& tokens, const FieldHeader& header, Extents mesh) {
  read_mesh(tokens, header.cell.dimension(), mesh);
  require_room(tokens, mesh.count(), header.columns);
  std::vector<GridValues> grids(header.columns, GridValues(mesh.count()));
  for (std::int64_t point = 0; point < mesh.count(); ++point) {
    for (GridValues& grid : grids) grid[point] = tokens.next().real("a point of the grid");
  }
  require_end(tokens, mesh.count(), header.columns);
  return grids;
}

std::vector<Spectrum> read_k_grid(Tokens& tokens, const FieldHeader& header, Extents mesh) {
  read_mesh(tokens, header.cell.dimension(), mesh);
  const Extents waves = listed_waves(mesh, header.cell.dimension());
  require_room(tokens, waves.count(), 1 + 2 * header.columns);
  std::vector<Spectrum> spectra(header.columns, Spectrum(mesh));
  for (int row = 0; row < waves.count(); ++row) {
    tokens.next().whole("the number of a k-grid's row", row, row);
    for (Spectrum& spectrum : spectra) {
      const double real = tokens.next().real("an amplitude");
      spectrum.set(wave_in_row(row, waves), {real, tokens.next().real("an amplitude")});
    }
  }
  require_end(tokens, waves.count(), 1 + 2 * header.columns);
  return spectra;
}

void write_r_grid(TextWriter& out, const FieldHeader& header, Extents mesh,
                  std::span<const GridValues> grids) {
  write_grid_header(out, header, mesh);
  write_rows(out, grids);
}

void write_k_grid(TextWriter& out, const FieldHeader& header, Extents mesh,
                  std::span<const Spectrum> spectra) {
  write_grid_header(out, header, mesh);
  const Extents waves = listed_waves(mesh, header.cell.dimension());
  for (std::int64_t row = 0; row < waves.count(); ++row) {
    out.whole(row, 5);
    for (const Spectrum& spectrum : spectra) {
      const std::complex<double> amplitude = spectrum(wave_in_row(row, waves));
      out.real(amplitude.real(), 23, grid_decimals).real(amplitude.imag(), 21, grid_decimals);
    }
    out.end_line();
  }
}

void write_propagator_header(TextWriter& out, const FieldHeader& header, Extents mesh, int slices) {
  write_grid_header(out, header, mesh);
  out.text("nslice\n").whole(slices, 12).end_line();
}

void write_propagator_slice(TextWriter& out, int slice, const GridValues& grid) {
  out.text("slice").whole(slice, 0).end_line();
  write_rows(out, {&grid, 1});
}

void write_indices(TextWriter& out, Index g, int dimension, std::size_t width) {
  for (int axis = 0; axis < dimension; ++axis) out.whole(g[axis], width);
}

}  // namespace meshwave::detail
