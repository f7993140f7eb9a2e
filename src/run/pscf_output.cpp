#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <meshwave/io/pscf/field_file.hpp>
#include <meshwave/run/pscf_output.hpp>

namespace meshwave::detail {
namespace {

/// Of a propagator that are on the host at once: 64 MiB.
constexpr std::int64_t values_at_once = 1 << 23;

void write_whole_propagator(const std::string& path, PscfSystem& system, int polymer, int block,
                            int direction) {
  ScftSolver& solver = system.solver();
  const Extents mesh = solver.problem().points;
  const int count = solver.slice_count(polymer, block);
  const auto batch = static_cast<int>(ceil_div(values_at_once, mesh.count()));
  write_text(path, [&](TextWriter& out) {
    write_propagator_header(out, system.header(1), mesh, count);
    for (int slice = 0; slice < count;) {
      const int end = std::min(count, slice + batch);
      for (const GridValues& grid : solver.propagator(polymer, block, direction, slice, end)) {
        write_propagator_slice(out, slice++, grid);
      }
    }
  });
}

void write_every_propagator(const std::string& base, PscfSystem& system) {
  const std::vector<Polymer> polymers = system.parameters().mixture.polymers;
  for (int polymer = 0; polymer < std::ssize(polymers); ++polymer) {
    for (int block = 0; block < std::ssize(polymers[polymer].blocks); ++block) {
      for (const int direction : {0, 1}) {
        write_whole_propagator(fmt::format("{}_{}_{}_{}.rq", base, polymer, block, direction),
                               system, polymer, block, direction);
      }
    }
  }
}

}  // namespace

void append_stress_file(const std::string& path, PscfSystem& system) {
  ScftSolver& solver = system.solver();
  append_text(path, [&](TextWriter& out) {
    write_stress(out, solver.stress());
    if (!solver.problem().film || !system.parameters().iterator) return;
    write_film_stress(out, solver.film_stress(), system.iteration_options().flexible);
  });
}

void write_propagator_files(const PscfCommand& command, PscfSystem& system) {
  if (command.action == PscfAction::write_all_propagators) {
    return write_every_propagator(command.output, system);
  }
  const int polymer = command.counts[0];
  const int block = command.counts[1];
  const int direction = command.counts[2];
  if (command.action == PscfAction::write_propagator) {
    return write_whole_propagator(command.output, system, polymer, block, direction);
  }
  const int last = system.solver().slice_count(polymer, block) - 1;
  const int slice = command.action == PscfAction::write_tail ? last : command.counts[3];
  if (slice > last) {
    throw InputError(fmt::format("{}: there is no step {}; that block's go from 0 to {}.",
                                 command.where, slice, last));
  }
  system.store().write(
      command.output, FieldFormat::r_grid,
      {system.header(1), system.solver().propagator(polymer, block, direction, slice, slice + 1)});
}

void write_symmetry_file(const PscfCommand& command, PscfSystem& system) {
  const PscfParameters parameters = system.parameters();
  FieldStore& store = system.store();
  write_text(command.output, [&](TextWriter& out) {
    if (command.action == PscfAction::write_group) {
      return write_group(out, store.group(), parameters.dimension());
    }
    const FieldHeader header{system.cell(), store.group().name(), 0};
    (command.action == PscfAction::write_stars ? write_stars : write_waves)(out, header,
                                                                            store.basis(header));
  });
}

void write_sweep_state(const std::string& base, const SweepState& state, const PscfThermo& thermo,
                       PscfSystem& system) {
  PscfParameters parameters = system.parameters();
  const PscfSweep sweep = *std::exchange(parameters.sweep, std::nullopt);
  const std::string stem = base + std::to_string(state.index);
  write_text(stem + ".stt", [&](TextWriter& out) {
    write_parameters(out, parameters);
    write_thermo(out.end_line(), thermo);
  });
  system.write(PscfField::w, FieldFormat::basis, stem + "_w.bf");
  if (sweep.writes_c_grid) system.write(PscfField::c, FieldFormat::r_grid, stem + "_c.rf");
  if (sweep.writes_c_basis) system.write(PscfField::c, FieldFormat::basis, stem + "_c.bf");
  if (sweep.writes_w_grid) system.write(PscfField::w, FieldFormat::r_grid, stem + "_w.rf");

  const std::string log = base + "sweep.log";
  if (state.index == 0) write_text(log, write_sweep_log_header);
  append_text(log, [&](TextWriter& out) {
    write_sweep_log_row(out, state.index, state.progress, thermo.values);
  });
}

}  // namespace meshwave::detail
