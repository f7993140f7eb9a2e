#include <algorithm>
#include <cmath>
#include <cstdio>
#include <optional>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <meshwave/cli/command.hpp>
#include <meshwave/cli/console.hpp>
#include <meshwave/cli/input_arguments.hpp>
#include <meshwave/cli/job.hpp>
#include <meshwave/cli/progress.hpp>
#include <meshwave/io/read_input.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/run/scft_verify.hpp>

namespace meshwave::cli {
namespace {

using detail::Verdict;
using detail::VerifyReport;

/// Tells of each run on standard error while it lasts.
class VerifyNarrator : public detail::VerifyObserver {
 public:
  VerifyNarrator(const detail::Input& input, bool quiet) : timing_(input.timing), quiet_(quiet) {}

  void warned(const std::string& warning) override { print_warning(warning); }

  void rerunning(const std::string& how) override {
    progress_.reset();
    how_ = how;
  }

  void started(const Mesh& mesh) override {
    if (quiet_) return;
    fmt::print(stderr, "Running {} ({})\n", how_, mesh.executor().device().name);
    progress_.emplace(timing_.start, timing_.end);
  }

  void stepped(double time, std::int64_t steps) override {
    if (progress_) progress_->update(time, steps);
  }

 private:
  detail::Timing timing_;
  bool quiet_;
  std::string how_;
  std::optional<Progress> progress_;
};

VerifyReport verify_narrated(const detail::Input& input, bool quiet) {
  VerifyNarrator narrator(input, quiet);
  VerifyReport report = detail::verify(input, narrator);
  for (const NamedFormula& each : input.problem.diagnostics) report.names.push_back(each.name);
  report.heading = fmt::format("At t = {:.10g}", report.time);
  return report;
}

VerifyReport verify_narrated(const detail::ScftInput& input, bool quiet) {
  class Trials : public detail::TrialObserver {
   public:
    explicit Trials(bool quiet) : quiet_(quiet) {}
    void warned(const std::string& warning) override { print_warning(warning); }
    void trying(const std::string& what) override {
      if (!quiet_) tell("Trying {}\n", what);
    }

   private:
    bool quiet_;
  } narrator(quiet);
  return detail::verify_scft(input, narrator);
}

Json verification_as_json(const VerifyReport& report) {
  Json diagnostics = Json::object();
  for (std::size_t i = 0; const Verdict& verdict : report.verdicts) {
    diagnostics[report.names[i++]] = {
        {"value", verdict.evidence.value},
        {"digits", verdict.digits},
        {"limited_by", to_string(verdict.limit)},
        {"zero", verdict.is_zero},
        {"error", verdict.error},
        {"mesh", {{"change", verdict.evidence.mesh_change}, {"digits", verdict.mesh_digits}}},
        {"rounding", {{"change", verdict.evidence.grown_rounding_change}}},
        {"step", {{"change", verdict.evidence.step_change}, {"digits", verdict.step_digits}}}};
  }
  const bool done = report.status == detail::RunStatus::done;
  Json object = {{"status", done                                          ? "done"
                            : report.status == detail::RunStatus::blow_up ? "blow_up"
                                                                          : "unresolved"},
                 {"device", report.device},
                 {"time", report.time},
                 {"steps", report.steps},
                 {"shape", report.shape},
                 {"finer_shape", report.finer_shape},
                 {"diagnostics", diagnostics},
                 {"notes", report.notes}};
  if (!done) object["error"] = report.failure;
  return object;
}

std::string value_that_holds(const Verdict& verdict) {
  if (verdict.is_zero) return "0";
  if (verdict.digits == 0) return fmt::format("({:.3g})", verdict.evidence.value);
  // Zeros at the end are kept, as they hold too.
  const double value = verdict.evidence.value;
  const int exponent = static_cast<int>(std::floor(std::log10(std::abs(value))));
  if (exponent < -4 || exponent >= verdict.digits) {
    return fmt::format("{:.{}e}", value, verdict.digits - 1);
  }
  return fmt::format("{:.{}f}", value, verdict.digits - 1 - exponent);
}

std::string format_change(double change) {
  return std::isfinite(change) ? fmt::format("{:+.1e}", change) : "unknown";
}

void print_verification(const VerifyReport& report) {
  if (report.verdicts.empty()) return;
  std::size_t width = report.heading.size();
  for (const std::string& name : report.names) width = std::max(width, name.size());
  const auto print_row = [&](const auto& name, const auto&... cells) {
    fmt::print("{:<{}}  {:<22}{:>6}  {:<12}{:>10}{:>12}\n", name, width, cells...);
  };
  print_row(report.heading, "value", "digits", "limited by", "finer mesh", "finer step");
  for (std::size_t i = 0; const Verdict& verdict : report.verdicts) {
    print_row(report.names[i++], value_that_holds(verdict),
              verdict.is_zero ? "zero" : std::to_string(verdict.digits), to_string(verdict.limit),
              format_change(verdict.evidence.mesh_change),
              format_change(verdict.evidence.step_change));
  }
  for (const std::string& note : report.notes) fmt::print("\n{}\n", note);
}

class VerifyCommand : public Command {
 public:
  std::string name() const override { return "verify"; }
  std::string summary() const override {
    return "Rerun finer in mesh and in step, and show the digits that hold";
  }

  std::vector<Argument> arguments() override {
    std::vector<Argument> all = input_.declare();
    all.push_back({"--quiet", "", "Show no progress", &quiet_});
    return all;
  }

  ExitStatus execute(Format format) override {
    require_one_rank("verify", "Start it without a launcher, on a mesh that one node holds.");
    const detail::Document document = input_.read();
    const VerifyReport report = is_scft(document)
                                    ? verify_narrated(read_scft_input(document), quiet_)
                                    : verify_narrated(read_pde_input(document), quiet_);
    const bool done = report.status == detail::RunStatus::done;
    if (!done) print_error(report.failure);
    if (format == Format::json) {
      print_json(verification_as_json(report));
    } else {
      print_verification(report);
    }
    return done ? ExitStatus::done : ExitStatus::failed;
  }

 private:
  InputArguments input_;
  bool quiet_ = false;
};

}  // namespace

std::unique_ptr<Command> make_verify_command() { return std::make_unique<VerifyCommand>(); }

}  // namespace meshwave::cli
