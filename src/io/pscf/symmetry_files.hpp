#pragma once

#include <string>
#include <string_view>

#include <meshwave/io/pscf/basis.hpp>
#include <meshwave/io/pscf/field_file.hpp>

namespace meshwave::detail {

/// The group in a file's text. It takes the file's name.
/// @throws InputError with a line number.
SpaceGroup parse_group(std::string_view text, std::string_view file, int dimension);
/// From the file called `name` if there is one, and otherwise the group of that name.
/// @throws InputError
SpaceGroup load_group(const std::string& name, int dimension);

void write_group(TextWriter& out, const SpaceGroup& group, int dimension);
/// Both leave out the stars that are cancelled.
void write_stars(TextWriter& out, const FieldHeader& header, const StarBasis& basis);
void write_waves(TextWriter& out, const FieldHeader& header, const StarBasis& basis);

}  // namespace meshwave::detail
