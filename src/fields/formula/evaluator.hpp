#pragma once

#include <functional>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include <meshwave/fields/formula/pass_launch.hpp>
#include <meshwave/fields/formula/workspace.hpp>

namespace meshwave::detail {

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

  /// One of the schedule's uniform results, from the last run.
  double result(Expr value) const {
    const auto found = values_.find(value.id);
    return found != values_.end() ? found->second : 0;
  }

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
    DeviceArray<Instruction> code;
    DeviceArray<Real> scalars;
    DeviceArray<ArrayRef<Real>> arrays;
    PassCost cost{};
  };

  LoadedPass load(const Pass& pass);
  void run_pass(std::size_t index, const Inputs& inputs, bool with_first);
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
  bool is_timed_ = false;
};

}  // namespace meshwave::detail
