#pragma once

#include <meshwave/run/pscf_run.hpp>
#include <meshwave/run/pscf_system.hpp>

// The commands that work on files, and change no state. All throw InputError and IoError.

namespace meshwave::detail {

void convert_file(const PscfCommand& command, FieldStore& store, const FieldStore::Warn& warn);
void scale_file(const PscfCommand& command, FieldStore& store);
/// Replicates the cell, or expands the dimension.
void reshape_file(const PscfCommand& command, FieldStore& store, Extents mesh);
/// w = chi c. It is also written, if the command has an output.
FieldSet estimate_fields(const PscfCommand& command, FieldStore& store, const Mixture& mixture);

PscfFinding check_file_symmetry(const PscfCommand& command, FieldStore& store);
PscfFinding compare_files(const PscfCommand& command, FieldStore& store);

}  // namespace meshwave::detail
