#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <meshwave/cli/command.hpp>
#include <meshwave/cli/console.hpp>
#include <meshwave/cli/input_arguments.hpp>
#include <meshwave/cli/scft_reports.hpp>
#include <meshwave/io/read_input.hpp>
#include <meshwave/mesh/backends/memory_limits.hpp>
#include <meshwave/mesh/collectives.hpp>
#include <meshwave/run/setup.hpp>

namespace meshwave::cli {
namespace {

/// The solver's warnings and those of its launches, each once. Collective.
std::vector<std::string> all_warnings(const Mesh& mesh, const PdeExplanation& explanation) {
  std::vector<std::string> warnings = explanation.warnings;
  for (const std::string& warning : mesh.executor().warnings()) {
    if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
  }
  const detail::MemoryDemand demand =
      detail::greatest_demand(mesh.executor(), static_cast<double>(explanation.bytes));
  if (demand.available > 0 && !demand.fits()) {
    warnings.push_back(fmt::format(
        "the solver needs {}{}, but the device has {}. Use a smaller mesh or single precision.",
        format_bytes(static_cast<std::size_t>(demand.needed)),
        demand.ranks > 1 ? fmt::format(" for the {} ranks of a node", demand.ranks) : "",
        format_bytes(demand.available)));
  }
  return warnings;
}

std::vector<std::string> boundary_names(const detail::Input& input) {
  std::vector<std::string> names;
  names.reserve(input.geometry.boundary.size());
  for (const Boundary boundary : input.geometry.boundary) names.emplace_back(to_string(boundary));
  return names;
}

Json explanation_as_json(const detail::Input& input, const Mesh& mesh,
                         const PdeExplanation& explanation) {
  Json fields = Json::object();
  for (const auto& [field, stiff_part, explicit_part] : explanation.splits) {
    fields[field] = {{"stiff", stiff_part}, {"explicit", explicit_part}};
  }
  Json launches = Json::array();
  for (const auto& [kernel, plan] : explanation.launches) {
    launches.push_back({{"kernel", kernel},
                        {"block", json_triple(plan.block())},
                        {"grid", json_triple(plan.grid())},
                        {"items_per_thread", plan.items_per_thread()},
                        {"reason", plan.reason()}});
  }
  return {{"device", mesh.executor().device().name},
          {"ranks", job_ranks().size()},
          {"shape", input.geometry.points},
          {"boundary", boundary_names(input)},
          {"precision", input_name(input.precision)},
          {"method", detail::input_name(input.problem.method)},
          {"fields", fields},
          {"transforms_per_step", explanation.transforms_per_step},
          {"memory_bytes", explanation.bytes},
          {"launches", launches},
          {"warnings", explanation.warnings}};
}

void print_explanation(const detail::Input& input, const Mesh& mesh,
                       const PdeExplanation& explanation) {
  const DeviceInfo& device = mesh.executor().device();
  fmt::print(
      "Mesh        {} points on a box of {:g}, {}\n", to_string(mesh.points()),
      fmt::join(input.geometry.length, " x "),
      mesh.has_walls() ? fmt::format("{}", fmt::join(boundary_names(input), " x ")) : "periodic");
  if (input.has_auto_shape())
    fmt::print("            at the least: a run finds its shape, and refines it\n");
  fmt::print("Time        {:g} to {:g} in steps ", input.timing.start, input.timing.end);
  if (const auto& control = input.problem.error_control) {
    fmt::print("that meet a tolerance of {:g}", control->tolerance);
  } else {
    fmt::print("of {:g}, {}", input.timing.step,
               input.problem.splits_steps ? "split where they are grossly wrong" : "unchecked");
  }
  if (const auto& stop_when = input.problem.stop_when) fmt::print(", or until {}", stop_when->text);
  fmt::print("\n");
  for (const detail::StoredStart& start : input.stored_starts) {
    fmt::print("Start       {} from {} in {}\n", start.name, fmt::join(start.datasets, ", "),
               start.file.string());
  }
  fmt::print("Method      {} in {} precision\n", detail::input_name(input.problem.method),
             input_name(input.precision));
  fmt::print("Device      {} ({})\n", device.name, device.description);
  fmt::print("Memory      {}{}\n", format_bytes(explanation.bytes), on_each_rank());
  fmt::print("Work        {} transforms a step\n", explanation.transforms_per_step);

  for (const auto& [field, stiff_part, explicit_part] : explanation.splits) {
    fmt::print("\nd{}/dt\n  stiff     {}\n  explicit  {}\n", field, stiff_part, explicit_part);
  }
  if (!explanation.launches.empty()) fmt::print("\nLaunches\n");
  for (const auto& [kernel, plan] : explanation.launches) {
    fmt::print("  {}: block {}, grid {}, items per thread {}\n    {}\n", kernel,
               format_shape(plan.block()), format_shape(plan.grid()), plan.items_per_thread(),
               plan.reason());
  }
}

class ExplainCommand : public Command {
 public:
  std::string name() const override { return "explain"; }
  std::string summary() const override {
    return "Check an input file, and show how it would be solved";
  }
  std::vector<Argument> arguments() override { return input_.declare(); }

  ExitStatus execute(Format format) override {
    const detail::Document document = input_.read();
    if (is_scft(document))
      return explain_scft_and_report(on_job_ranks(read_scft_input(document)), format);

    const detail::Input input = on_job_ranks(read_pde_input(document));
    const Mesh mesh = make_mesh(input);
    PdeExplanation explanation = explain_input(mesh, input);
    explanation.warnings = all_warnings(mesh, explanation);
    explanation.bytes = std::ranges::max(detail::all_gather(job_ranks(), explanation.bytes));
    for (const std::string& warning : explanation.warnings) print_warning(warning);
    if (format == Format::json) {
      print_json(explanation_as_json(input, mesh, explanation));
    } else {
      print_explanation(input, mesh, explanation);
    }
    return ExitStatus::done;
  }

 private:
  InputArguments input_;
};

}  // namespace

std::unique_ptr<Command> make_explain_command() { return std::make_unique<ExplainCommand>(); }

}  // namespace meshwave::cli
