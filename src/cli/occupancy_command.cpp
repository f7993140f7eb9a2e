#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <meshwave/cli/command.hpp>
#include <meshwave/cli/console.hpp>
#include <meshwave/cli/kernel_arguments.hpp>
#include <meshwave/mesh/launch/occupancy.hpp>

namespace meshwave::cli {
namespace {

Json occupancy_at(const DeviceDescription& device, const KernelResources& kernel, int threads) {
  const Occupancy found = occupancy(device, kernel, threads);
  return {{"threads", threads},
          {"active_blocks", found.active_blocks},
          {"active_warps", found.active_warps},
          {"occupancy", found.fraction},
          {"limited_by", to_string(found.limited_by)}};
}

Json report_as_json(const DeviceDescription& device, const KernelResources& kernel, int threads) {
  Json report{{"arch", device.architecture}};
  report.update(occupancy_at(device, kernel, threads));
  report["best_threads"] = best_block(device, kernel).threads;
  for (const int size : tabulated_block_sizes(device, threads)) {
    report["by_block_size"].push_back(occupancy_at(device, kernel, size));
  }
  report["warnings"] = detail::warnings_about(device);
  return report;
}

void print_report(const DeviceDescription& device, const KernelResources& kernel, int threads) {
  const Occupancy found = occupancy(device, kernel, threads);
  const BestBlock best = best_block(device, kernel);
  fmt::print("Architecture   {}\n", device.architecture);
  fmt::print("Active blocks  {}{}\n", found.active_blocks,
             found.active_blocks == 0 ? ": the kernel does not fit" : " a multiprocessor");
  fmt::print("Active warps   {} of {}\n", found.active_warps, device.max_warps_per_sm());
  fmt::print("Occupancy      {:.1f}%\n", 100 * found.fraction);
  fmt::print("Limited by     {}\n", to_string(found.limited_by));
  if (best.threads > 0) {
    fmt::print("Best block     {} threads, at {:.1f}%\n", best.threads,
               100 * best.occupancy.fraction);
  }

  fmt::print("\n  Threads  Blocks  Occupancy  Limited by\n");
  for (const int size : tabulated_block_sizes(device, threads)) {
    const Occupancy row = occupancy(device, kernel, size);
    fmt::print("{} {:7} {:7} {:9.1f}%  {}\n", size == threads ? '>' : ' ', size, row.active_blocks,
               100 * row.fraction, to_string(row.limited_by));
  }
}

class OccupancyCommand : public Command {
 public:
  std::string name() const override { return "occupancy"; }
  std::string summary() const override {
    return "Show how many blocks of a kernel a GPU keeps resident";
  }
  std::vector<Argument> arguments() override {
    auto all = described_.declare(/*required=*/true);
    all.insert(all.begin() + 1, {"--threads", "T", "Threads a block", &threads_, true});
    return all;
  }

  ExitStatus execute(Format format) override {
    const DeviceDescription device = described_.device();
    const KernelResources kernel = described_.kernel();
    const int threads = int_at_least(1, *threads_, "--threads");
    for (const std::string& warning : detail::warnings_about(device)) print_warning(warning);
    if (format == Format::json) {
      print_json(report_as_json(device, kernel, threads));
    } else {
      print_report(device, kernel, threads);
    }
    return ExitStatus::done;
  }

 private:
  KernelArguments described_;
  std::optional<std::int64_t> threads_;
};

}  // namespace

std::unique_ptr<Command> make_occupancy_command() { return std::make_unique<OccupancyCommand>(); }

}  // namespace meshwave::cli
