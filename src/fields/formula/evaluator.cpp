#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include <meshwave/fields/formula/evaluator.hpp>
#include <meshwave/fields/formula/overlap.hpp>
#include <meshwave/fields/formula/program_kernel.hpp>
#include <meshwave/mesh/error.hpp>

namespace meshwave::detail {
namespace {

/// Runs a program as the work of a pass.
template <class Real>
class ProgramWork final : public PassWork<Real> {
 public:
  ProgramWork(Workspace<Real>& workspace, const ProgramRef<Real>& program,
              const ThreadSetup<Real>& setup, std::span<const Real* const> streams,
              std::span<const Real* const> even_streams)
      : workspace_(workspace),
        program_(program),
        setup_(setup),
        streams_(streams),
        even_streams_(even_streams) {}

  void look_ahead(const Box& strip, Lookahead& lookahead) const override {
    const auto add = [&](const Real* array, const StripLayout& layout, const Box& box) {
      lookahead.add_range(array + layout.index_of_strip(box), box.count() * sizeof(Real));
    };
    for (const Real* const array : streams_) add(array, program_.layout, strip);
    for (const Real* const table : even_streams_)
      add(table, program_.even.stored, program_.even.strip_for(strip));
  }

  void on_strip(const Box& strip, const Channels<Real>& channels, int thread) const override {
    workspace_.machine(thread).run(program_, strip, channels);
  }

  void on_arrays(const Channels<Real>& channels) const override {
    with_kernel(program_, channels, setup_, [&](const auto& kernel) {
      workspace_.executor().for_each_block(kernel.share, kernel);
    });
  }

