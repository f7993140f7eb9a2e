#pragma once

#include <span>
#include <string>
#include <vector>

#include <meshwave/io/pscf/basis.hpp>
#include <meshwave/io/pscf/field_file.hpp>

namespace meshwave::detail {

struct BasisFields {
  /// For each column, one for each function of the basis.
  std::vector<std::vector<double>> coefficients;
  /// Tells of rows that were left out, other than those too fine for the mesh. Usually empty.
  std::string warning{};
};

/// What follows the header. Rows are matched by their waves, so they may be from another mesh.
/// @throws InputError with a line number.
BasisFields read_basis(Tokens& tokens, const FieldHeader& header, const StarBasis& basis);

/// A whole file.
void write_basis(TextWriter& out, const FieldHeader& header, const StarBasis& basis,
                 std::span<const std::vector<double>> coefficients);

}  // namespace meshwave::detail
