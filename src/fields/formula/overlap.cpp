// Joins the last pass of a run to the first of the next.

#include <algorithm>

#include <meshwave/fields/formula/overlap.hpp>

namespace meshwave::detail {
namespace {

bool can_overlap_runs(const Graph& graph, const std::vector<Pass>& passes) {
  if (passes.size() < 2 || passes.front().domain != passes.back().domain) return false;
  const Program& first = passes.front().program;
  const auto keeps_something = [](const Instruction& i) {
    return is_store(i) || i.code == Code::reduce || i.code == Code::random_normal;
  };
  return std::ranges::none_of(first.code, keeps_something) &&
         std::ranges::all_of(first.scalars, [&](NodeId id) { return graph[id].is_parametric; });
}

/// The place of `entry` in `list`, to which it is added if need be.
template <class T>
int place_in(std::vector<T>& list, const T& entry) {
  const auto place = static_cast<int>(std::ranges::find(list, entry) - list.begin());
  if (place == std::ssize(list)) list.push_back(entry);
  return place;
}

/// `later` only loads from its arrays.
void append(Program& program, const Program& later) {
  for (Instruction i : later.code) {
    if (i.code == Code::load || i.code == Code::load_even || i.code == Code::load_separable)
      i.a = place_in(program.arrays, later.arrays[i.a]);
    const bool has_operand = i.code == Code::compute || i.code == Code::store_channel;
    if (has_operand && i.b < 0) i.b = ~place_in(program.scalars, later.scalars[~i.b]);
    program.code.push_back(i);
  }
  program.registers = std::max(program.registers, later.registers);
}

}  // namespace

std::optional<Pass> overlapping_pass(const Graph& graph, const Schedule& schedule) {
  if (!can_overlap_runs(graph, schedule.passes)) return std::nullopt;
  const Pass& first = schedule.passes.front();
  Pass both = schedule.passes.back();
  both.outputs = first.outputs;
  both.output_parities = first.output_parities;
  append(both.program, first.program);
  return both;
}

}  // namespace meshwave::detail
