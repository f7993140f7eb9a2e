// The commands about devices and launches: devices, plan and occupancy.

#include <cmath>
#include <limits>
#include <set>

#include <fmt/format.h>

#include <meshwave/cli/command.hpp>
#include <meshwave/cli/console.hpp>
#include <meshwave/mesh/backends/backend.hpp>
#include <meshwave/mesh/error.hpp>
#include <meshwave/mesh/executor.hpp>
#include <meshwave/mesh/launch/occupancy.hpp>
#include <meshwave/mesh/launch/planner.hpp>
#include <meshwave/run/explain.hpp>

namespace meshwave::cli {
namespace {

constexpr const char* default_architecture = "sm_90";

/// The value of `option`, as an int.
/// @throws InputError if it is below `least`, or too large for an int.
int int_at_least(int least, std::int64_t value, std::string_view option) {
  constexpr int most = std::numeric_limits<int>::max();
  if (value < least || value > most) {
    throw InputError(fmt::format("{}: expected a number of {} {}, but found {}.", option,
                                 value < least ? "at least" : "at most",
                                 value < least ? least : most, value));
  }
  return static_cast<int>(value);
}

/// The sizes against which both commands tabulate occupancy: the usual ones and `own`, ascending.
std::vector<int> tabulated_block_sizes(const DeviceDescription& device, int own) {
  std::set<int> sizes{own};
  for (const int threads : {32, 64, 96, 128, 192, 256, 384, 512, 768, 1024}) {
    if (threads % device.warp_size == 0) sizes.insert(threads);
  }
  return {sizes.begin(), sizes.end()};
}

/// The options by which `plan` and `occupancy` describe a GPU and a kernel.
class KernelArguments {
 public:
  /// With `required`, the architecture and the registers have no defaults.
  std::vector<Argument> declare(bool required) {
    const auto with_default = [&](const char* help, const auto& value) {
      return required ? std::string(help) : fmt::format("{}; default {}", help, value);
    };
    return {
        {"--arch", "NAME",
         with_default("GPU architecture, such as sm_86 or gfx90a", default_architecture),
         &architecture_, required},
        {"--registers", "R", with_default("Registers a thread", KernelResources{}.registers),
         &registers_, required},
        {"--shared", "BYTES", "Dynamic shared memory a block, opted in above 48 KiB", &shared_},
        {"--shared-per-thread", "BYTES", "More of it for each thread", &shared_per_thread_},
    };
  }

  DeviceDescription device() const {
    return describe_architecture(architecture_.value_or(default_architecture));
  }

  /// @throws InputError for a number out of range.
  KernelResources kernel() const {
    KernelResources kernel;
    kernel.registers = int_at_least(0, registers_.value_or(kernel.registers), "--registers");
    kernel.dynamic_shared = {
        .per_block = int_at_least(0, shared_.value_or(0), "--shared"),
        .per_thread = int_at_least(0, shared_per_thread_.value_or(0), "--shared-per-thread")};
    return kernel;
  }

 private:
  std::optional<std::string> architecture_;
  std::optional<std::int64_t> registers_;
  std::optional<std::int64_t> shared_;
  std::optional<std::int64_t> shared_per_thread_;
};

void print_devices(const std::vector<DeviceInfo>& devices, const std::string& automatic) {
  for (const DeviceInfo& device : devices) {
    fmt::print("{:<8}{}{}", device.name,
               device.is_usable ? "" : "not usable: ", device.description);
    if (device.memory_bytes > 0) fmt::print(", {}", detail::describe_bytes(device.memory_bytes));
    fmt::print("\n");
  }
  fmt::print("\n--device auto takes {}.\n", automatic);
}

Record devices_report(const std::vector<DeviceInfo>& devices, const std::string& automatic) {
  std::vector<Record> list;
  list.reserve(devices.size());
  for (const DeviceInfo& device : devices) {
    list.push_back({{"name", device.name},
                    {"usable", device.is_usable},
                    {"description", device.description},
                    {"memory_bytes", device.memory_bytes}});
  }
  return {{"devices", list}, {"auto", automatic}};
}

class DevicesCommand : public Command {
 public:
  std::string name() const override { return "devices"; }
  std::string summary() const override { return "List the devices that a run can use"; }
  std::vector<Argument> arguments() override { return {}; }

  ExitStatus execute(Format format) override {
    const std::string automatic = MeshExecutor("auto").device().name;
    if (format == Format::json) {
      print_json(devices_report(list_devices(), automatic));
    } else {
      print_devices(list_devices(), automatic);
    }
    return ExitStatus::done;
  }
};

/// The arguments of plan_launch.
struct Launch {
  DeviceDescription device;
  KernelResources kernel;
  Extents mesh;
  LaunchOptions options;

