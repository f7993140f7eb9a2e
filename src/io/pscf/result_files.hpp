// PSCF's reports of thermodynamics, stress and sweeps.
#pragma once

#include <span>
#include <vector>

#include <meshwave/io/pscf/text_writer.hpp>
#include <meshwave/solvers/scft/scft_solver.hpp>

namespace meshwave::detail {

/// What PSCF's thermo block tells.
struct PscfThermo {
  Thermodynamics values;
  UnitCell cell;
  bool has_external_fields = false;
};

void write_thermo(TextWriter& out, const PscfThermo& thermo);
void write_stress(TextWriter& out, std::span<const double> stress);
/// Lists only the parameters that are flexible, and is nothing if none is.
void write_film_stress(TextWriter& out, std::span<const double> stress,
                       const std::vector<bool>& flexible);

void write_sweep_log_header(TextWriter& out);
void write_sweep_log_row(TextWriter& out, int step, double progress, const Thermodynamics& values);

}  // namespace meshwave::detail
