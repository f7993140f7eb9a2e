#include <algorithm>
#include <cstdio>
#include <optional>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <meshwave/cli/command.hpp>
#include <meshwave/cli/comparison_reports.hpp>
#include <meshwave/cli/console.hpp>
#include <meshwave/cli/input_arguments.hpp>
#include <meshwave/cli/interruption.hpp>
#include <meshwave/cli/progress.hpp>
#include <meshwave/cli/scft_reports.hpp>
#include <meshwave/io/read_input.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/run/run.hpp>

namespace meshwave::cli {
namespace {

using detail::Input;
using detail::RunReport;
using detail::RunStatus;

/// Tells of a run on standard error while it lasts.
class Narrator : public detail::RunObserver {
 public:
  Narrator(const Input& input, bool quiet) : timing_(input.timing), quiet_(quiet) {}

  void warned(const std::string& warning) override {
    if (progress_) progress_->erase();
    print_warning(warning);
  }

  void resumed(double time) override {
    timing_.start = time;
    activity_ = "Resuming";
  }

  void started(const Mesh& mesh) override {
    if (quiet_) return;
    const DeviceInfo& device = mesh.executor().device();
    tell("Device: {} ({}){}\n{} on {} points from t = {:g} to {:g}\n", device.name,
         device.description, on_each_rank(), activity_, to_string(mesh.points()), timing_.start,
         timing_.end);
    progress_.emplace(timing_.start, timing_.end);
  }

  void stepped(double time, std::int64_t steps) override {
    if (progress_) progress_->update(time, steps);
  }

  bool wants_stop() override { return is_interrupted(); }

 private:
  InterruptionGuard guard_;
  const char* activity_ = "Solving";
  detail::Timing timing_;
  bool quiet_;
  std::optional<Progress> progress_;
};

RunReport run_narrated(const Input& input, const detail::RunOptions& options, bool quiet) {
  Narrator narrator(input, quiet);
  RunReport report = detail::run(input, options, narrator);
  share_interruption();
  return report;
}

std::string status_in_words(RunStatus status) {
  switch (status) {
    case RunStatus::done: return "done";
    case RunStatus::stopped: return "stopped";
    case RunStatus::unresolved: return "unresolved";
    case RunStatus::blow_up: break;
  }
  return "blow_up";
}

Json report_as_json(const Input& input, const RunReport& report) {
  Json object = {{"status", status_in_words(report.status)},
                 {"device", report.device},
                 {"ranks", job_ranks().size()},
                 {"time", report.time},
                 {"steps", report.steps},
                 {"rejected_steps", report.rejected_steps},
                 {"split_steps", report.split_steps},
                 {"shape", report.shape},
                 {"notes", report.notes},
                 {"not_finite", Json::array()},
                 {"stopped_by_condition", report.has_met_condition},
                 {"seconds",
                  {{"setup", report.seconds.setup},
                   {"stepping", report.seconds.stepping},
                   {"output", report.seconds.output}}},
                 {"diagnostics", Json::object()},
                 {"directory", input.directory.string()},
                 {"snapshots", report.snapshots}};
  for (std::size_t i = 0; i < report.diagnostics.size(); ++i) {
    object["diagnostics"][input.problem.diagnostics[i].name] = report.diagnostics[i];
    if (!std::isfinite(report.diagnostics[i]))
      object["not_finite"].push_back(input.problem.diagnostics[i].name);
  }
  if (!report.profile.empty()) {
    object["profile"] = {{"triad_bytes_per_second", report.triad_bandwidth},
                         {"parts", Json::array()}};
    for (const auto& [name, seconds, bytes] : report.profile) {
      object["profile"]["parts"].push_back(
          {{"name", name}, {"seconds", seconds}, {"bytes", bytes}});
    }
  }
  if (!report.shape_needed.empty()) object["shape_needed"] = report.shape_needed;
  if (!report.failure.empty()) object["error"] = report.failure;
  return object;
}

void print_ending(const Input& input, const RunReport& report) {
  const auto [setup, stepping, output] = report.seconds;
  if (input.problem.stop_when && report.has_met_condition) {
    tell("Ended at t = {:.10g}, where time.stop_when holds: {}\n", report.time,
         input.problem.stop_when->text);
  }
  for (const std::string& note : report.notes) tell("{}\n", note);
  if (input.has_auto_shape()) tell("Ended on {} points.\n", fmt::join(report.shape, " x "));
  if (report.split_steps > 0) {
    tell("Split {} of the steps of {:g}, to keep them accurate or to meet a switch.\n",
         report.split_steps, input.timing.step);
  }
  const std::int64_t steps = report.steps - report.earlier_steps;
  tell("Took {} {}steps", steps, report.earlier_steps > 0 ? "more " : "");
  if (input.problem.error_control) tell(", and rejected {},", report.rejected_steps);
  tell(" in {}", format_duration(setup + stepping + output));
  if (steps > 0) {
    tell(" ({:.3g} ms a step)", 1e3 * stepping / static_cast<double>(steps));
  }
  tell(". The results are in {}\n", input.directory.string());
}

void print_diagnostics(const Input& input, const RunReport& report) {
  const std::vector<NamedFormula>& diagnostics = input.problem.diagnostics;
  std::size_t width = 0;
  for (const NamedFormula& diagnostic : diagnostics)
    width = std::max(width, diagnostic.name.size());
  const int digits = input.precision == detail::Precision::float32 ? 6 : 12;
  for (std::size_t i = 0; i < diagnostics.size(); ++i) {
    fmt::print("{:<{}} = {:.{}g}\n", diagnostics[i].name, width, report.diagnostics[i], digits);
  }
}

void print_profile(const RunReport& report) {
  const double total = report.seconds.setup + report.seconds.stepping + report.seconds.output;
  tell("\n{:<22}{:>9}{:>7}{:>8}{:>10}\n", "", "seconds", "share", "GB/s", "of triad");
  for (const auto& [name, seconds, bytes] : report.profile) {
    tell("{:<22}{:9.3f}{:6.1f}%", name, seconds, 100 * seconds / total);
    if (bytes > 0) {
      tell("{:8.1f}{:9.0f}%", bytes / seconds / 1e9,
           100 * bytes / seconds / report.triad_bandwidth);
    }
    tell("\n");
  }
  tell("A triad reaches {:.1f} GB/s here.\n", report.triad_bandwidth / 1e9);
}

class RunCommand : public Command {
 public:
  std::string name() const override { return "run"; }
  std::string summary() const override { return "Solve the problem in an input file"; }

