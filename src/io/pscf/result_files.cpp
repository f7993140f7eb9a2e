// Writes results in PSCF's columns.
#include <algorithm>
#include <string_view>

#include <meshwave/io/pscf/result_files.hpp>

namespace meshwave::detail {
namespace {

/// PSCF's "%18.11e", after one space.
void write_result(TextWriter& out, double value) { out.real(value, 19, 11); }

void write_labelled(TextWriter& out, std::string_view label, double value) {
  out.text(label).text(std::string(13 - label.size(), ' '));
  write_result(out, value);
  out.end_line();
}

void write_species(TextWriter& out, std::string_view title,
                   const std::vector<Thermodynamics::Species>& species) {
  if (species.empty()) return;
  out.text(title).text(":\n").word("phi", 16).word("mu", 19).end_line();
  for (std::size_t i = 0; i < species.size(); ++i) {
    out.whole(static_cast<std::int64_t>(i), 5);
    for (const double value : {species[i].phi, species[i].mu}) write_result(out.text(" "), value);
    out.end_line();
  }
  out.end_line();
}

void write_numbered(TextWriter& out, std::string_view title, std::span<const double> values,
                    const std::vector<bool>& is_listed = {}) {
  out.text(title).text(":\n");
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!is_listed.empty() && !is_listed[i]) continue;
    write_result(out.whole(static_cast<std::int64_t>(i), 5).text(" "), values[i]);
    out.end_line();
  }
  out.end_line();
}

}  // namespace

void write_thermo(TextWriter& out, const PscfThermo& thermo) {
  const Thermodynamics& values = thermo.values;
  write_labelled(out.end_line(), "fHelmholtz", values.free_energy);
  write_labelled(out, "pressure", values.pressure);
  write_labelled(out.end_line(), "fIdeal", values.ideal);
  write_labelled(out, "fInter", values.interaction);
  if (thermo.has_external_fields) write_labelled(out, "fExt", values.external);
  write_species(out.end_line(), "polymers", values.polymers);
  write_species(out, "solvents", values.solvents);
  write_numbered(out, "cellParams", thermo.cell.parameters());
}

void write_stress(TextWriter& out, std::span<const double> stress) {
  write_numbered(out, "stress", stress);
}

void write_film_stress(TextWriter& out, std::span<const double> stress,
                       const std::vector<bool>& flexible) {
  if (std::ranges::count(flexible, true) == 0) return;
  write_numbered(out, "environment-modified stress", stress, flexible);
}

void write_sweep_log_header(TextWriter& out) {
  out.text(" step             ds     free_energy        pressure\n");
}

void write_sweep_log_row(TextWriter& out, int step, double progress, const Thermodynamics& values) {
  out.whole(step, 5).real(progress, 15, 7).real(values.free_energy, 16, 7);
  out.real(values.pressure, 16, 7).end_line();
}

}  // namespace meshwave::detail
