#pragma once

#include <span>
#include <string_view>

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
/// `title` is "stress" or "environment-modified stress".
void write_stress(TextWriter& out, std::string_view title, std::span<const double> stress);

void write_sweep_log_header(TextWriter& out);
void write_sweep_log_row(TextWriter& out, int step, double progress, const Thermodynamics& values);

}  // namespace meshwave::detail
