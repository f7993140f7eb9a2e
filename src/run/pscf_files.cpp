// PSCF's commands that write a system's state to files, or work on files alone.

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include <meshwave/io/pscf/field_file.hpp>
#include <meshwave/io/pscf/reshape.hpp>
#include <meshwave/run/pscf_files.hpp>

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

void require_columns(const FieldHeader& header, std::size_t columns, std::string_view whose) {
  if (std::cmp_equal(header.columns, columns)) return;
  throw InputError(fmt::format("{}: N_monomer is {}, but {} has {}.", header.columns_where,
                               header.columns, whose, columns));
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

void convert_file(const PscfCommand& command, FieldStore& store, const FieldStore::Warn& warn) {
  FieldSet fields = store.read(command.inputs[0], command.from);
  if (command.to == FieldFormat::basis) {
    fields.header.group = store.group().name();
    if (store.lacks_symmetry(fields, command.from)) {
      warn(fmt::format("{} lacks the symmetry of the group {}. {} gets its symmetric part.",
                       command.inputs[0], store.group().name(), command.output));
    }
  }
  store.write(command.output, command.to, fields);
}

void scale_file(const PscfCommand& command, FieldStore& store) {
  FieldSet fields = store.read(command.inputs[0], command.from);
  for (GridValues& grid : fields.grids) {
    for (double& value : grid) value *= command.number;
  }
  store.write(command.output, command.to, fields);
}

void reshape_file(const PscfCommand& command, FieldStore& store, Extents mesh) {
  FieldSet fields = store.read(command.inputs[0], command.from);
  const ShapedGrids old{fields.header.cell, mesh, std::move(fields.grids)};
  const ShapedGrids large = command.action == PscfAction::replicate
                                ? replicated(old, command.counts)
                                : expanded(old, command.counts);
  write_text(command.output, [&](TextWriter& out) {
    write_r_grid(out, {large.cell, "", fields.header.columns}, large.mesh, large.grids);
  });
}

FieldSet estimate_fields(const PscfCommand& command, FieldStore& store, const Mixture& mixture) {
  const FieldSet c = store.read(command.inputs[0], command.from);
  const std::size_t types = mixture.chi.size();
  require_columns(c.header, types, "the parameter file");
  FieldSet w{c.header, std::vector(types, GridValues(c.grids.front().size()))};
  for (std::size_t i = 0; i < types; ++i) {
    for (std::size_t j = 0; j < types; ++j) {
      for (std::size_t point = 0; point < w.grids[i].size(); ++point) {
        w.grids[i][point] += mixture.chi[i][j] * c.grids[j][point];
      }
    }
  }
  if (!command.output.empty()) store.write(command.output, command.to, w);
  return w;
}

PscfFinding check_file_symmetry(const PscfCommand& command, FieldStore& store) {
  const double largest = store.asymmetry_of(store.read(command.inputs[0], command.from)).largest;
  const bool is_symmetric = largest <= command.number;
  return {
      fmt::format("{} {} the symmetry of {}: amplitudes are off by up to {:.3e}.",
                  command.inputs[0], is_symmetric ? "has" : "lacks", store.group().name(), largest),
      {{"command", command.name}, {"max_difference", largest}, {"tolerance", command.number}}};
}

PscfFinding compare_files(const PscfCommand& command, FieldStore& store) {
  FieldSet first = store.read(command.inputs[0], command.from);
  FieldSet second = store.read(command.inputs[1], command.from);
  require_columns(second.header, first.grids.size(), command.inputs[0]);
  if (command.from == FieldFormat::basis) {
    if (first.header.group != second.header.group) {
      first.header.group = second.header.group = store.no_group();
    }
    first.grids = store.coefficients_of(first);
    second.grids = store.coefficients_of(second);
  }
  // As in PSCF, a basis's means do not count, since a constant added to w changes no density.
  const std::size_t first_row = command.from == FieldFormat::basis ? 1 : 0;
  double largest = 0;
  double squares = 0;
  for (std::size_t column = 0; column < first.grids.size(); ++column) {
    for (std::size_t row = first_row; row < first.grids[column].size(); ++row) {
      const double difference = first.grids[column][row] - second.grids[column][row];
      largest = std::max(largest, std::abs(difference));
      squares += difference * difference;
    }
  }
  const double rms =
      std::sqrt(squares / static_cast<double>(first.grids.size() * first.grids.front().size()));
  return {fmt::format("{} and {} differ by at most {:.6e}, and by {:.6e} in root mean square.",
                      command.inputs[0], command.inputs[1], largest, rms),
          {{"command", command.name}, {"max_difference", largest}, {"rms_difference", rms}}};
}

}  // namespace meshwave::detail
