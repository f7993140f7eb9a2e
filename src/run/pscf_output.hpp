#pragma once

#include <string>

#include <meshwave/run/pscf_run.hpp>
#include <meshwave/run/pscf_system.hpp>

// The files that tell of a system's state, besides those of single fields. All throw IoError.

namespace meshwave::detail {

void append_stress_file(const std::string& path, PscfSystem& system);
/// For any of the WRITE_Q commands.
/// @throws InputError if the propagator lacks the slice.
void write_propagator_files(const PscfCommand& command, PscfSystem& system);
/// Stars, waves or the group.
void write_symmetry_file(const PscfCommand& command, PscfSystem& system);
/// The files of one state of a sweep, and its row of the log, with `base` before their names.
void write_sweep_state(const std::string& base, const SweepState& state, const PscfThermo& thermo,
                       PscfSystem& system);

}  // namespace meshwave::detail
