#include <algorithm>
#include <chrono>
#include <exception>
#include <filesystem>

#include <fmt/format.h>

#include <meshwave/io/pending_file.hpp>
#include <meshwave/run/pscf_interpreter.hpp>
#include <meshwave/run/pscf_output.hpp>
#include <meshwave/run/pscf_tools.hpp>

namespace meshwave::detail {

PscfInterpreter::PscfInterpreter(const PscfJob& job, const MeshExecutor& executor,
                                 ChainMemory memory, PscfObserver& observer)
    : job_(job),
      observer_(observer),
      warn_([&observer](const std::string& warning) { observer.warned(warning); }),
      system_(job.parameters, executor, memory, warn_) {}

PscfReport PscfInterpreter::run() {
  for (std::size_t position = 0; position < job_.commands.size(); ++position) {
    const PscfCommand& command = job_.commands[position];
    try {
      // What has been solved is still written after a request to stop.
      if (!command.name.starts_with("WRITE_") && observer_.wants_to_stop()) {
        report_.status = PscfReport::Status::stopped;
        report_.failure = fmt::format("{}: stopped before {}.", command.where, command.name);
      } else {
        execute_timed(command);
      }
    } catch (const std::exception&) {
      rescue(position);
      if (!report_.saved.empty()) warn_("the best w field so far is saved in " + report_.saved);
      throw;
    }
    if (report_.status == PscfReport::Status::done) continue;
    rescue(position);
    break;
  }
  return report_;
}

void PscfInterpreter::execute_timed(const PscfCommand& command) {
  observer_.began(command);
  const auto start = std::chrono::steady_clock::now();
  execute(command);
  system_.relay_warnings();
  if (command.action == PscfAction::clear_timers) return;
  Timer& timer = timers_[command.name];
  timer.seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  ++timer.calls;
}

void PscfInterpreter::execute(const PscfCommand& command) {
  using enum PscfAction;
  FieldStore& store = system_.store();
  switch (command.action) {
    case read_field:
    case estimate_and_load:
      system_.load(command.field,
                   command.action == read_field
                       ? store.read(command.inputs[0], command.from)
                       : estimate_fields(command, store, system_.parameters().mixture),
                   command.from, command.inputs[0]);
      has_unsaved_fields_ &= command.field != PscfField::w;
      return;
    case write_field:
      system_.write(command.field, command.to, command.output);
      has_unsaved_fields_ &= command.field != PscfField::w;
      return;
    case set_cell: return system_.state_cell(*command.cell, command.where);
    case compute: return record({system_.thermo()});
    case iterate: return run_iterate(command);
    case sweep: return run_sweep_command(command);
    case write_parameters:
      return write_text(command.output, [&](TextWriter& out) {
        detail::write_parameters(out, system_.parameters());
      });
    case write_thermo:
      return append_text(command.output,
                         [&](TextWriter& out) { detail::write_thermo(out, system_.thermo()); });
    case write_stress: return append_stress_file(command.output, system_);
    case write_propagator:
    case write_tail:
    case write_slice:
    case write_all_propagators: return write_propagator_files(command, system_);
    case write_stars:
    case write_waves:
    case write_group: return write_symmetry_file(command, system_);
    case write_timers: return write_timer_file(command.output);
    case clear_timers: return timers_.clear();
    case convert: return convert_file(command, store, warn_);
    case estimate: estimate_fields(command, store, system_.parameters().mixture); return;
    case check_symmetry: return record(check_file_symmetry(command, store));
    case compare: return record(compare_files(command, store));
    case scale: return scale_file(command, store);
    case replicate:
    case expand: return reshape_file(command, store, job_.parameters.mesh);
  }
}

IterationObserver PscfInterpreter::iteration_observer() {
  return [this](const IterationProgress& progress) {
    has_unsaved_fields_ = true;
    system_.relay_warnings();
    observer_.iterated(progress);
    return !observer_.wants_to_stop();
  };
}

void PscfInterpreter::run_iterate(const PscfCommand& command) {
  const IterationResult result =
      system_.solver().iterate(system_.iteration_options(), iteration_observer());
  if (result.status == IterationResult::Status::converged) record({system_.thermo(), result});
  conclude(command, result, "");
}

void PscfInterpreter::run_sweep_command(const PscfCommand& command) {
  const Sweep& sweep = job_.parameters.sweep->sweep;
  const IterationOptions options = system_.iteration_options();
  ScftSolver& solver = system_.solver();
  blaming(job_.parameters.sweep_where, [&] { validate(sweep, solver.problem(), options); });

  std::string reached = " at its start";
  const auto on_state = [&](const SweepState& state) {
    const PscfSolution solution{system_.thermo(), state.result, state.progress};
    write_sweep_state(command.output, state, solution.thermo, system_);
    has_unsaved_fields_ = false;
    reached = fmt::format(" after state {} (s = {:g})", state.index, state.progress);
    record(solution);
  };
  conclude(command, run_sweep(solver, sweep, options, on_state, iteration_observer()), reached);
}

void PscfInterpreter::record(const PscfSolution& solution) {
  if (solution.result && solution.result->has_collapsed) {
    warn_(fmt::format(
        "the fields collapsed to the disordered state{}. Either the phase does not exist at these "
        "parameters, or the start or the cell was too far from it.",
        solution.progress ? fmt::format(" at s = {:g}", *solution.progress) : ""));
  }
  report_.last = solution;
  if (solution.progress) report_.sweep_states.push_back(solution);
  observer_.solved(solution);
}

void PscfInterpreter::record(const PscfFinding& finding) {
  report_.findings.push_back(finding);
  observer_.found(finding);
}

void PscfInterpreter::conclude(const PscfCommand& command, const IterationResult& result,
                               const std::string& context) {
  report_.iterations += result.iterations;
  if (result.status == IterationResult::Status::converged) return;
  has_unsaved_fields_ = true;
  const bool was_stopped = result.status == IterationResult::Status::stopped;
  report_.status = was_stopped ? PscfReport::Status::stopped : PscfReport::Status::not_converged;
  report_.failure = fmt::format(
      "{}: {} {}{}. After {} iterations the error is {:.2e}, and epsilon is {:g}.{}", command.where,
      command.name, was_stopped ? "was stopped" : "did not converge", context, result.iterations,
      result.error, job_.parameters.iterator->options.tolerance,
      was_stopped           ? ""
      : result.has_run_away ? " The cell ran away, so there may be no period at these parameters."
                            : " Raise maxItr, or start from a nearer field or cell.");
}

void PscfInterpreter::write_timer_file(const std::string& path) const {
  write_text(path, [&](TextWriter& out) {
    out.text(fmt::format("{:<24}{:>8}{:>14}\n", "command", "calls", "seconds"));
    for (const auto& [name, timer] : timers_) {
      out.text(fmt::format("{:<24}{:>8}{:>14.6f}\n", name, timer.calls, timer.seconds));
    }
  });
}

void PscfInterpreter::rescue(std::size_t position) {
  if (!has_unsaved_fields_) return;
  const bool is_basis = system_.is_symmetric();
  const std::string name = is_basis ? "best_w.bf" : "best_w.rf";
  std::vector<std::string> places{job_.prefixes.output + name, name};
  const auto next = std::find_if(job_.commands.begin() + static_cast<std::ptrdiff_t>(position),
                                 job_.commands.end(),
                                 [](const PscfCommand& each) { return !each.output.empty(); });
  if (next != job_.commands.end()) {
    places.insert(places.begin(), std::filesystem::path(next->output).replace_filename(name));
  }
  for (const std::string& place : places) {
    const std::string path = unused_name(place);
    try {
      system_.write(PscfField::w, is_basis ? FieldFormat::basis : FieldFormat::r_grid, path);
      report_.saved = path;
      return;
    } catch (const std::exception& error) {
      warn_(fmt::format("the w field could not be saved. {}", error.what()));
    }
  }
}

}  // namespace meshwave::detail
