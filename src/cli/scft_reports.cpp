#include <cmath>
#include <cstdio>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <meshwave/cli/console.hpp>
#include <meshwave/cli/interruption.hpp>
#include <meshwave/cli/job.hpp>
#include <meshwave/cli/progress.hpp>
#include <meshwave/cli/scft_reports.hpp>
#include <meshwave/io/hdf5/scft_result.hpp>
#include <meshwave/run/scft_run.hpp>
#include <meshwave/run/scft_setup.hpp>

namespace meshwave::cli {
namespace {

using detail::ScftInput;
using detail::ScftReport;
using ScftStatus = IterationResult::Status;

std::string crystal_in_words(const ScftProblem& problem) {
  return fmt::format("{} ({:g}), group {}", to_string(problem.cell.lattice()),
                     fmt::join(problem.cell.parameters(), ", "), detail::group_name(problem.group));
}

/// Tells of a run on standard error while it lasts, and stops it at a signal.
class ScftNarrator : public detail::ScftObserver {
 public:
  ScftNarrator(const ScftInput& input, bool quiet) : input_(input), quiet_(quiet) {}

  void warned(const std::string& warning) override {
    line_.erase();
    print_warning(warning);
  }

  void resumed(int state, int iteration) override {
    start_ = fmt::format("the checkpoint at iteration {}", iteration);
    if (input_.sweep) start_ += fmt::format(" of state {}", state);
  }

  void started(const DeviceInfo& device, const ScftProblem& problem) override {
    guard_.emplace();  // until now there was nothing to save
    if (quiet_) return;
    tell("Device: {} ({}){}\nSolving on {} points from {}. The cell is {}\n", device.name,
         device.description, on_each_rank(), to_string(problem.points), start_,
         crystal_in_words(problem));
  }

  void trying(const std::string& what) override {
    if (!quiet_ && line_.is_due()) line_.show("trying " + what);
  }

  void iterated(const IterationProgress& progress) override {
    if (!quiet_ && line_.is_due()) {
      line_.show(fmt::format("iteration {}  error {:.2e}  cell {:.6g}", progress.iteration,
                             progress.error, fmt::join(progress.cell.parameters(), " ")));
    }
  }

  bool wants_stop() override { return is_interrupted(); }
  bool wants_to_abandon() override { return is_interrupted(); }

  void reached(const SweepState& state, double free_energy) override {
    if (quiet_) return;
    line_.erase();
    tell("State {}: {}, free energy {:.10g} after {} iterations\n", state.index,
         input_.sweep->values_at(state.progress), free_energy, state.result.iterations);
  }

