// Keeps the transform and the bases that reading and writing fields need.
#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <meshwave/io/pscf/field_store.hpp>
#include <meshwave/io/text.hpp>
#include <meshwave/mesh/backends/backend.hpp>
#include <meshwave/mesh/backends/memory_limits.hpp>

namespace meshwave::detail {
namespace {

/// A basis file may be from a finer mesh, so a small mesh too takes a large file.
std::size_t most_bytes_of_field_file(Extents mesh) {
  const std::size_t kibibytes = std::max(mesh.count(), std::int64_t{1} << 20);
  return std::min(1024 * kibibytes, host_memory_bytes() / 2);
}

/// A basis file of two rows stands for whole grids, and takes tables of every wave.
void require_room_for_basis(Extents mesh, int columns) {
  const double bytes_per_point = 80 + 16 * columns;
  require_host_memory(bytes_per_point * static_cast<double>(mesh.count()),
                      "A basis on a mesh of " + to_string(mesh), "Use a smaller mesh.");
}

}  // namespace

FieldStore::FieldStore(const PscfParameters& parameters, Warn warn)
    : lattice_(parameters.lattice),
      mesh_(parameters.mesh),
      has_group_(parameters.group.has_value()),
      group_(has_group_ ? *parameters.group : SpaceGroup(no_group(), {SymmetryOperation{}})),
      warn_(std::move(warn)) {}

const GridTransform& FieldStore::transform() {
  return transform_ ? *transform_ : transform_.emplace(mesh_);
}

SpaceGroup FieldStore::group_named_in(const FieldHeader& header) const {
  if (header.group.empty() || header.group == group_.name()) return group_;
  SpaceGroup named =
      blaming(header.group_where, [&] { return load_group(header.group, dimension_of(lattice_)); });
  if (!has_group_ || named.operations().size() == 1) return named;
  if (std::ranges::is_permutation(named.operations(), group_.operations())) return group_;
  throw InputError(
      fmt::format("{}: the group is {}, but the parameter file's is {}. Make them the same, or "
                  "remove groupName to solve with no symmetry.",
                  header.group_where, header.group, group_.name()));
}

const StarBasis& FieldStore::basis(const FieldHeader& header) {
  require_room_for_basis(mesh_, header.columns);
  const SpaceGroup group = group_named_in(header);
  if (const auto found = bases_.find(group.name()); found != bases_.end()) return found->second;
  const auto make = [&] {
    return &bases_.try_emplace(group.name(), group, header.cell, mesh_).first->second;
  };
  return *(header.cell_where.empty() ? make() : blaming(header.cell_where, make));
}

FieldSet FieldStore::read(const std::filesystem::path& path, FieldFormat format) {
  return parse(read_text(path, most_bytes_of_field_file(mesh_)), path.native(), format);
}

FieldSet FieldStore::parse(std::string_view text, std::string_view file, FieldFormat format) {
  Tokens tokens(text, file);
  FieldSet fields{read_header(tokens, lattice_), {}};
  FieldHeader& header = fields.header;
  // With no group in the parameters, a grid's own is of no consequence, and need not be known.
  if (!header.group.empty() && has_group_) header.group = group_named_in(header).name();
  if (format == FieldFormat::r_grid) {
    fields.grids = read_r_grid(tokens, header, mesh_);
  } else if (format == FieldFormat::k_grid) {
    for (const Spectrum& spectrum : read_k_grid(tokens, header, mesh_)) {
      fields.grids.push_back(transform().grid_of(spectrum));
    }
  } else {
    if (header.group.empty()) header.group = group_.name();
    const StarBasis& stars = basis(header);
    const BasisFields read = read_basis(tokens, header, stars);
    if (!read.warning.empty()) warn_(read.warning);
    for (const std::vector<double>& column : read.coefficients) {
      fields.grids.push_back(transform().grid_of(stars.spectrum_of(column)));
    }
  }
  if (!first_cell_) first_cell_ = header.cell;
  return fields;
}

void FieldStore::write(const std::filesystem::path& path, FieldFormat format,
                       const FieldSet& fields) {
  write_text(path, [&](TextWriter& out) { write(out, format, fields); });
}

void FieldStore::write(TextWriter& out, FieldFormat format, const FieldSet& fields) {
  FieldHeader header = fields.header;
  header.columns = static_cast<int>(fields.grids.size());
  if (format == FieldFormat::basis) {
    if (header.group.empty()) header.group = group_.name();
    return write_basis(out, header, basis(header), coefficients_of(fields));
  }
  if (format == FieldFormat::r_grid) return write_r_grid(out, header, mesh_, fields.grids);
  std::vector<Spectrum> spectra;
  spectra.reserve(fields.grids.size());
  for (const GridValues& grid : fields.grids) spectra.push_back(transform().spectrum_of(grid));
  write_k_grid(out, header, mesh_, spectra);
}

std::vector<std::vector<double>> FieldStore::coefficients_of(const FieldSet& fields) {
  const StarBasis& stars = basis(fields.header);
  std::vector<std::vector<double>> columns;
  columns.reserve(fields.grids.size());
  for (const GridValues& grid : fields.grids) {
    columns.push_back(stars.coefficients_of(transform().spectrum_of(grid)));
  }
  return columns;
}

StarBasis::Asymmetry FieldStore::asymmetry_of(const FieldSet& fields) {
  StarBasis::Asymmetry worst;
  if (group_.operations().size() == 1) return worst;
  const StarBasis& stars =
      basis({.cell = fields.header.cell, .cell_where = fields.header.cell_where});
  for (const GridValues& grid : fields.grids) {
    const StarBasis::Asymmetry each = stars.asymmetry_of(transform().spectrum_of(grid));
    worst = {std::max(worst.largest, each.largest), std::max(worst.relative, each.relative)};
  }
  return worst;
}

bool FieldStore::lacks_symmetry(const FieldSet& fields, FieldFormat read_from) {
  if (read_from == FieldFormat::basis && fields.header.group == group_.name()) return false;
  return asymmetry_of(fields).relative > 1e-6;
}

}  // namespace meshwave::detail