  LaunchPlan plan() const { return plan_launch(device, kernel, mesh, options); }

  /// The plan with `threads` a block instead, unless the kernel does not fit.
  std::optional<LaunchPlan> plan_with(int threads) const {
    try {
      return plan_launch(device, kernel, mesh, LaunchOptions{.block = threads}.or_else(options));
    } catch (const LaunchError&) {
      return std::nullopt;
    }
  }
};

/// The plans for other numbers of threads, with `own` in its place among them.
std::vector<std::pair<int, std::optional<LaunchPlan>>> by_block_size(const Launch& launch,
                                                                     const LaunchPlan& own) {
  std::vector<std::pair<int, std::optional<LaunchPlan>>> rows;
  for (const int threads : tabulated_block_sizes(launch.device, own.threads())) {
    rows.emplace_back(threads, threads == own.threads() ? own : launch.plan_with(threads));
  }
  return rows;
}

Extents parse_mesh(const std::string& text) {
  const std::vector<std::int64_t> sizes = detail::parse_sizes(text, 0);
  if (sizes.empty()) {
    throw InputError(fmt::format(
        "mesh \"{}\": expected one to three numbers of points, x first, such as 256x128x64.",
        text));
  }
  return {sizes[0], sizes.size() > 1 ? sizes[1] : 1, sizes.size() > 2 ? sizes[2] : 1};
}

Record axes_of(Extents size) { return std::vector{size.x, size.y, size.z}; }

/// What it lacks is not a number, and so null in JSON.
Record plan_report(const Launch& launch, const LaunchPlan& plan) {
  std::vector<Record> rows;
  for (const auto& [threads, other] : by_block_size(launch, plan)) {
    rows.push_back({{"threads", threads},
                    {"occupancy", other ? other->occupancy() : 0},
                    {"idle_share", other ? other->idle_share() : NAN}});
  }
  return {{"arch", launch.device.architecture},
          {"mesh", axes_of(launch.mesh)},
          {"block", detail::record_of(plan.block())},
          {"grid", detail::record_of(plan.grid())},
          {"tile", plan.is_tiled() ? axes_of(plan.tile()) : NAN},
          {"items_per_thread", plan.items_per_thread()},
          {"launches", plan.part_count()},
          {"shared_bytes", plan.shared_bytes()},
          {"direct_indexing", plan.has_direct_indexing()},
          {"has_unused_threads", plan.has_unused_threads()},
          {"idle_share", plan.idle_share()},
          {"sector_ratio", plan.sector_ratio()},
          {"occupancy", plan.occupancy()},
          {"reason", plan.reason()},
          {"warnings", plan.warnings()},
          {"by_block_size", rows}};
}

void print_plan(const Launch& launch, const LaunchPlan& plan) {
  fmt::print("Mesh              {} on {}\n", to_string(launch.mesh), launch.device.architecture);
  if (plan.empty()) {
    fmt::print("\n{}\n", plan.reason());
    return;
  }
  fmt::print("Block             {}\n", detail::format_shape(plan.block()));
  fmt::print("Grid              {}\n", detail::format_shape(plan.grid()));
  if (plan.part_count() > 1) fmt::print("Launches          {}\n", plan.part_count());
  if (plan.is_tiled()) fmt::print("Tile              {}\n", to_string(plan.tile()));
  fmt::print("Items per thread  {}\n", plan.items_per_thread());
  if (plan.shared_bytes() > 0) fmt::print("Shared memory     {} bytes\n", plan.shared_bytes());
  fmt::print("Indexing          {}\n", plan.has_direct_indexing()
                                           ? "blockIdx * blockDim + threadIdx"
                                           : "through the plan's map");
  fmt::print("Idle threads      {:.2f}%\n", 100 * plan.idle_share());
  fmt::print("Sector ratio      {:.3f}\n", plan.sector_ratio());
  fmt::print("Occupancy         {:.1f}%\n", 100 * plan.occupancy());
  fmt::print("\n{}\n", plan.reason());

  fmt::print("\n  Threads  Occupancy     Idle\n");
  for (const auto& [threads, other] : by_block_size(launch, plan)) {
    fmt::print("{} {:7}  {}\n", threads == plan.threads() ? '>' : ' ', threads,
               other ? fmt::format("{:8.1f}% {:7.2f}%", 100 * other->occupancy(),
                                   100 * other->idle_share())
                     : "does not fit");
  }
}

class PlanCommand : public Command {
 public:
  std::string name() const override { return "plan"; }
  std::string summary() const override { return "Show how a kernel would be launched on a GPU"; }
  std::vector<Argument> arguments() override {
    auto all = described_.declare(/*required=*/false);
    all.insert(
        all.end(),
        {{"MESH", "", "Points along each axis, x first: 1000, 256x128 or 64x64x33", &mesh_, true},
         {"--shared-per-point", "BYTES", "More of it for each point of a tile and its halo",
          &shared_per_point_},
         {"--stencil", "RADIUS", "Plan tiles for a stencil of this radius", &radius_},
         {"--block", "B", "Threads a block, or a shape such as 32x4x2", &block_},
         {"--largest", "", "Take the largest block that fits", &largest_},
         {"--items", "N", "Points a thread", &items_},
         {"--size-limit", "POINTS", "Split the launch at this many points", &size_limit_},
         {"--last-fastest", "", "Make the last axis the fastest, not the first", &last_fastest_}});
    return all;
  }