 private:
  Workspace<Real>& workspace_;
  const ProgramRef<Real>& program_;
  const ThreadSetup<Real>& setup_;
  std::span<const Real* const> streams_;
  std::span<const Real* const> even_streams_;
};

template <class Real>
void require_in_range(double constant) {
  if (!std::isnormal(constant) || std::isnormal(static_cast<Real>(constant))) return;
  throw InputError(fmt::format(
      "The formulas hold the constant {:.3g}, which is beyond single precision. Use double "
      "precision, or units in which numbers are nearer to 1.",
      constant));
}

}  // namespace

template <class Real>
Evaluator<Real>::Evaluator(const Graph& graph, Schedule schedule, Workspace<Real>& workspace)
    : graph_(graph),
      schedule_(std::move(schedule)),
      workspace_(workspace),
      overlap_(overlapping_pass(graph, schedule_)) {
  for (const Pass& pass : schedule_.passes) {
    passes_.push_back(load(pass));
    for (const NodeId id : pass.host_work) values_[id] = 0;
    for (const NodeId id : pass.reductions) values_[id] = 0;
  }
  for (const NodeId id : schedule_.final_host_work) values_[id] = 0;
  if (overlap_) loaded_overlap_.emplace(load(*overlap_));
}

template <class Real>
typename Evaluator<Real>::LoadedPass Evaluator<Real>::load(const Pass& pass) {
  for (const NodeId id : pass.host_work) require_in_range<Real>(graph_[id].value);
  std::vector<Instruction> code = pass.program.code;
  for (Instruction& instruction : code) {
    if (instruction.code == Code::load_separable && workspace_.layout().is_folded()) {
      instruction.code = Code::load;
    }
    if (instruction.code == Code::load_even && !EvenLayout::saves_on(workspace_.layout())) {
      instruction.code = Code::load;
    }
  }
  std::vector<ArrayRef<Real>> arrays;
  arrays.reserve(pass.program.arrays.size());
  for (const Location& location : pass.program.arrays) arrays.push_back({workspace_.at(location)});
  std::vector<const Real*> streams;
  std::vector<const Real*> even_streams;
  for (const Location& location : pass.program.arrays) {
    const Span<Real> array = workspace_.at(location);
    if (location.space == Location::Space::even_table) {
      even_streams.push_back(array.data());
    } else if (array.size() == layout_of(workspace_.layout(), pass.domain).count()) {
      streams.push_back(array.data());
    }
  }
  std::vector<Span<Real>> partials(pass.reductions.size());
  for (int i = 0; i < std::ssize(partials); ++i) {
    partials[i] = {workspace_.at({Location::Space::partials, i}).data(),
                   MemoryPlan::partial_count(workspace_.layout(), pass.domain)};
  }
  std::vector<Real> scalars;
  scalars.reserve(pass.program.scalars.size());
  for (const NodeId id : pass.program.scalars)
    scalars.push_back(static_cast<Real>(graph_[id].value));

  const MeshExecutor& executor = workspace_.executor();
  return {arrays,
          streams,
          even_streams,
          partials,
          scalars,
          thread_setup(workspace_.layout(), pass, arrays),
          {executor, code, "bytecode"},
          {executor, scalars, "constants"},
          {executor, arrays, "array addresses"},
          {pass.domain}};
}

template <class Real>
void Evaluator<Real>::bind(Expr array, const ArrayRef<Real>& memory) {
  const Location wanted{Location::Space::array, array.node().tag};
  overlap_.reset();
  for (std::size_t pass = 0; pass < passes_.size(); ++pass) {
    const std::vector<Location>& locations = schedule_.passes[pass].program.arrays;
    const auto found = std::ranges::find(locations, wanted);
    if (found == locations.end()) continue;
    passes_[pass].host_arrays[found - locations.begin()] = memory;
    if (memory.natural_step != 0) passes_[pass].setup.is_quick = false;
    passes_[pass].arrays.assign(passes_[pass].host_arrays);
  }
}

template <class Real>
void Evaluator<Real>::run(const Inputs& inputs) {
  for (std::size_t i = 0; i < passes_.size(); ++i) run_pass(i, inputs, false);
  work_out(schedule_.final_host_work, inputs);
}

template <class Real>
void Evaluator<Real>::begin_repeat(const Inputs& inputs) {
  if (overlap_ && workspace_.channel_user != this) run_pass(0, inputs, false);
}

template <class Real>
bool Evaluator<Real>::finish_repeat(const Inputs& inputs, const std::function<bool()>& veto) {
  // Later passes may share the first one's host work.
  if (overlap_) work_out(schedule_.passes[0].host_work, inputs);
  for (std::size_t i = overlap_ ? 1 : 0; i < passes_.size(); ++i) {
    const bool is_last = i + 1 == passes_.size();
    if (is_last && veto && veto()) return false;
    run_pass(i, inputs, is_last && overlap_);
  }
  work_out(schedule_.final_host_work, inputs);
  return true;
}

template <class Real>
void Evaluator<Real>::run_pass(std::size_t index, const Inputs& inputs, bool with_first) {
  using Clock = std::chrono::steady_clock;
  const auto after_wait = [&] {
    workspace_.executor().wait();
    return Clock::now();
  };
  const Pass& pass = with_first && overlap_ ? *overlap_ : schedule_.passes[index];
  LoadedPass& loaded = with_first && loaded_overlap_ ? *loaded_overlap_ : passes_[index];
  const auto began = is_timed_ ? after_wait() : Clock::time_point();
  work_out(pass.host_work, inputs);
  send_scalars(pass.program, loaded);

  const ProgramRef<Real> program{.code = loaded.code.span(),
                                 .scalars = loaded.scalars.span(),
                                 .arrays = loaded.arrays.span(),
                                 .layout = layout_of(workspace_.layout(), pass.domain),
                                 .even = workspace_.even(),
                                 .natural = workspace_.layout().natural_order(),
                                 .whole = workspace_.layout().whole_order(),
                                 .registers = pass.program.registers,
                                 .seed = workspace_.seed() + inputs.draw * 0x9e3779b97f4a7c15};
  const ProgramWork<Real> work(workspace_, program, loaded.setup, loaded.streams,
                               loaded.even_streams);
  const PassChannels flow{pass.inputs, pass.outputs, schedule_.band, pass.input_parities,
                          pass.output_parities};
  if (pass.domain == Domain::points) {
    workspace_.engine().point_pass(flow, work);
  } else {
    // Only `cpu` skips the strips outside a band, and they then leave no partial results.
    for (const Span<Real> partials : loaded.partials) {
      if (runs_on_cpu(workspace_.executor())) std::fill_n(partials.data(), partials.size(), 0);
    }
    workspace_.engine().mode_pass(flow, work);
  }
  // A run that has begun is void once its channels are reused, or an array that it read changes.
  const bool stores = std::ranges::any_of(pass.program.code, is_store);
  if (flow.outputs > 0 || stores) workspace_.channel_user = with_first ? this : nullptr;
  finish_reductions(pass, loaded);

  if (!is_timed_) return;
  passes_[index].cost.seconds += std::chrono::duration<double>(after_wait() - began).count();
  const auto arrays = std::ranges::count_if(
      schedule_.passes[index].program.code,
      [](const Instruction& i) { return i.code == Code::load || i.code == Code::store; });
  const std::int64_t values = arrays * program.layout.count() +
                              std::ssize(loaded.even_streams) * workspace_.even().stored.count() +
                              (flow.inputs + flow.outputs) * workspace_.layout().points().count();
  passes_[index].cost.bytes += static_cast<double>(values * sizeof(Real));
}

template <class Real>
std::vector<PassCost> Evaluator<Real>::costs() const {
  std::vector<PassCost> all(passes_.size());
  std::ranges::transform(passes_, all.begin(), &LoadedPass::cost);
  return all;
}

template <class Real>
void Evaluator<Real>::work_out(const std::vector<NodeId>& nodes, const Inputs& inputs) {
  for (const NodeId id : nodes) {
    const Node& node = graph_[id];
    const auto argument = [&](int i) { return node.args.at(i) < 0 ? 0 : values_[node.args.at(i)]; };
    if (node.kind == Kind::operation) {
      values_[id] = evaluate(node.op, argument(0), argument(1), argument(2));
    } else if (node.kind == Kind::input) {
      const int index = node.tag - static_cast<int>(HostInput::given);
      values_[id] = index >= 0                                      ? inputs.given[index]
                    : node.tag == static_cast<int>(HostInput::time) ? inputs.time
                                                                    : inputs.step;
    } else {
      values_[id] = node.value;
    }
  }
}

template <class Real>
void Evaluator<Real>::send_scalars(const Program& program, LoadedPass& loaded) const {
  SetScalars<Real> changed{loaded.scalars.span()};
  int count = 0;
  for (int i = 0; i < std::ssize(program.scalars); ++i) {
    const auto value = static_cast<Real>(values_.at(program.scalars[i]));
    if (value != loaded.host_scalars[i]) {
      changed.indices[count] = i;
      changed.values[count++] = loaded.host_scalars[i] = value;
    }
    if (count == changed.most || (count > 0 && i + 1 == std::ssize(program.scalars))) {
      changed.count = std::exchange(count, 0);
      // Always over the same box, so that its plan is made once.
      workspace_.executor().for_each(Extents{changed.most}, changed);
    }
  }
}

template <class Real>
void Evaluator<Real>::finish_reductions(const Pass& pass, const LoadedPass& loaded) {
  for (std::size_t i = 0; i < pass.reductions.size(); ++i) {
    const MeshExecutor& executor = workspace_.executor();
    const ReadPartials<Real> partials{loaded.partials[i]};
    const Box box = Extents{partials.partials.size()};
    const Op op = graph_[pass.reductions[i]].op;
    // A launch for so few would be much of a step in 1D.
    if (box.count() <= 64 && runs_on_cpu(executor) && executor.communicator().size() == 1) {
      const Real* const first = partials.partials.data();
      values_[pass.reductions[i]] =
          std::accumulate(first + 1, first + box.count(), double{*first},
                          [op](double a, double b) { return combine(op, a, b); });
      continue;
    }
    values_[pass.reductions[i]] = op == Op::add   ? executor.reduce(box, Sum<double>{}, partials)
                                  : op == Op::min ? executor.reduce(box, Min<double>{}, partials)
                                                  : executor.reduce(box, Max<double>{}, partials);
  }
}

template class Evaluator<float>;
template class Evaluator<double>;

}  // namespace meshwave::detail
