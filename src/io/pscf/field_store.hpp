// Converts between grids and any of PSCF's formats of fields.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <meshwave/io/pscf/basis.hpp>
#include <meshwave/io/pscf/field_file.hpp>
#include <meshwave/io/pscf/parameters.hpp>

namespace meshwave::detail {

/// The columns of a field file, whatever its format.
struct FieldSet {
  FieldHeader header;
  std::vector<GridValues> grids;
};

/// Reads and writes field files for one parameter file's lattice, mesh and group. It makes the
/// transform and each basis when they are first needed.
///
/// A basis file is in the basis that its header names. That may be the parameter file's or the
/// identity's, or any if the parameter file has no group.
class FieldStore {
 public:
  using Warn = std::function<void(const std::string&)>;

  FieldStore(const PscfParameters& parameters, Warn warn);

  /// @throws InputError with a line number.
  FieldSet read(const std::filesystem::path& path, FieldFormat format);
  FieldSet parse(std::string_view text, std::string_view file, FieldFormat format);
  /// A basis file gets the symmetric part of the grids.
  /// @throws IoError
  void write(const std::filesystem::path& path, FieldFormat format, const FieldSet& fields);
  void write(TextWriter& out, FieldFormat format, const FieldSet& fields);

  /// The parameter file's group, or the identity if it has none.
  const SpaceGroup& group() const { return group_; }
  /// The name of the identity.
  std::string no_group() const { return dimension_of(lattice_) == 2 ? "p_1" : "P_1"; }
  /// That of the first file read.
  const std::optional<UnitCell>& first_cell() const { return first_cell_; }

  /// Of the header's group, or of group() if it has none. The first header to ask sets its order.
  const StarBasis& basis(const FieldHeader& header);
  std::vector<std::vector<double>> coefficients_of(const FieldSet& fields);
  /// From group(); the worst of the grids.
  StarBasis::Asymmetry asymmetry_of(const FieldSet& fields);
  /// Whether the asymmetry is more than rounding in a file would explain.
  bool lacks_symmetry(const FieldSet& fields, FieldFormat read_from);

 private:
  SpaceGroup group_named_in(const FieldHeader& header) const;
  const GridTransform& transform();

  Lattice lattice_;
  Extents mesh_;
  bool has_group_;
  SpaceGroup group_;
  Warn warn_;
  std::optional<UnitCell> first_cell_;
  std::optional<GridTransform> transform_;
  std::map<std::string, StarBasis> bases_;
};

}  // namespace meshwave::detail