  ExitStatus execute(Format format) override {
    const Extents mesh = parse_mesh(*mesh_);
    const Launch launch{described_.device(), kernel_on(mesh), mesh, options()};
    const LaunchPlan plan = launch.plan();
    for (const std::string& warning : plan.warnings()) print_warning(warning);
    if (format == Format::json) {
      print_json(plan_report(launch, plan));
    } else {
      print_plan(launch, plan);
    }
    return ExitStatus::done;
  }

 private:
  KernelResources kernel_on(Extents mesh) const {
    KernelResources kernel = described_.kernel();
    kernel.dynamic_shared.per_tile_point =
        int_at_least(0, shared_per_point_.value_or(0), "--shared-per-point");
    if (radius_) {
      const int radius = int_at_least(0, *radius_, "--stencil");
      const auto halo_along = [&](int axis) { return mesh[axis] > 1 ? radius : 0; };
      kernel.is_tiled = true;
      kernel.halo = {halo_along(0), halo_along(1), halo_along(2)};
    }
    return kernel;
  }

  LaunchOptions options() const {
    if (block_ && largest_) {
      throw InputError("--block and --largest both choose the block. Give one of them.");
    }
    if (size_limit_ && *size_limit_ < 1) {
      throw InputError(fmt::format("--size-limit: expected a number of at least 1, but found {}.",
                                   *size_limit_));
    }
    LaunchOptions chosen{.size_limit = size_limit_};
    if (block_) chosen.block = BlockSize::parse(*block_);
    if (largest_) chosen.policy = BlockPolicy::largest;
    if (items_) chosen.items_per_thread = int_at_least(1, *items_, "--items");
    if (last_fastest_) chosen.axis_order = AxisOrder::last_fastest;
    return chosen;
  }

  KernelArguments described_;
  std::optional<std::string> mesh_;
  std::optional<std::string> block_;
  std::optional<std::int64_t> shared_per_point_;
  std::optional<std::int64_t> radius_;
  std::optional<std::int64_t> items_;
  std::optional<std::int64_t> size_limit_;
  bool largest_ = false;
  bool last_fastest_ = false;
};

Record with_occupancy(Record record, const DeviceDescription& device, const KernelResources& kernel,
                      int threads) {
  const Occupancy found = occupancy(device, kernel, threads);
  record.set("threads", threads);
  record.set("active_blocks", found.active_blocks);
  record.set("active_warps", found.active_warps);
  record.set("occupancy", found.fraction);
  record.set("limited_by", to_string(found.limited_by));
  return record;
}

Record occupancy_report(const DeviceDescription& device, const KernelResources& kernel,
                        int threads) {
  Record report = with_occupancy({{"arch", device.architecture}}, device, kernel, threads);
  report.set("best_threads", best_block(device, kernel).threads);
  std::vector<Record> rows;
  for (const int size : tabulated_block_sizes(device, threads))
    rows.push_back(with_occupancy({}, device, kernel, size));
  report.set("by_block_size", rows);
  report.set("warnings", detail::warnings_about(device));
  return report;
}

void print_occupancy(const DeviceDescription& device, const KernelResources& kernel, int threads) {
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
      print_json(occupancy_report(device, kernel, threads));
    } else {
      print_occupancy(device, kernel, threads);
    }
    return ExitStatus::done;
  }

 private:
  KernelArguments described_;
  std::optional<std::int64_t> threads_;
};

}  // namespace

std::unique_ptr<Command> make_devices_command() { return std::make_unique<DevicesCommand>(); }
std::unique_ptr<Command> make_plan_command() { return std::make_unique<PlanCommand>(); }
std::unique_ptr<Command> make_occupancy_command() { return std::make_unique<OccupancyCommand>(); }

}  // namespace meshwave::cli
