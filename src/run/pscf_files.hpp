// PSCF's commands that write a system's state to files, or work on files alone.

#pragma once

#include <string>

#include <meshwave/mesh/support/record.hpp>
#include <meshwave/run/pscf_system.hpp>
#include <meshwave/solvers/scft/sweep.hpp>

namespace meshwave::detail {

// The files that tell of a system's state, besides those of single fields. All throw IoError.

void append_stress_file(const std::string& path, PscfSystem& system);
/// For any of the WRITE_Q commands.
/// @throws InputError if the propagator lacks the slice.
void write_propagator_files(const PscfCommand& command, PscfSystem& system);
/// Stars, waves or the group.
void write_symmetry_file(const PscfCommand& command, PscfSystem& system);
/// The files of one state of a sweep, and its row of the log, with `base` before their names.
void write_sweep_state(const std::string& base, const SweepState& state, const PscfThermo& thermo,
                       PscfSystem& system);

// The commands that change no state. All throw InputError and IoError.

void convert_file(const PscfCommand& command, FieldStore& store, const FieldStore::Warn& warn);
void scale_file(const PscfCommand& command, FieldStore& store);
/// Replicates the cell, or expands the dimension.
void reshape_file(const PscfCommand& command, FieldStore& store, Extents mesh);
/// w = chi c. It is also written, if the command has an output.
FieldSet estimate_fields(const PscfCommand& command, FieldStore& store, const Mixture& mixture);

/// What a command that examines files found: in a sentence, and in figures.
struct PscfFinding {
  std::string summary;
  Record figures;
};
PscfFinding check_file_symmetry(const PscfCommand& command, FieldStore& store);
PscfFinding compare_files(const PscfCommand& command, FieldStore& store);

}  // namespace meshwave::detail