  std::vector<Argument> arguments() override {
    std::vector<Argument> all = input_.declare();
    all.push_back({"--out", "DIR", "The output folder; by default, FILE's stem plus .out", &out_});
    all.push_back({"--overwrite", "", "Replace an earlier run in it", &overwrite_});
    all.push_back({"--resume", "", "Continue the run in it, or start if there is none", &resume_});
    all.push_back({"--profile", "", "Show where the time went", &options_.profile});
    all.push_back({"--quiet", "", "Print only warnings and errors", &quiet_});
    return all;
  }

  ExitStatus execute(Format format) override {
    if (out_ == "") throw InputError("--out: the name of the folder is empty.");
    if (overwrite_ && resume_) throw InputError("--resume cannot go with --overwrite. Choose one.");
    if (overwrite_) options_.earlier = detail::EarlierRun::overwrite;
    if (resume_) options_.earlier = detail::EarlierRun::resume;
    quiet_ |= !is_first_rank();
    const detail::Document document = input_.read();
    return is_scft(document) ? execute_scft(document, format) : execute_pde(document, format);
  }

 private:
  ExitStatus execute_scft(const detail::Document& document, Format format) const {
    if (options_.profile) throw InputError("--profile: an SCFT run has no profile. Leave it out.");
    detail::ScftInput input = on_job_ranks(read_scft_input(document));
    if (out_) input.directory = *out_;
    if (input.comparison) return run_comparison_and_report(input, options_.earlier, quiet_, format);
    return run_scft_and_report(input, options_.earlier, quiet_, format);
  }

  ExitStatus execute_pde(const detail::Document& document, Format format) const {
    Input input = on_job_ranks(read_pde_input(document));
    if (out_) input.directory = *out_;

    const RunReport report = run_narrated(input, options_, quiet_);
    if (is_first_rank()) print_report(input, report, format);
    if (report.status == RunStatus::stopped) return ExitStatus::stopped;
    return report.status == RunStatus::done ? ExitStatus::done : ExitStatus::failed;
  }

  void print_report(const Input& input, const RunReport& report, Format format) const {
    if (report.status == RunStatus::stopped) {
      tell("Stopped at t = {:.10g}, {}. The results so far are in {}. Add --resume to go on.\n",
           report.time, is_interrupted() ? "on a signal" : "at checkpoint.wall_limit",
           input.directory.string());
    } else if (report.status != RunStatus::done) {
      print_error(
          fmt::format("{}\nThe output so far is in {}", report.failure, input.directory.string()));
    } else if (!quiet_) {
      print_ending(input, report);
      if (format == Format::text) print_diagnostics(input, report);
    }
    if (options_.profile && format == Format::text) print_profile(report);
    if (format == Format::json) print_json(report_as_json(input, report));
  }

  InputArguments input_;
  std::optional<std::string> out_;
  detail::RunOptions options_;
  bool overwrite_ = false;
  bool resume_ = false;
  bool quiet_ = false;
};

}  // namespace

std::unique_ptr<Command> make_run_command() { return std::make_unique<RunCommand>(); }

}  // namespace meshwave::cli
