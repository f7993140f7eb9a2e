// Schedules on a device, and the memory that they share.

#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include <meshwave/fields/formula/pass_launch.hpp>
#include <meshwave/fields/formula/schedule.hpp>
#include <meshwave/fields/formula/strip_machine.hpp>
#include <meshwave/mesh/device_array.hpp>

namespace meshwave::detail {

/// Where everything lies that some schedules use. They run one at a time, and share temporaries.
struct MemoryPlan {
  struct Extent {
    std::int64_t start = 0;
    std::int64_t size = 0;
  };

  /// Arrays are laid out in the order of their tags, those of one domain equally far apart. The
  /// `borrowed` ones get no memory: they are users' fields.
  MemoryPlan(const SpectralLayout& layout, std::span<const Schedule* const> schedules,
             std::span<const Expr> borrowed);

  /// How many partial results a pass over this domain leaves for each reduction.
  static std::int64_t partial_count(const SpectralLayout& layout, Domain domain);

  std::map<Location, Extent> extents;
  std::int64_t values = 0;
  int channels = 0;
};

/// That memory, with the means to transform and interpret.
template <class Real>
class Workspace {
 public:
  /// @throws OutOfMemory
  Workspace(const SpectralLayout& layout, MemoryPlan plan, std::uint64_t seed);
  static std::size_t bytes(const SpectralLayout& layout, const MemoryPlan& plan);

  const SpectralLayout& layout() const { return layout_; }
  const MeshExecutor& executor() const { return layout_.mesh().executor(); }
  const EvenLayout& even() const { return even_; }
  std::uint64_t seed() const { return seed_; }
  TransformEngine<Real>& engine() { return *engine_; }
  /// One for each thread of `cpu`, and none on other devices.
  std::span<StripMachine<Real>> machines() { return machines_; }

  /// Empty for a borrowed array.
  Span<Real> at(const Location& location) const;
  /// Half spectra whose real and imaginary parts are in `arrays`, which have consecutive tags.
  Channels<Real> spectra(std::span<const Expr> arrays) const;

  /// The evaluator, if any, whose next run has already begun in the engine's channels.
  const void* channel_user = nullptr;
  /// The uniform arrays, by their tags.
  std::map<int, double> numbers;
  /// Carries out a Call, whose numbers have these values. It may not use this workspace's engine.
  std::function<void(const Call&, std::span<const double>)> callee;

 private:
  SpectralLayout layout_;
  MemoryPlan plan_;
  std::uint64_t seed_;
  DeviceArray<Real> memory_;
  DeviceArray<std::int32_t> even_rows_;
  DeviceArray<std::int32_t> even_planes_;
  EvenLayout even_;
  std::unique_ptr<TransformEngine<Real>> engine_;
  std::vector<StripMachine<Real>> machines_;
};

struct Inputs {
  double time = 0;
  double step = 0;
  /// Random numbers are drawn afresh for each value of this.
  std::uint64_t draw = 0;
  /// For HostInput::given.
  std::span<const double> given{};
};

/// Totals over the timed runs of one pass.
struct PassCost {
  Domain domain = Domain::points;
  double seconds = 0;
  /// Counting each array once for reading and once for writing.
  double bytes = 0;
};

/// A schedule, loaded onto a device. The graph and the workspace must outlive it.
template <class Real>
class Evaluator {
 public:
  Evaluator(const Graph& graph, Schedule schedule, Workspace<Real>& workspace);

  /// Queues all passes. It allocates nothing, and waits only for reductions.
  void run(const Inputs& inputs);
  /// The same in two calls, for a schedule that runs again and again. Where it can,
  /// a run's last pass does the next run's first too, which saves a sweep of memory. The bits are
  /// the same either way, even if the arrays are touched up between the two calls.
  void begin_repeat(const Inputs& inputs);
  /// Before the last pass, `veto` may look at the results so far and abandon the run, which then
  /// returns false.
  bool finish_repeat(const Inputs& inputs, const std::function<bool()>& veto = {});
  /// For a schedule whose first pass is that of another, so that either may begin the other's run.
  void begins_as(const Evaluator& other) { first_pass_owner_ = &other; }

  /// One of the schedule's uniform results, from the last run.
  double result(std::size_t index) const { return values_.at(schedule_.results[index].id); }

  /// Construction tests this, and a change of parameters calls for it again.
  /// @throws InputError if a parametric number is beyond the range of Real.
  void require_in_range() const;

  /// Gives memory to a borrowed array, from now on.
  void bind(Expr array, const ArrayRef<Real>& memory);

  /// Times each pass from now on, which takes a wait.
  void start_timing() { is_timed_ = true; }
  std::vector<PassCost> costs() const;

 private:
  struct LoadedPass {
    std::vector<ArrayRef<Real>> host_arrays;
    /// The arrays worth prefetching, in the order of the pass and in the EvenLayout.
    std::vector<const Real*> streams;
    std::vector<const Real*> even_streams;
    /// For each of its reductions.
    std::vector<Span<Real>> partials;
    /// What the device has.
    std::vector<Real> host_scalars;
    ThreadSetup<Real> setup;
    StripProgram for_strips;
    DeviceArray<Instruction> code;
    DeviceArray<Real> scalars;
    DeviceArray<ArrayRef<Real>> arrays;
    PassCost cost{};
  };

  class Work;

  const void* first_pass() const { return first_pass_owner_ != nullptr ? first_pass_owner_ : this; }
  LoadedPass load(const Pass& pass);
  void run_pass(std::size_t index, const Inputs& inputs, bool with_first);
  void finish(const Inputs& inputs);
  void work_out(const std::vector<NodeId>& nodes, const Inputs& inputs);
  void send_scalars(const Program& program, LoadedPass& loaded) const;
  void finish_reductions(const Pass& pass, const LoadedPass& loaded);

  const Graph& graph_;
  Schedule schedule_;
  Workspace<Real>& workspace_;
  /// Of the schedule's uniform nodes. The graph may be far larger.
  std::unordered_map<NodeId, double> values_;
  std::vector<LoadedPass> passes_;
  std::optional<Pass> overlap_;
  std::optional<LoadedPass> loaded_overlap_;
  const Evaluator* first_pass_owner_ = nullptr;
  bool is_timed_ = false;
};

}  // namespace meshwave::detail
