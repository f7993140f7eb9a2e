#include <chrono>
#include <cstdio>
#include <optional>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <meshwave/cli/command.hpp>
#include <meshwave/cli/console.hpp>
#include <meshwave/cli/interruption.hpp>
#include <meshwave/cli/job.hpp>
#include <meshwave/cli/scft_reports.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/run/pscf_run.hpp>

namespace meshwave::cli {
namespace {

using detail::PscfReport;
using detail::PscfSolution;
using detail::TextWriter;

/// Tells of a job while it lasts: results on standard output, and the rest on standard error.
class PscfNarrator : public detail::PscfObserver {
 public:
  PscfNarrator(bool quiet, Format format, int verbose)
      : quiet_(quiet), prints_results_(format == Format::text), verbose_(verbose) {}

  void warned(const std::string& warning) override { print_warning(warning); }
  bool wants_to_stop() override { return is_interrupted(); }

  void began(const detail::PscfCommand& command) override {
    std::string line = command.name;
    for (const std::string& input : command.inputs) line += "  " + input;
    tell(command.output.empty() ? line : line + "  " + command.output);
  }

  /// Every iteration if `verbose` is 2 or more, and one a second if it is 1.
  void iterated(const IterationProgress& progress) override {
    const auto now = std::chrono::steady_clock::now();
    if (verbose_ == 0 || (verbose_ == 1 && now - last_told_ < std::chrono::seconds(1))) return;
    last_told_ = now;
    tell(fmt::format("  Iteration {:4}: error {:.3e}, cell {:.8g}{}", progress.iteration,
                     progress.error, fmt::join(progress.cell.parameters(), " "),
                     progress.is_coarse ? " (coarse)" : ""));
  }

  void solved(const PscfSolution& solution) override {
    if (solution.progress) {
      tell(fmt::format("  s = {:<9.6g} {:4} iterations, fHelmholtz {:.11e}", *solution.progress,
                       solution.result->iterations, solution.thermo.values.free_energy));
      return;
    }
    if (solution.result) {
      tell(fmt::format("  Converged in {} iterations, to an error of {:.2e}",
                       solution.result->iterations, solution.result->error));
    }
    if (quiet_ || !prints_results_) return;
    show(detail::text_from([&](TextWriter& out) { write_thermo(out, solution.thermo); }));
  }

  void found(const detail::PscfFinding& finding) override {
    if (prints_results_) show(finding.summary + '\n');
  }

  void tell(const std::string& line) const {
    if (!quiet_) cli::tell("{}\n", line);
  }

 private:
  /// A failure here must not keep the job from writing its files. It shows in the exit status.
  static void show(const std::string& text) {
    std::fputs(text.c_str(), stdout);
    std::fflush(stdout);
  }

  bool quiet_;
  bool prints_results_;
  int verbose_;
  std::chrono::steady_clock::time_point last_told_ = std::chrono::steady_clock::now();
};

void add_solution(Json& object, const PscfSolution& solution) {
  const Thermodynamics& values = solution.thermo.values;
  object["free_energy"] = values.free_energy;
  object["pressure"] = values.pressure;
  object["cell"] = solution.thermo.cell.parameters();
  object["polymers"] = species_as_json(values.polymers);
  object["solvents"] = species_as_json(values.solvents);
  if (solution.result) object["collapsed"] = solution.result->has_collapsed;
}

Json pscf_report_json(const PscfReport& report, const std::string& device) {
  constexpr const char* statuses[] = {"done", "not_converged", "stopped"};
  Json object = {{"status", statuses[static_cast<int>(report.status)]},
                 {"device", device},
                 {"iterations", report.iterations}};
  if (report.last) add_solution(object, *report.last);
  for (const PscfSolution& solution : report.sweep_states) {
    Json state = {{"s", *solution.progress}, {"iterations", solution.result->iterations}};
    add_solution(state, solution);
    object["states"].push_back(state);
  }
  for (const detail::PscfFinding& finding : report.findings) {
    Json check = {{"command", finding.command}};
    for (const auto& [name, value] : finding.figures) check[name] = value;
    object["checks"].push_back(check);
  }
  if (!report.saved.empty()) object["saved"] = report.saved;
  if (report.status != PscfReport::Status::done) object["error"] = report.failure;
  return object;
}

class PscfCommand : public Command {
 public:
  std::string name() const override { return "pscf"; }
  std::string summary() const override { return "Run the SCFT commands of PSCF's input files"; }

