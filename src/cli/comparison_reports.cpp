#include <cmath>
#include <cstdio>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <meshwave/cli/comparison_reports.hpp>
#include <meshwave/cli/console.hpp>
#include <meshwave/cli/interruption.hpp>
#include <meshwave/cli/job.hpp>
#include <meshwave/cli/progress.hpp>
#include <meshwave/io/hdf5/scft_result.hpp>
#include <meshwave/run/phase_run.hpp>
#include <meshwave/run/phase_views.hpp>

namespace meshwave::cli {
namespace {

using detail::ComparedState;
using detail::ComparisonReport;
using detail::PhaseBoundary;
using detail::PhaseComparison;
using detail::PhaseSolution;

std::string phase_name(const PhaseComparison& comparison, int phase) {
  return phase < 0 ? "none" : detail::name_of(comparison.phases[phase]);
}

/// With the digits that its error leaves, and one more.
std::string boundary_in_words(const PhaseComparison& comparison, const PhaseBoundary& boundary) {
  const double error = std::max(boundary.error(), 1e-9 * std::abs(boundary.value));
  const int decimals = static_cast<int>(std::clamp(1 - std::floor(std::log10(error)), 0.0, 20.0));
  return fmt::format("{} / {} at {} = {:.{}f} +- {:.{}f}", phase_name(comparison, boundary.below),
                     phase_name(comparison, boundary.above), comparison.range.value().name,
                     boundary.value, decimals, error, decimals);
}

/// A line for each boundary, or one for the stable phase.
std::string state_in_words(const PhaseComparison& comparison, const ComparedState& state) {
  const std::string place =
      comparison.sweep ? place_in_words(comparison, state.progress) + ": " : "";
  if (!comparison.range)
    return fmt::format("{}{}\n", place, phase_name(comparison, state.samples[0].stable));
  std::string text = state.boundaries.empty() ? place + "no boundary\n" : "";
  for (const PhaseBoundary& each : state.boundaries)
    text += place + boundary_in_words(comparison, each) + "\n";
  return text;
}

class ComparisonNarrator : public detail::ComparisonObserver {
 public:
  ComparisonNarrator(const PhaseComparison& comparison, bool quiet)
      : comparison_(comparison), quiet_(quiet) {}

  void warned(const std::string& warning) override {
    line_.erase();
    print_warning(warning);
  }
  void started(const DeviceInfo& device, int earlier_states) override {
    guard_.emplace();
    if (quiet_) return;
    tell("Device: {} ({})\n", device.name, device.description);
    if (earlier_states > 0) tell("Resuming at state {}\n", earlier_states);
  }
  void trying(const std::string& what) override {
    if (!quiet_ && line_.is_due()) line_.show("trying " + what);
  }
  void reached(const ComparedState& state) override {
    if (quiet_ || !comparison_.sweep) return;
    line_.erase();
    tell("{}", state_in_words(comparison_, state));
  }
  bool wants_stop() override { return is_interrupted(); }