 private:
  const ScftInput& input_;
  bool quiet_;
  std::string start_ = input_.start.description;
  StatusLine line_;
  std::optional<InterruptionGuard> guard_;
};

std::string change_in_words(detail::Discrepancy change) {
  if (!std::isfinite(change.size())) return "has no solution nearby, or lets the cell run away";
  return fmt::format(
      "changes the free energy by {:.1e} kT a chain{}", std::abs(change.energy),
      change.cell > 0 ? fmt::format(", and the cell by {:.2g}%", 100 * change.cell) : "");
}

std::string flaw_in_words(const ScftInput& input, const ScftReport& report) {
  using Flaw = detail::ScftFindings::Flaw;
  const detail::ScftFindings& found = report.findings;
  const std::string change = change_in_words(found.flawed_by);
  if (found.flaw == Flaw::contour) {
    return fmt::format("ds has reached {:.2g}, and half of that still {}. Raise scft.accuracy.",
                       report.ds, change);
  }
  const std::string cause =
      fmt::format("{}: the mesh of {} points is too coarse: a finer one {}.", input.accuracy.where,
                  fmt::join(report.shape, " x "), change);
  if (found.flaw == Flaw::auto_mesh)
    return cause + " Refinement ends here. Smooth any sharp mask, or raise scft.accuracy.";
  ScftProblem needed = input.problem;
  needed.points = found.points_needed;
  return fmt::format(
      "{} Use --set mesh.shape=[{}]{}, or \"auto\". If the mesh is a part of your model, set "
      "mesh.check = false.",
      cause, fmt::join(detail::shape_of(needed), ","), found.are_enough ? "" : " or more");
}

/// Why the run is no success, and how to go on.
std::string failure_in_words(const ScftInput& input, const ScftReport& report) {
  const IterationResult& result = report.result;
  if (result.status == ScftStatus::converged)
    return fmt::format("{}\nThe results are in {}", flaw_in_words(input, report),
                       input.directory.string());
  const std::string place =
      input.sweep ? fmt::format(" at state {} of the sweep", report.states) : "";
  if (result.has_run_away) {
    return fmt::format(
        "the cell ran away{}, to ten times its size or a tenth. There may be no period at these "
        "parameters, as where layers unbind or the mixture separates in bulk. Start from a result "
        "nearby, or fix the cell with flexible = false.",
        place);
  }
  if (result.status == ScftStatus::not_converged && result.error < input.iteration.tolerance) {
    return fmt::format(
        "a finer mesh has no solution near the one that was found{}, so the phase most likely ends "
        "before these parameters. Sweep to them from where it exists.",
        place);
  }
  if (result.status != ScftStatus::stopped && !report.thermodynamics) {
    return fmt::format(
        "the fields are too strong to give finite densities{}. Use a weaker start or "
        "a smaller scft.ds.",
        place);
  }
  const bool is_stopped = result.status == ScftStatus::stopped;
  const char* const stop =
      is_interrupted() ? "stopped on a signal" : "stopped at checkpoint.wall_limit";
  const char* const saved = report.keeps_earlier_result
                                ? "The result that had converged before is still"
                                : "The best fields so far are";
  return fmt::format(
      "{}{} after {} iterations, with an error of {:.2e} and a tolerance of {:g}.\n{} in {}. Add "
      "--resume{} to go on.",
      is_stopped ? stop : "no convergence", place, result.iterations, result.error,
      input.iteration.tolerance, saved, (input.directory / "final.h5").string(),
      is_stopped ? "" : " and a larger scft.max_iterations");
}

/// Of the mesh and the contour together.
detail::Discrepancy errors_of(const ScftReport& report) {
  const detail::ScftFindings& found = report.findings;
  if (report.result.status != ScftStatus::converged) return {NAN, NAN};
  if (report.is_unresolved()) return {std::abs(found.flawed_by.energy), found.flawed_by.cell};
  return {std::abs(found.mesh.energy) + std::abs(found.contour.energy),
          found.mesh.cell + found.contour.cell};
}

Json scft_report_as_json(const ScftInput& input, const ScftReport& report) {
  const Thermodynamics state =
      report.thermodynamics.value_or(Thermodynamics{.free_energy = NAN, .pressure = NAN});
  const auto [setup, iterating, output] = report.seconds;
  Json object = {
      {"status", detail::ResultLabel{report.result, 0, report.is_unresolved()}.status()},
      {"device", report.device},
      {"ranks", job_ranks().size()},
      {"iterations", report.result.iterations},
      {"residual", report.result.error},
      {"collapsed", report.result.has_collapsed},
      {"left_phase", report.left_phase_at.has_value()},
      {"free_energy", state.free_energy},
      {"pressure", state.pressure},
      {"lattice", to_string(input.problem.cell.lattice())},
      {"cell", report.cell},
      {"shape", report.shape},
      {"ds", report.ds},
      {"errors",
       {{"free_energy", errors_of(report).energy / detail::chain_length(input.problem.mixture)},
        {"cell", errors_of(report).cell}}},
      {"group", detail::group_name(input.problem.group)},
      {"polymers", species_as_json(state.polymers)},
      {"solvents", species_as_json(state.solvents)},
      {"seconds", {{"setup", setup}, {"iterating", iterating}, {"output", output}}},
      {"directory", input.directory.string()},
      {"snapshots", report.states + (input.sweep && report.keeps_earlier_result ? 1 : 0)}};
  if (report.findings.flaw == detail::ScftFindings::Flaw::given_mesh) {
    const Extents needed = report.findings.points_needed;
    object["shape_needed"] = Json::array();
    for (int axis = 0; axis < std::ssize(report.shape); ++axis)
      object["shape_needed"].push_back(needed[axis]);
  }
  if (report.result.status != ScftStatus::converged || report.is_unresolved())
    object["error"] = failure_in_words(input, report);
  return object;
}

void print_solution(const ScftInput& input, const ScftReport& report, Format format) {
  const auto [setup, iterating, output] = report.seconds;
  if (report.shape != detail::shape_of(input.problem))
    tell("Ended on {} points.\n", fmt::join(report.shape, " x "));
  if (report.ds != detail::contour_step_of(input.problem.mixture))
    tell("Ended with ds = {:.3g}.\n", report.ds);
  if (const detail::Discrepancy errors = errors_of(report);
      errors.size() > 0 && input.accuracy.checks_mesh) {
    tell("The mesh and ds err by up to about {:.0e} kT a chain{}.\n", errors.energy,
         errors.cell > 0 ? fmt::format(", and {:.0e} of the cell", errors.cell) : "");
  }
  tell("Converged in {} iterations and {}. The results are in {}\n", report.result.iterations,
       format_duration(setup + iterating + output), input.directory.string());
  if (format != Format::text) return;
  fmt::print("free_energy = {:.12g}\npressure    = {:.12g}\ncell        = [{:.10g}]\n",
             report.thermodynamics->free_energy, report.thermodynamics->pressure,
             fmt::join(report.cell, ", "));
}

std::vector<std::string> flexible_names(const ScftInput& input) {
  std::vector<std::string> names;
  for (std::size_t i = 0; const std::string& name : parameter_names(input.problem.cell.lattice())) {
    if (input.iteration.flexible[i++]) names.push_back(name);
  }
  return names;
}

std::vector<std::string> core_names(const ScftInput& input) {
  std::vector<std::string> names;
  names.reserve(input.start.core.size());
  for (const int monomer : input.start.core) names.push_back(input.monomers[monomer]);
  return names;
}

void print_scft_problem(const ScftInput& input) {
  const Mixture& mixture = input.problem.mixture;
  const auto amount = [](Amount each) {
    return fmt::format("{} = {:g}", each.is_open ? "mu" : "phi", each.value);
  };
  fmt::print("Mesh        {} points\nCell        {}\n", to_string(input.problem.points),
             crystal_in_words(input.problem));
  const std::vector<std::string> flexible = flexible_names(input);
  fmt::print("Flexible    {}{}\n", fmt::join(flexible, ", "), flexible.empty() ? "nothing" : "");
  fmt::print("Chains      {}\n", mixture.model == ChainModel::bead
                                     ? "beads"
                                     : fmt::format("threads, ds = {:g}", mixture.ds));
  for (const Polymer& polymer : mixture.polymers) {
    fmt::print("Polymer     ");
    for (const PolymerBlock& block : polymer.blocks)
      fmt::print("{} {:g}, ", input.monomers[block.monomer], block.length);
    fmt::print("{}\n", amount(polymer.amount));
  }
  for (const Solvent& solvent : mixture.solvents) {
    fmt::print("Solvent     {} {:g}, {}\n", input.monomers[solvent.monomer], solvent.size,
               amount(solvent.amount));
  }
  fmt::print("Start       {}{}{}\n", input.start.description,
             input.start.core.empty() ? "" : ", with a core of ",
             fmt::join(core_names(input), ", "));
  if (input.comparison) {
    std::vector<std::string> names;
    for (const std::optional<Phase>& phase : input.comparison->phases)
      names.push_back(detail::name_of(phase));
    fmt::print("Phases      {}; the lines above are for the first\n", fmt::join(names, ", "));
    if (const auto& range = input.comparison->range)
      fmt::print("Boundaries  from {} = {:g} to {:g}\n", range->name, range->from, range->to);
  }
  if (const auto& sweep = input.comparison ? input.comparison->sweep : input.sweep) {
    fmt::print("Sweep       from {} to {} in {} steps\n", sweep->values_at(0), sweep->values_at(1),
               sweep->changes.steps);
  }
}

}  // namespace

Json species_as_json(const std::vector<Thermodynamics::Species>& all) {
  Json list = Json::array();
  for (const auto& [phi, mu] : all) list.push_back({{"phi", phi}, {"mu", mu}});
  return list;
}

ExitStatus run_scft_and_report(const ScftInput& input, detail::EarlierRun earlier, bool quiet,
                               Format format) {
  const ScftReport report = [&] {
    ScftNarrator narrator(input, quiet);
    return run_scft(input, earlier, narrator);
  }();
  share_interruption();
  if (report.result.has_collapsed) {
    print_warning(fmt::format(
        "the fields collapsed to the disordered state{}. The phase may not exist at these "
        "parameters: raise chi, or start from a result nearby.",
        input.sweep ? " where states.csv says so" : ""));
  }
  if (report.left_phase_at) {
    print_warning(fmt::format(
        "{} lacks the domains or the strong peaks of the phase {}, so it is another structure. "
        "Look at the densities, and try starting from a result nearby.",
        input.sweep ? fmt::format("state {}", *report.left_phase_at) : "the solution",
        detail::name_of(input.start.phase)));
  }
  const ScftStatus status = report.result.status;
  const bool is_done = status == ScftStatus::converged && !report.is_unresolved();
  if (!is_done) {
    print_error(failure_in_words(input, report));
  } else if (!quiet) {
    print_solution(input, report, format);
  }
  if (format == Format::json) print_json(scft_report_as_json(input, report));
  return is_done                         ? ExitStatus::done
         : status == ScftStatus::stopped ? ExitStatus::stopped
                                         : ExitStatus::failed;
}

ExitStatus explain_scft_and_report(const ScftInput& input, Format format) {
  auto [device, full_bytes, low_bytes, warnings] = explain_scft(input);
  const bool full_fits = device.memory_bytes == 0 || full_bytes <= device.memory_bytes;
  const bool is_low =
      input.memory == ChainMemory::low || (input.memory == ChainMemory::automatic && !full_fits);
  const std::size_t bytes = is_low ? low_bytes : full_bytes;
  if (!full_fits && bytes > device.memory_bytes) {
    warnings.push_back(
        fmt::format("the solver needs {}, but the device has {}. Use a smaller mesh or history.",
                    format_bytes(bytes), format_bytes(device.memory_bytes)));
  }
  for (const std::string& warning : warnings) print_warning(warning);

  if (format == Format::text) {
    print_scft_problem(input);
    fmt::print("Device      {} ({})\nMemory      {}{} ({} if full, {} if low)\n", device.name,
               device.description, format_bytes(bytes), on_each_rank(), format_bytes(full_bytes),
               format_bytes(low_bytes));
    return ExitStatus::done;
  }
  print_json({{"device", device.name},
              {"ranks", job_ranks().size()},
              {"shape", detail::shape_of(input.problem)},
              {"monomers", input.monomers},
              {"lattice", to_string(input.problem.cell.lattice())},
              {"cell", input.problem.cell.parameters()},
              {"group", detail::group_name(input.problem.group)},
              {"flexible", flexible_names(input)},
              {"core", core_names(input)},
              {"memory_bytes", bytes},
              {"warnings", warnings}});
  return ExitStatus::done;
}

}  // namespace meshwave::cli