  std::vector<Argument> arguments() override {
    return {{"-d", "DIM", "The dimension: 1, 2 or 3", &dimension_, true},
            {"-p", "PARAM", "The parameter file", &parameter_file_, true},
            {"-c", "COMMAND", "The command file", &command_file_, true},
            {"-e", "", "Echo the parameters", &echo_},
            {"-i", "PREFIX", "Goes before the names of files that commands read", &input_prefix_},
            {"-o", "PREFIX", "Goes before the names of files that they write", &output_prefix_},
            {"--device", "NAME", "auto (the default), cpu, cuda, cuda:N or check", &device_},
            {"--threads", "N", "CPU threads; by default, all", &threads_},
            {"--block", "N|XxYxZ", "The threads in a block, or its shape", &block_},
            {"--low-memory", "", "Recompute propagators, and store few slices", &low_memory_},
            {"--quiet", "", "Print only warnings, errors and what checks find", &quiet_}};
  }

  ExitStatus execute(Format format) override {
    require_one_rank("pscf", "Start it without a launcher, or give meshwave run an SCFT input.");
    const detail::PscfJob job =
        detail::read_pscf_job(*parameter_file_, *command_file_, within("-d", *dimension_, 3),
                              {input_prefix_.value_or(""), output_prefix_.value_or("")});
    const MeshExecutor executor = make_executor();
    if (echo_) {
      const std::string text =
          detail::text_from([&](TextWriter& out) { write_parameters(out, job.parameters); });
      std::fputs(text.c_str(), format == Format::text ? stdout : stderr);
    }
    PscfNarrator narrator(quiet_, format,
                          job.parameters.iterator ? job.parameters.iterator->verbose : 0);
    const DeviceInfo& device = executor.device();
    narrator.tell(fmt::format("Device: {} ({})", device.name, device.description));

    const InterruptionGuard guard;
    const PscfReport report = detail::run_pscf(
        job, executor, low_memory_ ? ChainMemory::low : ChainMemory::automatic, narrator);
    if (format == Format::json) print_json(pscf_report_json(report, device.name));
    if (report.status == PscfReport::Status::done) return ExitStatus::done;
    print_error(report.saved.empty() ? report.failure
                                     : fmt::format("{}\nThe best w field so far is saved in {}",
                                                   report.failure, report.saved));
    return report.status == PscfReport::Status::stopped ? ExitStatus::stopped : ExitStatus::failed;
  }

 private:
  static int within(const char* option, std::int64_t value, int most) {
    if (value >= 1 && value <= most) return static_cast<int>(value);
    throw InputError(fmt::format("{}: expected a whole number from 1 to {}, but found {}.", option,
                                 most, value));
  }

  MeshExecutor make_executor() const {
    ExecutorOptions options;
    if (threads_) options.threads = within("--threads", *threads_, 4096);
    if (block_) {
      options.launch.block = detail::blaming("--block", [&] { return BlockSize::parse(*block_); });
    }
    return MeshExecutor(device_.value_or("auto"), options);
  }

  std::optional<std::int64_t> dimension_;
  std::optional<std::string> parameter_file_;
  std::optional<std::string> command_file_;
  std::optional<std::string> input_prefix_;
  std::optional<std::string> output_prefix_;
  std::optional<std::string> device_;
  std::optional<std::int64_t> threads_;
  std::optional<std::string> block_;
  bool echo_ = false;
  bool low_memory_ = false;
  bool quiet_ = false;
};

}  // namespace

std::unique_ptr<Command> make_pscf_command() { return std::make_unique<PscfCommand>(); }

}  // namespace meshwave::cli