 private:
  const PhaseComparison& comparison_;
  bool quiet_;
  StatusLine line_;
  std::optional<InterruptionGuard> guard_;
};

double error_of(const PhaseSolution& solution) {
  return solution.mesh_error + std::abs(solution.contour_error);
}

Json solution_as_json(const PhaseComparison& comparison, const PhaseSolution& solution) {
  const Thermodynamics state =
      solution.thermodynamics.value_or(Thermodynamics{.free_energy = NAN, .pressure = NAN});
  const ScftProblem& problem = solution.state.problem;
  const bool is_ordered = comparison.phases[solution.phase].has_value();
  Json object = {{"phase", phase_name(comparison, solution.phase)},
                 {"status", to_string(solution.findings.fate)},
                 {"free_energy", state.free_energy},
                 {"pressure", state.pressure},
                 {"error", error_of(solution)},
                 {"cell", is_ordered ? problem.cell.parameters() : std::vector<double>()},
                 {"shape", is_ordered ? detail::shape_of(problem) : std::vector<std::int64_t>()},
                 {"ds", detail::contour_step_of(problem.mixture)},
                 {"iterations", solution.result.iterations}};
  if (comparison.range) object["at"] = solution.value;
  return object;
}

Json swept_as_json(const PhaseComparison& comparison, double progress) {
  Json values = Json::object();
  if (!comparison.sweep) return values;
  for (const auto& range : comparison.sweep->ranges) values[range.name] = range.at(progress);
  return values;
}

Json comparison_as_json(const detail::ScftInput& input, const ComparisonReport& report) {
  const PhaseComparison& comparison = input.comparison.value();
  Json object = {{"status", report.was_stopped       ? "stopped"
                            : report.failure.empty() ? "done"
                                                     : "unresolved"},
                 {"device", report.device},
                 {"phases", Json::array()},
                 {"seconds", {{"iterating", report.seconds}}},
                 {"directory", input.directory.string()}};
  for (const PhaseSolution& each : report.solutions)
    object["phases"].push_back(solution_as_json(comparison, each));
  Json& list = object[comparison.range ? "boundaries" : "states"] = Json::array();
  for (const ComparedState& state : report.states) {
    const Json parameters = swept_as_json(comparison, state.progress);
    if (!comparison.range)
      list.push_back({{"parameters", parameters},
                      {"stable", phase_name(comparison, state.samples[0].stable)}});
    for (const PhaseBoundary& each : state.boundaries) {
      list.push_back({{"parameters", parameters},
                      {"parameter", comparison.range.value().name},
                      {"value", each.value},
                      {"error", each.error()},
                      {"below", phase_name(comparison, each.below)},
                      {"above", phase_name(comparison, each.above)}});
    }
  }
  if (const Json last = list.empty() ? Json() : list.back(); !last.is_null())
    comparison.range ? object["boundary"] = last : object["stable"] = last["stable"];
  return object;
}

void print_ranking(const detail::ScftInput& input, const ComparisonReport& report) {
  const PhaseComparison& comparison = input.comparison.value();
  const PhaseSolution& best = report.solutions.front();
  const auto print_row = [](const auto&... cells) {
    fmt::print("{:<24}{:>18}{:>16}{:>10}  {}\n", cells...);
  };
  print_row("phase", detail::name_of_potential(input.problem.mixture), "above the first", "error",
            "cell");
  for (const PhaseSolution& each : report.solutions) {
    const std::string name = phase_name(comparison, each.phase);
    if (std::isinf(each.potential)) {
      std::string fate = to_string(each.findings.fate);
      std::ranges::replace(fate, '_', ' ');
      fmt::print("{:<24}{:>18}\n", name, fate);
      continue;
    }
    const std::vector<double>& cell = each.state.problem.cell.parameters();
    print_row(name, fmt::format("{:.10g}", each.potential),
              fmt::format("{:.3e}", each.potential - best.potential),
              fmt::format("{:.0e}", error_of(each)),
              comparison.phases[each.phase] ? fmt::format("{:.5g}", fmt::join(cell, ", ")) : "");
  }
  fmt::print("stable = {}\n", phase_name(comparison, best.phase));
}

/// If the errors could turn the first two about.
void warn_of_tie(const PhaseComparison& comparison, const std::vector<PhaseSolution>& ranked) {
  if (comparison.range || ranked.size() < 2) return;
  const PhaseSolution& first = ranked[0];
  const PhaseSolution& second = ranked[1];
  const double error =
      first.mesh_error + second.mesh_error + std::abs(first.contour_error - second.contour_error);
  if (!(second.potential - first.potential < error)) return;
  print_warning(
      fmt::format("{} and {} are equal within their errors. Lower scft.accuracy to part them.",
                  phase_name(comparison, first.phase), phase_name(comparison, second.phase)));
}

}  // namespace

ExitStatus run_comparison_and_report(const detail::ScftInput& input, detail::EarlierRun earlier,
                                     bool quiet, Format format) {
  require_one_rank("A comparison of phases", "Start it without a launcher.");
  const PhaseComparison& comparison = input.comparison.value();
  const ComparisonReport report = [&] {
    ComparisonNarrator narrator(comparison, quiet);
    return run_comparison(input, earlier, narrator);
  }();
  warn_of_tie(comparison, report.solutions);
  const std::string failure =
      report.was_stopped
          ? fmt::format("stopped {} after {} states. Add --resume to go on.",
                        is_interrupted() ? "on a signal" : "at checkpoint.wall_limit",
                        report.states.size())
          : report.failure;
  if (!failure.empty()) {
    print_error(fmt::format("{}\nThe results so far are in {}", failure, input.directory.string()));
  } else if (!quiet) {
    tell("Compared in {}. The results are in {}\n", format_duration(report.seconds),
         input.directory.string());
    if (format == Format::text && !comparison.range) print_ranking(input, report);
    if (format == Format::text && comparison.range && !comparison.sweep)
      fmt::print("{}", state_in_words(comparison, report.states.back()));
  }
  if (format == Format::json) {
    Json object = comparison_as_json(input, report);
    if (!failure.empty()) object["error"] = failure;
    print_json(object);
  }
  return report.was_stopped ? ExitStatus::stopped
         : failure.empty()  ? ExitStatus::done
                            : ExitStatus::failed;
}

}  // namespace meshwave::cli
